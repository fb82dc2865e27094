#pragma once

#include "toolkits/materials/cell.hpp"

namespace orrery::toolkits {

inline constexpr std::size_t max_crystal_atoms = 2000;

struct CrystalSite {
  std::string element;
  std::array<double, 3> position;  // fractional
  std::optional<Positive<"">> occupancy;
};

// With every atom of the cell.
struct Crystal {
  Cell cell;
  std::vector<CrystalSite> sites;
};

struct CrystalAtom {
  int number;        // of the element, as gemmi counts them
  Vector3 position;  // fractional, from 0 to 1
  double occupancy;
};

// Bad input for an unknown element, an impossible occupancy, or too many or no sites.
std::vector<CrystalAtom> atoms_of(const std::vector<CrystalSite>& sites);
CrystalSite site_of(const CrystalAtom& atom);

// The fractional step between nearest images. Exact for atoms that nearly coincide.
inline Vector3 short_step(const Vector3& from, const Vector3& to) {
  return (to - from).unaryExpr([](double x) { return x - std::rint(x); });
}

}  // namespace orrery::toolkits
