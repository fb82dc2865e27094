#include "toolkits/chemistry/geometry.hpp"

#include <Eigen/Geometry>
#include <charconv>

#include "base/text.hpp"
#include "toolkits/common/constants.hpp"
#include "toolkits/common/formula.hpp"
#include "toolkits/common/numerics.hpp"

namespace orrery::toolkits {

Points positions_of(const Geometry& geometry, int max_atoms) {
  const auto count = std::ssize(geometry.symbols);
  require(count > 0 && count == std::ssize(geometry.coordinates),
          "a geometry needs atoms, and coordinates for each of its symbols");
  require(count <= max_atoms, "it has {} atoms, and the limit is {}", count, max_atoms);
  Points positions(3, count);
  for (Eigen::Index atom = 0; atom < count; ++atom) {
    const auto& [x, y, z] = geometry.coordinates[atom];
    positions.col(atom) << x, y, z;
    require(positions.col(atom).norm() < 1e4, "atom {} is over 10,000 Å from the origin", atom);
    for (Eigen::Index other = 0; other < atom; ++other) {
      require((positions.col(atom) - positions.col(other)).norm() > 0.3,
              "atoms {} and {} overlap; are the coordinates in Å?", other, atom);
    }
  }
  return positions;
}

void set_positions(Geometry& geometry, const Points& positions) {
  geometry.coordinates.clear();
  for (const auto& point : positions.colwise()) {
    geometry.coordinates.push_back({{{point.x()}, {point.y()}, {point.z()}}});
  }
}

Vector masses_of(const Geometry& geometry) {
  Vector masses(geometry.symbols.size());
  std::ranges::transform(geometry.symbols, masses.begin(), atomic_weight);
  return masses;
}

namespace {

using namespace constants;

constexpr int max_atoms = 2000;

Geometry parse_xyz(const std::string& text, int charge, std::optional<int> multiplicity) {
  const auto lines = split(trim(text), '\n');
  Geometry geometry{.charge = charge, .multiplicity = multiplicity};
  const auto heading = lines.empty() ? "" : trim(lines[0]);
  const bool has_heading = heading.find_first_not_of("0123456789") == std::string_view::npos;
  for (std::size_t line = has_heading ? 2 : 0; line < lines.size(); ++line) {
    const auto plain = collapse_space(lines[line]);
    const auto words = split(plain, ' ');
    auto& point = geometry.coordinates.emplace_back();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto word = words.size() > 3 ? words[axis + 1] : "";
      const auto [end, error] = std::from_chars(word.begin(), word.end(), point[axis].value);
      require(error == std::errc() && end == word.end(), "line {} is not a symbol with x, y and z",
              line + 1);
    }
    geometry.symbols.emplace_back(words[0]);
  }
  require(!has_heading || heading == std::to_string(geometry.symbols.size()),
          "the first line must be the number of atoms, which is {}", geometry.symbols.size());
  positions_of(geometry, max_atoms);
  masses_of(geometry);
  return geometry;
}

const Declare xyz_tool(
    parse_xyz,
    {.name = "parse_xyz",
     .discipline = "chemistry",
     .description = "Reads a molecular geometry of up to 2000 atoms from XYZ text: a symbol and x, "
                    "y, z in Å on "
                    "each line, with or without the two heading lines.",
     .inputs =
         {{"xyz", "xyz_text"},
          {"charge", "molecular_charge", "", "", R"({"default": 0})"},
          {"multiplicity", "spin_multiplicity", "",
           "2S + 1; by default the lowest, or the ground state's for an atom, O2 and the like."}},
     .outputs = {{"geometry", "molecular_geometry"}},
     .example = R"({"xyz": "O 0 0 0.1173\nH 0 0.7572 -0.4692\nH 0 -0.7572 -0.4692"})"});

std::tuple<Given, Given, Given> measure_geometry(const Geometry& geometry,
                                                 const std::vector<int>& atoms) {
  const Points positions = positions_of(geometry, max_atoms);
  for (const int atom : atoms) {
    require(atom < positions.cols() && std::ranges::count(atoms, atom) == 1,
            "give different atoms, from 0 to {}", positions.cols() - 1);
  }
  const auto bond = [&](int index) -> Vector3 {
    return positions.col(atoms[index + 1]) - positions.col(atoms[index]);
  };
  if (atoms.size() == 2) return {bond(0).norm(), Given(), Given()};
  const Vector3 first = bond(0).cross(bond(1));
  if (atoms.size() == 3)
    return {Given(), std::atan2(first.norm(), -bond(0).dot(bond(1))) * 180 / pi, Given()};
  const Vector3 second = bond(1).cross(bond(2));
  require(std::min(first.norm(), second.norm()) > 1e-3,
          "three atoms in line have no dihedral angle");
  return {Given(), Given(),
          std::atan2(bond(1).norm() * bond(0).dot(second), first.dot(second)) * 180 / pi};
}

const Declare measure_tool(
    measure_geometry,
    {.name = "measure_geometry",
     .discipline = "chemistry",
     .stage = Stage::Analysis,
     .description = "The distance (bond length) between two atoms of a molecule, the bond angle at "
                    "the second of "
                    "three, or the dihedral (torsion) angle of four, with IUPAC's sign.",
     .inputs = {{"geometry", "molecular_geometry"},
                {"atoms", "atom_selection", "", "Counted from 0.",
                 R"({"minItems": 2, "maxItems": 4, "items": {"type": "integer", "minimum": 0}})"}},
     .outputs = {{"distance", "atom_separation", "Å"},
                 {"angle", "valence_angle", "deg"},
                 {"dihedral", "torsion_angle", "deg"}},
     .example = R"({"geometry": "$parse_xyz.geometry", "atoms": [1, 0, 2]})"});

// The rising eigenvalues of the gyration tensor.
Vector spreads(const Points& positions, const Vector& weights) {
  const Points centred = positions.colwise() - positions * weights / weights.sum();
  Matrix tensor = Matrix::Zero(3, 3);
  for (Eigen::Index atom = 0; atom < weights.size(); ++atom) {
    tensor += weights[atom] * centred.col(atom).lazyProduct(centred.col(atom).transpose());
  }
  return symmetric_eigensystem(tensor / weights.sum(), false).values.cwiseMax(0);
}

auto shape_descriptors(const Geometry& geometry) {
  const Points positions = positions_of(geometry, max_atoms);
  require(positions.cols() > 1, "one atom has no shape");
  const Vector masses = masses_of(geometry);
  const Vector spread = spreads(positions, masses);
  const Vector unweighted = spreads(positions, Vector::Ones(masses.size()));
  const Vector moments = masses.sum() * (spread.sum() - spread.reverse().array());
  const double rotor = hbar / (4 * pi * light_speed * 100 * dalton * 1e-20);
  const bool linear = moments[0] < 1e-4 * moments[2] && spread[1] < 1e-3;
  const double ratio = moments[0] / moments[2];
  return std::tuple(moments, Vector(rotor * moments.tail(linear ? 1 : 3).cwiseInverse()),
                    std::sqrt(spread.sum()), ratio, moments[1] / moments[2],
                    1.5 * spread.squaredNorm() / (spread.sum() * spread.sum()) - 0.5,
                    std::sqrt(1 - ratio * ratio), 3 * unweighted[0] / unweighted.sum());
}

const Declare shape_tool(
    shape_descriptors,
    {.name = "shape_descriptors",
     .discipline = "chemistry",
     .stage = Stage::Analysis,
     .description =
         "The 3D shape of a conformer, as RDKit defines it: principal moments of inertia and their "
         "ratios (NPR1, NPR2: rod 0, 1; disc 0.5, 0.5; sphere 1, 1), radius of gyration, "
         "asphericity, "
         "eccentricity and spherocity; and rotational constants. Masses are standard atomic "
         "weights.",
     .inputs = {{"geometry", "molecular_geometry"}},
     .outputs = {{"principal_moments", "molecular_moment_of_inertia[]", "Da*Å^2"},
                 {"rotational_constants", "rotational_constant[]", "cm^-1"},
                 {"radius_of_gyration", "molecular_gyration_radius", "Å"},
                 {"npr1", "shape_index"},
                 {"npr2", "shape_index"},
                 {"asphericity", "shape_index"},
                 {"eccentricity", "shape_index"},
                 {"spherocity", "shape_index"}},
     .example = R"({"geometry": "$parse_xyz.geometry"})"});

}  // namespace
}  // namespace orrery::toolkits
