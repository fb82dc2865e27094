#pragma once

#include <string_view>

namespace orrery::toolkits {

// The atomic mass, in Da, of "37Cl", "Cl-37" or "D". A bare symbol is its commonest isotope.
double nuclide_mass(std::string_view name);

}  // namespace orrery::toolkits
