#pragma once

#include "toolkits/common/constants.hpp"

// Constants in the units of atomic physics.
namespace orrery::toolkits::constants {

inline constexpr double hbar_ev_fs = hbar / elementary_charge * 1e15;
inline constexpr double planck_ev_s = planck / elementary_charge;
inline constexpr double hc_ev_nm = planck_ev_s * light_speed * 1e9;
inline constexpr double boltzmann_ev = boltzmann / elementary_charge;  // per kelvin
inline constexpr double hartree_ev = hartree / elementary_charge;
inline constexpr double bohr_nm = bohr_radius * 1e9;
// ħ²/2m of the electron, in eV nm².
inline constexpr double electron_kinetic_scale =
    hbar * hbar / (2 * electron_mass) / elementary_charge * 1e18;

}  // namespace orrery::toolkits::constants
