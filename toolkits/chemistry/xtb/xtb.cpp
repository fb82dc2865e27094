#include <fmt/ranges.h>
#include <tblite.h>

#include "base/embedded.hpp"
#include "toolkits/chemistry/geometry.hpp"
#include "toolkits/common/constants.hpp"
#include "toolkits/common/elements.hpp"
#include "toolkits/common/numerics.hpp"

namespace orrery::toolkits {
namespace {

using namespace constants;

constexpr double bohr = bohr_radius * 1e10;  // Å
constexpr double electronvolts = hartree / elementary_charge;
constexpr int heaviest_element = 86;

template <class Pointer, void (*Delete)(Pointer*)>
struct Deleter {
  void operator()(Pointer handle) const { Delete(&handle); }
};
template <class Pointer, void (*Delete)(Pointer*)>
using Owned = std::unique_ptr<std::remove_pointer_t<Pointer>, Deleter<Pointer, Delete>>;

// Of the ground state, where dft.py's table knows it, and otherwise the lowest.
int usual_multiplicity(Geometry geometry, double electrons) {
  static const Json table = parse_json(embedded_files().at("data/ground-states.json")).value();
  for (auto& symbol : geometry.symbols) {
    require(
        !std::ranges::contains(array_at(table, "/undecided"), Json(symbol)),
        "with {}, the lowest spin is often not the ground state: give the geometry a multiplicity",
        symbol);
    if (symbol == "D") symbol = "H";
  }
  std::ranges::sort(geometry.symbols);
  if (geometry.charge.value_or(0) != 0)
    geometry.symbols.push_back(fmt::format("{:+}", *geometry.charge));
  const auto known =
      number_at(table, fmt::format("/multiplicities/{}", fmt::join(geometry.symbols, " ")));
  return static_cast<int>(known.value_or(std::fmod(electrons, 2) == 0 ? 1 : 2));
}

// GFN2-xTB for one molecule, in atomic units. Each calculation starts from the last one's charges.
class Xtb {
 public:
  Xtb(const Geometry& geometry, int max_atoms)
      : start(positions_of(geometry, max_atoms).reshaped() / bohr) {
    std::vector<int> numbers;
    const double charge = charge_ = geometry.charge.value_or(0);
    double electrons = -charge;
    for (const auto& symbol : geometry.symbols) {
      numbers.push_back(element_of(symbol == "D" ? "H" : symbol).number);
      require(numbers.back() <= heaviest_element, "GFN2-xTB has no elements past radon");
      electrons += numbers.back();
    }
    const int multiplicity =
        geometry.multiplicity ? *geometry.multiplicity : usual_multiplicity(geometry, electrons);
    require(std::abs(charge) <= 10 && electrons > 0, "a charge of {} is impossible, or past ±10",
            charge);
    require(multiplicity > 0 && multiplicity <= electrons + 1 &&
                std::fmod(electrons + multiplicity, 2) == 1,
            "{} electrons cannot have a multiplicity of {}", electrons, multiplicity);
    unpaired = multiplicity - 1;
    structure_.reset(tblite_new_structure(error_.get(), static_cast<int>(numbers.size()),
                                          numbers.data(), start.data(), &charge, &unpaired, nullptr,
                                          nullptr));
    check();
    tblite_set_context_verbosity(context_.get(), 0);
    calculator_.reset(tblite_new_gfn2_calculator(context_.get(), structure_.get(), nullptr));
    check();
    tblite_set_calculator_accuracy(context_.get(), calculator_.get(), 0.1);
    tblite_get_calculator_orbital_count(context_.get(), calculator_.get(), &orbitals);
  }

  double energy_at(const Vector& positions) {
    tblite_update_structure_geometry(error_.get(), structure_.get(), positions.data(), nullptr);
    check();
    tblite_get_singlepoint(context_.get(), structure_.get(), calculator_.get(), result_.get());
    check();
    // Electrons that find no orbital would be dropped silently.
    const Vector spins = occupations();
    require(std::abs(spins.head(orbitals).sum() - spins.tail(orbitals).sum() - unpaired) < 1e-3 &&
                std::abs(get(tblite_get_result_charges, start.size() / 3).sum() - charge_) < 1e-3,
            "its valence orbitals cannot hold this charge and multiplicity");
    return get(tblite_get_result_energy, 1)[0];
  }

  Vector gradient() const { return get(tblite_get_result_gradient, start.size()); }
  // Of spin up, and then of spin down.
  Vector occupations() const { return get(tblite_get_result_orbital_occupations, 2L * orbitals); }

