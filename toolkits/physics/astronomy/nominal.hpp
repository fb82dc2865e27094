#pragma once

#include "toolkits/common/constants.hpp"

// IAU Resolutions 2012 B2, 2015 B2 and 2015 B3, in SI units.
namespace orrery::toolkits::constants {

inline constexpr double astronomical_unit = 149597870700;
inline constexpr double parsec = astronomical_unit * 648000 / pi;
inline constexpr double solar_mass_parameter = 1.3271244e20;  // GM
inline constexpr double solar_radius = 6.957e8;
inline constexpr double solar_luminosity = 3.828e26;
inline constexpr double earth_radius = 6.3781e6;
inline constexpr double bolometric_zero_point = 3.0128e28;
inline constexpr double seconds_per_day = 86400;
inline constexpr double radians_per_degree = pi / 180;

}  // namespace orrery::toolkits::constants
