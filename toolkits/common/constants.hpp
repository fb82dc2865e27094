#pragma once

#include <numbers>

// CODATA 2022 (Mohr et al., Rev. Mod. Phys. 97, 025002), in SI units.
namespace orrery::toolkits::constants {

using std::numbers::pi;

inline constexpr double light_speed = 299792458.0;                  // m s^-1
inline constexpr double planck = 6.62607015e-34;                    // J Hz^-1
inline constexpr double hbar = 1.0545718176461565e-34;              // J s
inline constexpr double elementary_charge = 1.602176634e-19;        // C
inline constexpr double boltzmann = 1.380649e-23;                   // J K^-1
inline constexpr double avogadro = 6.02214076e+23;                  // mol^-1
inline constexpr double gas_constant = 8.31446261815324;            // J mol^-1 K^-1
inline constexpr double faraday = 96485.33212331001;                // C mol^-1
inline constexpr double stefan_boltzmann = 5.6703744191844314e-08;  // W m^-2 K^-4
inline constexpr double wien = 0.0028977719551851727;               // m K
inline constexpr double gravitation = 6.6743e-11;                   // m^3 kg^-1 s^-2
inline constexpr double standard_gravity = 9.80665;                 // m s^-2
inline constexpr double standard_atmosphere = 101325.0;             // Pa
inline constexpr double vacuum_permittivity = 8.8541878188e-12;     // F m^-1
inline constexpr double vacuum_permeability = 1.25663706127e-06;    // N A^-2
inline constexpr double fine_structure = 0.0072973525643;
inline constexpr double rydberg = 10973731.568157;            // m^-1
inline constexpr double bohr_radius = 5.29177210544e-11;      // m
inline constexpr double hartree = 4.359744722206e-18;         // J
inline constexpr double bohr_magneton = 9.2740100657e-24;     // J T^-1
inline constexpr double nuclear_magneton = 5.0507837393e-27;  // J T^-1
inline constexpr double dalton = 1.66053906892e-27;           // kg
inline constexpr double electron_mass = 9.1093837139e-31;     // kg
inline constexpr double proton_mass = 1.67262192595e-27;      // kg
inline constexpr double neutron_mass = 1.67492750056e-27;     // kg
inline constexpr double muon_mass = 1.883531627e-28;          // kg
inline constexpr double electron_g = -2.00231930436092;
inline constexpr double proton_g = 5.5856946893;

}  // namespace orrery::toolkits::constants