  Vector get(void (*getter)(tblite_error, tblite_result, double*), Eigen::Index size) const {
    Vector values = Vector::Zero(size);
    getter(error_.get(), result_.get(), values.data());
    check();
    return values;
  }

  const Vector start;
  int orbitals = 0;
  int unpaired = 0;

 private:
  void check() const {
    std::array<char, 512> message{};
    const int size = message.size() - 1;
    if (tblite_check_error(error_.get())) tblite_get_error(error_.get(), message.data(), &size);
    if (tblite_check_context(context_.get()))
      tblite_get_context_error(context_.get(), message.data(), &size);
    require(message[0] == 0, "GFN2-xTB gave no result: {}", message.data());
  }

  double charge_ = 0;
  Owned<tblite_error, tblite_delete_error> error_{tblite_new_error()};
  Owned<tblite_context, tblite_delete_context> context_{tblite_new_context()};
  Owned<tblite_result, tblite_delete_result> result_{tblite_new_result()};
  Owned<tblite_structure, tblite_delete_structure> structure_;
  Owned<tblite_calculator, tblite_delete_calculator> calculator_;
};

auto xtb_energy(const Geometry& geometry) {
  Xtb xtb(geometry, 200);
  const double energy = xtb.energy_at(xtb.start);
  const Vector levels = xtb.get(tblite_get_result_orbital_energies, xtb.orbitals) * electronvolts;
  const auto filled = std::lround(xtb.occupations().head(xtb.orbitals).sum());
  const Given homo = filled > 0 ? Given(levels[filled - 1]) : Given();
  // Both spins share one set of orbitals, so an open shell has no gap to speak of.
  const Given lumo = xtb.unpaired == 0 && filled < xtb.orbitals ? Given(levels[filled]) : Given();
  const double debyes = elementary_charge * bohr_radius * light_speed * 1e21;
  return std::tuple(energy, homo, lumo, homo && lumo ? Given(*lumo - *homo) : Given(),
                    geometry.charge.value_or(0) == 0
                        ? Given(xtb.get(tblite_get_result_dipole, 3).norm() * debyes)
                        : Given(),
                    xtb.get(tblite_get_result_charges, xtb.start.size() / 3), xtb.unpaired + 1);
}

const Declare energy_tool(
    xtb_energy,
    {.name = "xtb_energy",
     .discipline = "chemistry",
     .description =
         "A semi-empirical quantum-chemistry calculation (GFN2-xTB, by tblite) of up to 200 atoms "
         "in vacuum, at "
         "a fixed geometry: total energy, a singlet's HOMO-LUMO gap, Mulliken partial charges and, "
         "if neutral, "
         "dipole "
         "moment. Its energies compare only with other xTB ones, and its gaps are too small.",
     .inputs = {{"geometry", "molecular_geometry"}},
     .outputs = {{"energy", "xtb_energy", "hartree"},
                 {"homo", "orbital_energy", "eV"},
                 {"lumo", "orbital_energy", "eV"},
                 {"gap", "homo_lumo_gap", "eV"},
                 {"dipole", "molecular_dipole", "debye"},
                 {"charges", "partial_charge[]"},
                 {"multiplicity", "spin_multiplicity"}},
     .example = R"({"geometry": "$parse_xyz.geometry"})"});

// BFGS, with steps that are bounded, and halved until the energy falls.
std::tuple<Geometry, double> xtb_optimize(Geometry geometry) {
  constexpr int max_calculations = 500;
  constexpr double longest_step = 0.3;
  constexpr double converged_force = 1e-4;
  Xtb xtb(geometry, 50);
  Vector positions = xtb.start;
  double energy = xtb.energy_at(positions);
  Vector gradient = xtb.gradient();
  Matrix inverse = Matrix::Identity(positions.size(), positions.size()) * 3;
  double scale = 1;
  for (int calculation = 0; gradient.cwiseAbs().maxCoeff() > converged_force; ++calculation) {
    require(calculation < max_calculations, "the geometry did not converge in {} steps",
            max_calculations);
    Vector step = -inverse * gradient;
    step *= scale * std::min(1.0, longest_step / step.cwiseAbs().maxCoeff());
    const double reached = xtb.energy_at(positions + step);
    const Vector change = xtb.gradient() - gradient;
    if (const double curvature = step.dot(change); curvature > 0) {
      const Vector pulled = inverse * change;
      const Vector mixed = ((1 + change.dot(pulled) / curvature) / 2 * step - pulled) / curvature;
      inverse += mixed.lazyProduct(step.transpose()) + step.lazyProduct(mixed.transpose());
    }
    if (reached > energy + 1e-8) {
      scale /= 2;
      continue;
    }
    scale = 1;
    positions += step;
    gradient += change;
    energy = reached;
  }
  set_positions(geometry, (positions * bohr).reshaped(3, positions.size() / 3));
  geometry.multiplicity = xtb.unpaired + 1;
  return {geometry, energy};
}

const Declare optimize_tool(xtb_optimize,
                            {.name = "xtb_optimize",
                             .discipline = "chemistry",
                             .description = "Optimises the geometry of up to 50 atoms in vacuum "
                                            "with the semi-empirical quantum method GFN2-xTB, "
                                            "until no force passes 1e-4 hartree/bohr. A symmetric "
                                            "start may end on a saddle point, which "
                                            "xtb_frequencies shows.",
                             .inputs = {{"geometry", "molecular_geometry"}},
                             .outputs = {{"geometry", "xtb_geometry"},
                                         {"energy", "xtb_energy", "hartree"}},
                             .example = R"({"geometry": "$parse_xyz.geometry"})"});

// An orthonormal basis of the mass-weighted motions that neither shift nor turn the molecule.
Matrix internal_motions(const Vector& positions, const Vector& masses) {
  const auto points = positions.reshaped(3, masses.size());
  const Vector3 centre = points * masses / masses.sum();
  Matrix rigid(6, positions.size());
  for (Eigen::Index atom = 0; atom < masses.size(); ++atom) {
    const Vector3 at = points.col(atom) - centre;
    rigid.middleCols<3>(3 * atom) << 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, -at.z(), at.y(), at.z(), 0,
        -at.x(), -at.y(), at.x(), 0;
    rigid.middleCols<3>(3 * atom) *= std::sqrt(masses[atom]);
  }
  const auto system = singular_system(rigid);
  return system.right.rightCols(positions.size() -
                                (system.values.array() > 1e-2 * std::sqrt(masses.sum())).count());
}

auto xtb_frequencies(const Geometry& geometry) {
  constexpr double nudge = 0.005;
  Xtb xtb(geometry, 25);
  const Vector masses = masses_of(geometry);
  require(masses.size() > 1, "one atom does not vibrate");
  const auto gradient_at = [&](const Vector& positions) {
    xtb.energy_at(positions);
    return xtb.gradient();
  };
  require(gradient_at(xtb.start).cwiseAbs().maxCoeff() < 1e-3,
          "the geometry is not stationary for GFN2-xTB; call xtb_optimize first");
  Matrix modes = internal_motions(xtb.start, masses);
  for (Eigen::Index row = 0; row < modes.rows(); ++row)
    modes.row(row) /= std::sqrt(masses[row / 3]);
  Matrix hessian(modes.cols(), modes.cols());
  for (Eigen::Index mode = 0; mode < modes.cols(); ++mode) {
    const double size = nudge / modes.col(mode).norm();
    const Vector step = size * modes.col(mode);
    const Vector ahead = gradient_at(xtb.start + step);
    hessian.col(mode) =
        modes.transpose() * Vector(ahead - gradient_at(xtb.start - step)) / (2 * size);
  }
  const double unit = std::sqrt(hartree / dalton) / bohr_radius / (200 * pi * light_speed);
  std::vector<double> real, imaginary;
  double zero_point = 0;
  for (const double curvature :
       symmetric_eigensystem((hessian + hessian.transpose()) / 2, false).values) {
    (curvature > 0 ? real : imaginary).push_back(unit * std::sqrt(std::abs(curvature)));
    if (curvature > 0) zero_point += real.back() / 2 * planck * light_speed * avogadro / 10;
  }
  return std::tuple(real, imaginary, zero_point);
}

const Declare frequencies_tool(
    xtb_frequencies,
    {.name = "xtb_frequencies",
     .discipline = "chemistry",
     .description =
         "The harmonic vibrational wavenumbers (normal modes, unscaled) and zero-point energy of "
         "up to 25 atoms "
         "by GFN2-xTB, at a geometry from xtb_optimize. An imaginary mode means a saddle point.",
     .inputs = {{"geometry", "xtb_geometry"}},
     .outputs = {{"wavenumbers", "vibrational_wavenumber[]", "cm^-1"},
                 {"imaginary", "imaginary_wavenumber[]", "cm^-1"},
                 {"zero_point_energy", "molar_energy", "kJ/mol"}},
     .example = R"({"geometry": "$xtb_optimize.geometry"})"});

}  // namespace
}  // namespace orrery::toolkits
