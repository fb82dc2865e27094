#pragma once

#include <optional>
#include <string>
#include <vector>

#include "toolkits/common/eigen_wire.hpp"

namespace orrery::toolkits {

// Atoms in space.
struct Geometry {
  std::vector<std::string> symbols;
  std::vector<std::array<In<"Å">, 3>> coordinates;
  std::optional<int> charge;
  std::optional<int> multiplicity;
  // The molecule that it is a conformer of. Its atoms come in that order, and then its hydrogens.
  std::optional<std::string> smiles;
};

using Points = Eigen::Matrix3Xd;

// A column for each atom, in Å. Bad input for more atoms than `max_atoms`, or for overlapping ones.
Points positions_of(const Geometry& geometry, int max_atoms);
void set_positions(Geometry& geometry, const Points& positions);

// In Da, by the standard atomic weights.
Vector masses_of(const Geometry& geometry);

}  // namespace orrery::toolkits
