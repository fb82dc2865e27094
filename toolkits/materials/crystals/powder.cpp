#include <gemmi/it92.hpp>

#include "toolkits/materials/crystals/crystal.hpp"

namespace orrery::toolkits {
namespace {

using FormFactors = gemmi::IT92<double>;

constexpr double max_reflections = 2e6;
constexpr double max_terms = 1e9;

struct Reflection {
  Miller hkl;
  double inverse_square;  // 1/d²
  double strength;        // |F|²
};

// exp(2πi n x) for each atom (a row) and each index n from -last on (a column).
ComplexMatrix phases(const std::vector<CrystalAtom>& atoms, int axis, int last) {
  ComplexMatrix table(atoms.size(), 2 * last + 1);
  for (Eigen::Index row = 0; row < table.rows(); ++row) {
    for (int index = -last; index <= last; ++index)
      table(row, index + last) =
          std::polar(1.0, 2 * constants::pi * index * atoms[row].position[axis]);
  }
  return table;
}

// One of each Friedel pair with 1/d up to `reach`.
std::vector<Reflection> reflections(const Crystal& crystal, double reach) {
  const Lattice lattice(crystal.cell);
  auto atoms = atoms_of(crystal.sites);
  const Eigen::Array3d limits = (reach * lattice.edges.colwise().norm().array()).floor();
  const double box = (2 * limits + 1).prod();
  require(box < max_reflections && box * static_cast<double>(atoms.size()) < max_terms &&
              limits.maxCoeff() < 500,
          "there are too many reflections; lower max_two_theta");
  std::ranges::sort(atoms, {}, &CrystalAtom::number);
  std::map<gemmi::El, int> counts;
  for (const auto& atom : atoms) {
    const auto element = static_cast<gemmi::El>(atom.number);
    require(FormFactors::has(element), "there is no form factor for {}",
            gemmi::element_name(element));
    ++counts[element];
  }
  const Eigen::Array3i last = limits.cast<int>();
  ComplexMatrix along_a = phases(atoms, 0, last[0]);
  for (Eigen::Index row = 0; row < along_a.rows(); ++row) along_a.row(row) *= atoms[row].occupancy;
  const ComplexMatrix along_b = phases(atoms, 1, last[1]);
  const ComplexMatrix along_c = phases(atoms, 2, last[2]);

  std::vector<Reflection> all;
  for (int h = 0; h <= last[0]; ++h) {
    for (int k = -last[1]; k <= last[1]; ++k) {
      const ComplexVector in_plane =
          along_a.col(h + last[0]).cwiseProduct(along_b.col(k + last[1]));
      for (int l = -last[2]; l <= last[2]; ++l) {
        const double inverse_square = (lattice.reciprocal * Vector3(h, k, l)).squaredNorm();
        if (Miller{h, k, l} <= Miller() || inverse_square > reach * reach) continue;
        std::complex<double> factor;
        int first = 0;
        for (const auto& [element, count] : counts) {
          factor += FormFactors::get(element, 0).calculate_sf(inverse_square / 4) *
                    in_plane.segment(first, count)
                        .cwiseProduct(along_c.col(l + last[2]).segment(first, count))
                        .sum();
          first += count;
        }
        if (std::norm(factor) > 1e-8) all.push_back({{h, k, l}, inverse_square, std::norm(factor)});
      }
    }
  }
  return all;
}

using Pattern = std::tuple<std::vector<double>, std::vector<double>, std::vector<Miller>,
                           std::vector<double>, std::vector<int>, double>;

Pattern powder_pattern(const Crystal& crystal, double wavelength, double max_two_theta,
                       double b_factor, double weakest) {
  const double reach = std::sqrt(inverse_square_spacing(max_two_theta, wavelength));
  require(reach <= 4, "form factors hold up to sin θ/λ = 2/Å; lower max_two_theta");
  auto all = reflections(crystal, reach);
  require(!all.empty(), "there is no reflection below 2θ = {:g}°", max_two_theta);
  std::ranges::sort(all, {}, &Reflection::inverse_square);

  struct Peak {
    Reflection sum;
    int multiplicity;
  };
  const auto plainness = [](const Miller& hkl) {
    return std::pair(std::ranges::min(hkl) >= 0, hkl);
  };
  std::vector<Peak> peaks;
  for (const auto& one : all) {
    if (peaks.empty() || one.inverse_square > peaks.back().sum.inverse_square * (1 + 1e-8))
      peaks.push_back({{one.hkl, one.inverse_square, 0}, 0});
    auto& [sum, multiplicity] = peaks.back();
    sum.hkl = std::ranges::max(sum.hkl, one.hkl, {}, plainness);
    sum.strength += one.strength;
    multiplicity += 2;
  }
  double strongest = 0;
  for (auto& [sum, multiplicity] : peaks) {
    const double sine_squared = sum.inverse_square * wavelength * wavelength / 4;
    const double polarisation = 1 + std::pow(1 - 2 * sine_squared, 2);
    sum.strength *= polarisation / (sine_squared * std::sqrt(1 - sine_squared)) *
                    std::exp(-b_factor * sum.inverse_square / 2);
    strongest = std::max(strongest, sum.strength);
  }
  require(std::isnormal(strongest),
          "the intensities are out of range; check the wavelength and b_factor");
  Pattern pattern;
  auto& [angles, intensities, indices, spacings, multiplicities, radiation] = pattern;
  radiation = wavelength;
  for (const auto& [sum, multiplicity] : peaks) {
    if (100 * sum.strength < weakest * strongest) continue;
    spacings.push_back(1 / std::sqrt(sum.inverse_square));
    angles.push_back(two_theta_of(spacings.back(), wavelength));
    intensities.push_back(100 * sum.strength / strongest);
    indices.push_back(sum.hkl);
    multiplicities.push_back(multiplicity);
  }
  return pattern;
}

const Declare powder_tool(
    powder_pattern,
    {.name = "simulate_powder_pattern",
     .discipline = "materials",
     .description =
         "The powder X-ray diffraction (XRD) peaks of a crystal: 2θ, relative intensity, "
         "Miller indices and d-spacing. Kinematic structure factors of neutral atoms with the "
         "Lorentz-polarisation factor; no texture, absorption or anomalous dispersion. "
         "Reflections that coincide make one peak.",
     .inputs = {{"crystal", "crystal"},
                {"wavelength", "xray_wavelength", "Å", wavelength_help, copper_wavelength},
                {"max_two_theta", "two_theta", "deg", "", R"({"default": 90, "maximum": 179})"},
                {"b_factor", "debye_waller_factor", "Å^2", "For all atoms.", R"({"default": 0})"},
                {"min_intensity", "diffraction_intensity", "", "Where the strongest peak has 100.",
                 R"({"default": 0.1, "maximum": 100})"}},
     .outputs = {{"two_theta", "two_theta[]", "deg"},
                 {"intensity", "diffraction_intensity[]"},
                 {"hkl", "miller_indices[]"},
                 {"spacing", "plane_spacing[]", "Å"},
                 {"multiplicity", "count[]"},
                 {"wavelength", "xray_wavelength", "Å"}},
     .example = R"({"crystal": "$crystal_from_prototype.crystal", "wavelength": 1.5406})"});

}  // namespace
}  // namespace orrery::toolkits
