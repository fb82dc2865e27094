#include "toolkits/physics/classical.hpp"

namespace orrery::toolkits::classical {
namespace {

using namespace constants;

std::tuple<double, double, double, double, Given, Given, Given, Given, Given, Given> kinetic_theory(
    double molar_mass, double temperature, Given pressure, Given cross_section,
    const std::optional<std::array<double, 2>>& speeds) {
  const double mass = molar_mass / 1e3 / avogadro, thermal = boltzmann * temperature;
  const double likeliest = std::sqrt(2 * thermal / mass), mean = 2 * likeliest / std::sqrt(pi);
  require(likeliest < 0.15 * light_speed,
          "this gas is relativistic: its likeliest speed would be {:.3g} c",
          likeliest / light_speed);
  Given share, flux, path, collisions, diffusivity, viscosity;
  if (speeds) {
    require((*speeds)[0] < (*speeds)[1], "the lower speed comes first");
    const auto faster_than = [&](double speed) {
      const double x = speed / likeliest;
      return std::erfc(x) + 2 * x * std::exp(-x * x) / std::sqrt(pi);
    };
    share = faster_than((*speeds)[0]) - faster_than((*speeds)[1]);
  }
  const double density = pressure.value_or(0) / thermal;
  // No molecule is smaller than helium, of about 0.2 nm.
  const double diameter = 1e-9 * (cross_section ? std::sqrt(*cross_section / pi) : 0.2);
  const double crowding = density * std::pow(diameter, 3);
  require(crowding < 0.1, "this gas is not dilute: n d³ is {:.3g}, and the limit is 0.1", crowding);
  const double overlap = density * std::pow(planck / std::sqrt(2 * pi * mass * thermal), 3);
  require(!(overlap > 0.1), "this gas is quantum-degenerate: n Λ³ is {:.3g}, and the limit is 0.1",
          overlap);
  if (pressure) flux = density * mean / 4;
  if (cross_section) {
    const double path_density = 1 / (std::sqrt(2) * *cross_section * 1e-18);
    viscosity = 5 * pi / 32 * mass * mean * path_density;
    if (pressure) {
      path = path_density / density;
      collisions = mean / *path;
      diffusivity = 3 * pi / 16 * mean * *path;
    }
  }
  return {likeliest,
          mean,
          likeliest * std::sqrt(1.5),
          std::sqrt(2) * mean,
          share,
          flux,
          path,
          collisions,
          diffusivity,
          viscosity};
}

const Declare kinetic_theory_tool(
    kinetic_theory,
    {.name = "kinetic_theory",
     .discipline = "physics",
     .description =
         "Maxwell-Boltzmann molecular speeds of a dilute, classical, non-relativistic gas; with "
         "pressure, the wall collision or "
         "effusion flux; with a cross-section, the mean free path λ, collision rate and transport "
         "coefficients of hard spheres. These are Chapman-Enskog's D = (3π/16) v̄λ and η = (5π/32) "
         "ρv̄λ, where elementary texts put 1/3.",
     .inputs = {{"molar_mass", "molar_mass", "g/mol"},
                {"temperature", "temperature", "K", "", above_zero},
                {"pressure", "absolute_pressure", "Pa", "", above_zero},
                {"cross_section", "molecular_cross_section", "nm^2",
                 "π d², for a molecular diameter d."},
                {"speed_range", "speed[]", "m/s",
                 "For the fraction of molecules between two speeds."}},
     .outputs = {{"most_probable_speed", "speed", "m/s"},
                 {"mean_speed", "speed", "m/s"},
                 {"rms_speed", "speed", "m/s"},
                 {"mean_relative_speed", "speed", "m/s"},
                 {"fraction_in_range", "fraction"},
                 {"wall_flux", "particle_flux", "1/(m^2*s)"},
                 {"mean_free_path", "distance", "m"},
                 {"collisions_per_molecule", "rate_constant", "1/s"},
                 {"self_diffusivity", "carrier_diffusivity", "m^2/s"},
                 {"viscosity", "dynamic_viscosity", "Pa*s"}},
     .example =
         R"({"molar_mass": 28.01, "temperature": 298, "pressure": 101325, "cross_section": 0.43,
    "speed_range": [300, 500]})"});

}  // namespace
}  // namespace orrery::toolkits::classical
