#include <cmath>

#include "toolkits/declare.hpp"
#include "toolkits/physics/atomic/angular.hpp"
#include "toolkits/physics/quantum/scales.hpp"

namespace orrery::toolkits::atomic {
namespace {

using namespace constants;
using Numbers = std::vector<double>;

double squared(double j) { return j * (j + 1); }

std::tuple<double, double, double, double, Numbers, Numbers> zeeman_shift(double l, double s,
                                                                          double j, double field,
                                                                          double spin_g) {
  const int twice = doubled(j, "total");
  require(l == std::round(l) && is_triangle(doubled(l, "orbital"), doubled(s, "spin"), twice),
          "L must be whole, and J one of |L - S|, ..., L + S");
  const double g =
      twice == 0 ? 0 : 1 + (spin_g - 1) * (squared(j) + squared(s) - squared(l)) / (2 * squared(j));
  const double step = g * bohr_magneton * field / elementary_charge;
  Numbers projections, shifts;
  for (int m = -twice; m <= twice; m += 2) {
    projections.push_back(m / 2.0);
    shifts.push_back(step * m / 2);
  }
  return {g,
          std::abs(g) * std::sqrt(squared(j)),
          std::abs(step),
          std::abs(step) / planck_ev_s,
          projections,
          shifts};
}

const Declare zeeman_tool(
    zeeman_shift,
    {.name = "zeeman_shift",
     .discipline = "physics",
     .description =
         "The weak-field Zeeman effect of an LS-coupled atomic level: its Landé g factor (0 for J "
         "= 0), magnetic moment g√(J(J+1)), and the shift g μB B m of each sublevel.",
     .inputs = {{"orbital", "orbital_quantum_number", "", "L"},
                {"spin", "spin_quantum_number", "", "S"},
                {"total", "angular_quantum_number", "", "J"},
                {"field", "magnetic_field", "T"},
                {"spin_g", "electron_g_factor", "", "Textbooks often take 2.",
                 R"({"default": 2.00231930436092})"}},
     .outputs = {{"lande_g", "lande_factor"},
                 {"magnetic_moment", "atomic_magnetic_moment", "μ_B"},
                 {"splitting", "energy_gap", "eV"},
                 {"frequency", "transition_frequency", "Hz"},
                 {"projections", "magnetic_quantum_number[]"},
                 {"shifts", "level_shift[]", "eV"}},
     .example = R"({"orbital": 1, "spin": 0.5, "total": 1.5, "field": 0.5})"});

std::tuple<Numbers, Numbers, Numbers> hyperfine_splitting(double i, double j, double a, double b) {
  const int nuclear = doubled(i, "nuclear_spin"), electronic = doubled(j, "total");
  require(b == 0 || (i >= 1 && j >= 1), "a quadrupole constant needs I and J of at least 1");
  Numbers totals, shifts, intervals;
  for (int f = std::abs(nuclear - electronic); f <= nuclear + electronic; f += 2) {
    const double k = squared(f / 2.0) - squared(i) - squared(j);
    double shift = a * k / 2;
    if (b != 0)
      shift += b * (1.5 * squared(k) - 2 * squared(i) * squared(j)) /
               (4 * i * (2 * i - 1) * j * (2 * j - 1));
    if (!shifts.empty()) intervals.push_back(shift - shifts.back());
    totals.push_back(f / 2.0);
    shifts.push_back(shift);
  }
  return {totals, shifts, intervals};
}

const Declare hyperfine_tool(
    hyperfine_splitting,
    {.name = "hyperfine_splitting",
     .discipline = "physics",
     .description = "The zero-field hyperfine levels F of A I·J plus the electric quadrupole term, "
                    "as shifts from the centre of gravity, and the intervals between them (Landé's "
                    "rule). With L and S for J and I, it gives spin-orbit fine structure.",
     .inputs = {{"nuclear_spin", "spin_quantum_number", "", "I"},
                {"total", "angular_quantum_number", "", "J"},
                {"dipole_constant", "hyperfine_constant", "MHz", "A/h"},
                {"quadrupole_constant", "hyperfine_constant", "MHz", "B/h", R"({"default": 0})"}},
     .outputs = {{"levels", "angular_quantum_number[]"},
                 {"shifts", "transition_frequency[]", "MHz"},
                 {"intervals", "transition_frequency[]", "MHz"}},
     .example =
         R"({"nuclear_spin": 1.5, "total": 1.5, "dipole_constant": 84.7185, "quadrupole_constant": 12.4965})"});

enum class Spin { Proton, Electron };
constexpr auto names(Spin) { return std::array{"proton", "electron"}; }

std::tuple<double, double, double, double, Numbers, Numbers, double> spin_resonance(
    std::optional<Spin> particle, Given ratio, Given nuclear_g, Given electronic_g, double spin,
    Given field, Given frequency, double temperature) {
  require_given(1, "particle, gyromagnetic_ratio, nuclear_g and electron_g", particle, ratio,
                nuclear_g, electronic_g);
  require_given(1, "field and frequency", field, frequency);
  const int twice = doubled(spin, "spin");
  require(twice > 0 && (!particle || twice == 1),
          "the spin must be positive, and 1/2 for a proton or an electron");
  if (particle == Spin::Proton) nuclear_g = proton_g;
  if (particle == Spin::Electron) electronic_g = -electron_g;
  const double gamma =
      ratio ? *ratio
            : (nuclear_g ? *nuclear_g * nuclear_magneton : -*electronic_g * bohr_magneton) / hbar;
  require(gamma != 0, "a spin without a magnetic moment has no resonance");
  const double tesla = field ? *field : 2e6 * pi * *frequency / std::abs(gamma);
  const double step = hbar * gamma * tesla / elementary_charge,
               thermal = boltzmann_ev * temperature;
  Numbers energies, populations;
  for (int m = -twice; m <= twice; m += 2) {
    energies.push_back(-step * m / 2);
    populations.push_back(std::exp(-(energies.back() + std::abs(step) * spin) / thermal));
  }
  const double sum = std::ranges::fold_left(populations, 0.0, std::plus());
  for (double& population : populations) population /= sum;
  return {
      std::abs(step) / planck_ev_s / 1e6,       tesla, std::abs(step), gamma, energies, populations,
      std::tanh(std::abs(step) / (2 * thermal))};
}

const Declare resonance_tool(
    spin_resonance,
    {.name = "spin_resonance",
     .discipline = "physics",
     .description = "NMR and ESR (EPR): the Larmor frequency from the magnetic field or the "
                    "reverse, the energies -γħBm and thermal populations for m rising from -spin, "
                    "and the relative population difference (N₁ - N₂)/(N₁ + N₂) of neighbouring "
                    "levels. A 180° pulse of length t needs the field of frequency 1/2t.",
     .inputs = {{"particle", "resonant_particle"},
                {"gyromagnetic_ratio", "gyromagnetic_ratio", "rad/(s*T)", "γ, not γ/2π."},
                {"nuclear_g", "nuclear_g_factor"},
                {"electron_g", "electron_g_factor"},
                {"spin", "spin_quantum_number", "", "", R"({"default": 0.5})"},
                {"field", "magnetic_field", "T"},
                {"frequency", "transition_frequency", "MHz", "", R"({"exclusiveMinimum": 0})"},
                {"temperature", "temperature", "K", "",
                 R"({"default": 298.15, "exclusiveMinimum": 0})"}},
     .outputs = {{"frequency", "transition_frequency", "MHz"},
                 {"field", "magnetic_field", "T"},
                 {"splitting", "energy_gap", "eV"},
                 {"gyromagnetic_ratio", "gyromagnetic_ratio", "rad/(s*T)"},
                 {"energies", "level_shift[]", "eV"},
                 {"populations", "probability[]"},
                 {"population_difference", "spin_polarization"}},
     .example = R"({"particle": "proton", "field": 9.4})"});

std::tuple<double, double, double, double, double, Given, Given> lifetime_linewidth(
    Given lifetime, Given rate, Given energy, Given frequency, Given wavenumber, Given wavelength,
    Given temperature, Given mass) {
  require_given(1, "lifetime, decay_rate, energy_width, frequency_width and wavenumber_width",
                lifetime, rate, energy, frequency, wavenumber);
  require(!temperature == !mass && (wavelength || !mass),
          "a Doppler width needs the wavelength, the temperature and the mass");
  const double hertz = lifetime    ? 1 / (2 * pi * *lifetime)
                       : rate      ? *rate / (2 * pi)
                       : energy    ? *energy / planck_ev_s
                       : frequency ? *frequency
                                   : *wavenumber * 100 * light_speed;
  return {1 / (2 * pi * hertz),
          2 * pi * hertz,
          hertz * planck_ev_s,
          hertz,
          hertz / (100 * light_speed),
          wavelength.transform([&](double nm) { return nm * nm * 1e-9 * hertz / light_speed; }),
          mass.transform([&](double u) {
            return std::sqrt(8 * std::numbers::ln2 * boltzmann * *temperature / (u * dalton)) /
                   (*wavelength * 1e-9);
          })};
}

const Declare linewidth_tool(
    lifetime_linewidth,
    {.name = "lifetime_linewidth",
     .discipline = "physics",
     .description = "Lifetime broadening, Γτ = ħ (energy-time uncertainty): from a state's mean "
                    "lifetime, decay rate or natural linewidth, gives the others; also the thermal "
                    "Doppler width. Widths are full widths at half maximum.",
     .inputs = {{"lifetime", "mean_lifetime", "s"},
                {"decay_rate", "spontaneous_rate", "1/s", "", R"({"exclusiveMinimum": 0})"},
                {"energy_width", "level_width", "eV"},
                {"frequency_width", "frequency_linewidth", "Hz"},
                {"wavenumber_width", "wavenumber_linewidth", "cm^-1"},
                {"wavelength", "wavelength", "nm", "Of the line."},
                {"temperature", "temperature", "K"},
                {"mass", "particle_mass", "u", "Of the emitter."}},
     .outputs = {{"lifetime", "mean_lifetime", "s"},
                 {"decay_rate", "spontaneous_rate", "1/s"},
                 {"energy_width", "level_width", "eV"},
                 {"frequency_width", "frequency_linewidth", "Hz"},
                 {"wavenumber_width", "wavenumber_linewidth", "cm^-1"},
                 {"wavelength_width", "wavelength_linewidth", "nm"},
                 {"doppler_width", "frequency_linewidth", "Hz"}},
     .example = R"({"lifetime": 16.2e-9, "wavelength": 589, "temperature": 500, "mass": 22.99})"});

std::tuple<double, double, double, double, double, double> photoelectric_effect(
    Given wavelength, Given photon, Given work, Given threshold, Given kinetic, Given speed) {
  require(!(wavelength && photon) && !(work && threshold) && !(kinetic && speed),
          "a quantity is given in two forms");
  constexpr double rest = electron_mass * light_speed * light_speed / elementary_charge;
  if (wavelength) photon = hc_ev_nm / *wavelength;
  if (threshold) work = hc_ev_nm / *threshold;
  if (speed) {
    require(*speed < light_speed, "the speed must be below that of light");
    kinetic = rest * std::expm1(-std::log1p(-std::pow(*speed / light_speed, 2)) / 2);
  }
  require_given(2, "the photon's energy, the work function and the electron's energy", photon, work,
                kinetic);
  if (!photon) photon = *work + *kinetic;
  if (!work) work = *photon - *kinetic;
  if (!kinetic) kinetic = *photon - *work;
  require(*work > 0 && *kinetic >= 0, "a photon of {:.6g} eV has too little energy for this",
          *photon);
  return {*photon,  hc_ev_nm / *photon,
          *work,    hc_ev_nm / *work,
          *kinetic, light_speed * std::sqrt(*kinetic * (*kinetic + 2 * rest)) / (*kinetic + rest)};
}

const Declare photoelectric_tool(
    photoelectric_effect,
    {.name = "photoelectric_effect",
     .discipline = "physics",
     .description =
         "The photoelectric effect and photoelectron spectroscopy, hν = work function (or "
         "ionization energy) + kinetic energy: from two of these, each in either form, gives the "
         "third. The stopping potential in volts is the kinetic energy in eV.",
     .inputs = {{"wavelength", "wavelength", "nm"},
                {"photon_energy", "photon_energy", "eV"},
                {"work_function", "ionization_threshold", "eV"},
                {"threshold_wavelength", "wavelength", "nm"},
                {"kinetic_energy", "particle_kinetic_energy", "eV"},
                {"speed", "particle_speed", "m/s"}},
     .outputs = {{"photon_energy", "photon_energy", "eV"},
                 {"wavelength", "wavelength", "nm"},
                 {"work_function", "ionization_threshold", "eV"},
                 {"threshold_wavelength", "wavelength", "nm"},
                 {"kinetic_energy", "particle_kinetic_energy", "eV"},
                 {"speed", "particle_speed", "m/s"}},
     .example = R"({"wavelength": 250, "work_function": 2.3})"});

}  // namespace
}  // namespace orrery::toolkits::atomic
