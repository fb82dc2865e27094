#include "toolkits/materials/cell.hpp"

#include <Eigen/LU>

namespace orrery::toolkits {

Lattice::Lattice(const Cell& cell)
    : parameters{cell.a,
                 cell.b.value_or(cell.a),
                 cell.c.value_or(cell.a),
                 cell.alpha.value_or({90}),
                 cell.beta.value_or({90}),
                 cell.gamma.value_or({90})} {
  const auto [a, b, c, alpha, beta, gamma] = parameters;
  require(std::min({a, b, c}) >= 0.5 && std::max({a, b, c}) <= 1e4,
          "the cell's edges are {:g}, {:g} and {:g} Å; each must be from 0.5 to 10,000 Å", a, b, c);
  const auto cosine = [](double degrees) { return std::sin((90 - degrees) * radians_per_degree); };
  const double sine = std::sin(gamma * radians_per_degree);
  const double x = cosine(beta);
  const double y = (cosine(alpha) - x * cosine(gamma)) / sine;
  const double z = std::sqrt(1 - x * x - y * y);
  require(
      std::min({alpha, beta, gamma}) > 0 && std::max({alpha, beta, gamma}) < 180 && z * sine > 1e-3,
      "no cell has the angles {:g}°, {:g}° and {:g}°", alpha, beta, gamma);
  edges << a, b * cosine(gamma), c * x, 0, b * sine, c * y, 0, 0, c * z;
  reciprocal = edges.inverse().transpose();
  volume = edges.diagonal().prod();
}

Cell cell_of(const Eigen::Matrix3d& edges) {
  const auto length = [&](int axis) { return Positive<"Å">{edges.col(axis).norm()}; };
  const auto angle = [&](int one, int other) {
    const double degrees = angle_between(edges.col(one), edges.col(other));
    return Positive<"deg">{std::round(degrees * 1e11) / 1e11};
  };
  return {length(0), length(1), length(2), angle(1, 2), angle(0, 2), angle(0, 1)};
}

double angle_between(const Vector3& one, const Vector3& other) {
  const Vector3 u = one.normalized();
  const Vector3 v = other.normalized();
  return 2 * std::atan2((u - v).norm(), (u + v).norm()) / radians_per_degree;
}

double inverse_square_spacing(double two_theta, double wavelength) {
  require(two_theta > 0 && two_theta <= 180, "2θ is {:g}°, but must be from 0 to 180°", two_theta);
  return std::pow(2 * std::sin(two_theta / 2 * radians_per_degree) / wavelength, 2);
}

double two_theta_of(double spacing, double wavelength) {
  require(wavelength <= 2 * spacing, "planes {:g} Å apart cannot reflect a wavelength of {:g} Å",
          spacing, wavelength);
  return 2 * std::asin(wavelength / (2 * spacing)) / radians_per_degree;
}

namespace {

std::string lattice_system(const Lattice& lattice) {
  const auto& given = lattice.parameters;
  const auto same = [](double x, double y) { return std::abs(x - y) <= 1e-4 * y; };
  const auto right_angles =
      std::count_if(given.begin() + 3, given.end(), [&](double angle) { return same(angle, 90); });
  int equal_pairs = 0;
  bool hexagonal = false;
  for (int axis = 0; axis < 3; ++axis) {
    const bool equal = same(given[(axis + 1) % 3], given[(axis + 2) % 3]);
    equal_pairs += equal;
    hexagonal |= equal && (same(given[axis + 3], 120) || same(given[axis + 3], 60));
  }
  if (right_angles == 3)
    return equal_pairs == 3 ? "cubic" : equal_pairs ? "tetragonal" : "orthorhombic";
  if (right_angles == 2) return hexagonal ? "hexagonal" : "monoclinic";
  return equal_pairs == 3 && same(given[3], given[4]) && same(given[3], given[5]) ? "rhombohedral"
                                                                                  : "triclinic";
}

std::tuple<std::string, double, Matrix, Matrix> metrics(const Cell& cell) {
  const Lattice lattice(cell);
  return {lattice_system(lattice), lattice.volume, lattice.edges.transpose(),
          lattice.reciprocal.transpose()};
}

const Declare metrics_tool(
    metrics, {.name = "lattice_metrics",
              .discipline = "materials",
              .description =
                  "The volume, lattice vectors and reciprocal vectors (rows, without 2π) of a unit "
                  "cell, and the crystal system that its shape suggests if it is a conventional "
                  "cell, to 1 part in 10,000.",
              .inputs = {{"cell", "unit_cell", "", cell_help}},
              .outputs = {{"lattice_system", "text"},
                          {"volume", "cell_volume", "Å^3"},
                          {"vectors", "length[][]", "Å"},
                          {"reciprocal_vectors", "reciprocal_length[][]", "1/Å"}},
              .example = R"({"cell": {"a": 3.21, "c": 5.21, "gamma": 120}})"});

std::tuple<double, Given, Given> spacing(const Cell& cell, const Miller& plane,
                                         const std::optional<Miller>& other, Given wavelength) {
  const Lattice lattice(cell);
  const auto normal = [&](const Miller& hkl) -> Vector3 {
    require(hkl != Miller(), "(0 0 0) is not a plane");
    return lattice.reciprocal * Vector3(hkl[0], hkl[1], hkl[2]);
  };
  const double d = 1 / normal(plane).norm();
  return {d, wavelength ? two_theta_of(d, *wavelength) : Given(),
          other ? angle_between(normal(plane), normal(*other)) : Given()};
}

const Declare spacing_tool(
    spacing,
    {.name = "d_spacing",
     .discipline = "materials",
     .description =
         "The interplanar spacing of the lattice planes with Miller indices (hkl) in any "
         "unit cell; optionally their diffraction angle 2θ, and their angle to other planes.",
     .inputs = {{"cell", "unit_cell", "", cell_help},
                {"hkl", "miller_indices", "", "Of (hkil), leave out i."},
                {"other_hkl", "miller_indices"},
                {"wavelength", "xray_wavelength", "Å"}},
     .outputs = {{"spacing", "plane_spacing", "Å"},
                 {"two_theta", "two_theta", "deg"},
                 {"angle_between", "angle", "deg"}},
     .example =
         R"({"cell": {"a": 4.05}, "hkl": [1, 1, 1], "other_hkl": [2, 0, 0], "wavelength": 1.5406})"});

std::tuple<double, double, double, double> cell_density(Given density, Given molar_mass,
                                                        Given units, Given volume,
                                                        const std::optional<Cell>& cell) {
  require(!volume || !cell, "give the volume or the cell, not both");
  if (cell) volume = Lattice(*cell).volume;
  require_given(3, "density, molar_mass, formula_units and volume (or cell)", density, molar_mass,
                units, volume);
  // Z M / (ρ V N_A) is 1, so with 1 for the unknown it is the unknown or its inverse.
  const double ratio = units.value_or(1) * molar_mass.value_or(1) /
                       (density.value_or(1) * volume.value_or(1) * 1e-24 * constants::avogadro);
  return {density.value_or(ratio), molar_mass.value_or(1 / ratio), units.value_or(1 / ratio),
          volume.value_or(ratio)};
}

const Declare density_tool(
    cell_density,
    {.name = "unit_cell_density",
     .discipline = "materials",
     .description =
         "A crystal's theoretical density, ρ = Z M / (N_A V). Give three of density, molar "
         "mass, formula units in the unit cell, and its volume or the cell; it finds the fourth.",
     .inputs = {{"density", "density", "g/cm^3"},
                {"molar_mass", "molar_mass", "g/mol"},
                {"formula_units", "formula_units", "", "Z: 4 for fcc, 2 for bcc."},
                {"volume", "cell_volume", "Å^3"},
                {"cell", "unit_cell", "", cell_help}},
     .outputs = {{"density", "density", "g/cm^3"},
                 {"molar_mass", "molar_mass", "g/mol"},
                 {"formula_units", "formula_units"},
                 {"volume", "cell_volume", "Å^3"}},
     .example = R"({"molar_mass": 63.546, "formula_units": 4, "cell": {"a": 3.615}})"});

}  // namespace
}  // namespace orrery::toolkits
