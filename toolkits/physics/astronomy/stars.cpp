#include <cmath>

#include "toolkits/common/numerics.hpp"
#include "toolkits/physics/astronomy/nominal.hpp"

namespace orrery::toolkits::astronomy {
namespace {

using namespace constants;
using Numbers = std::vector<double>;

std::tuple<double, double, double, Given, Given> distance_modulus(Given apparent, Given absolute,
                                                                  Given distance, Given parallax,
                                                                  double extinction) {
  require(!distance || !parallax, "give distance or parallax, not both");
  if (parallax) distance = 1e3 / *parallax;
  if (apparent || absolute || !distance)
    require_given(2, "apparent_magnitude, absolute_magnitude and distance (or parallax)", apparent,
                  absolute, distance);
  const double modulus =
      distance ? 5 * std::log10(*distance / 10) : *apparent - *absolute - extinction;
  if (!distance) distance = 10 * std::pow(10, modulus / 5);
  if (apparent && !absolute) absolute = *apparent - modulus - extinction;
  if (absolute && !apparent) apparent = *absolute + modulus + extinction;
  return {*distance, 1e3 / *distance, modulus, apparent, absolute};
}

const Declare modulus_tool(
    distance_modulus,
    {.name = "distance_modulus",
     .discipline = "physics",
     .description = "m - M = 5 log₁₀(d / 10 pc) + A: from two of a star's apparent magnitude, "
                    "absolute magnitude and distance (or parallax), gives the third and the true "
                    "distance modulus. A distance or a parallax may come alone.",
     .inputs = {{"apparent_magnitude", "apparent_magnitude"},
                {"absolute_magnitude", "absolute_magnitude"},
                {"distance", "stellar_distance", "pc"},
                {"parallax", "stellar_parallax", "mas"},
                {"extinction", "interstellar_extinction", "",
                 "A, in magnitudes; A_V is about 3.1 E(B-V).", R"({"default": 0})"}},
     .outputs = {{"distance", "stellar_distance", "pc"},
                 {"parallax", "stellar_parallax", "mas"},
                 {"modulus", "distance_modulus"},
                 {"apparent_magnitude", "apparent_magnitude"},
                 {"absolute_magnitude", "absolute_magnitude"}},
     .example = R"({"apparent_magnitude": 8.2, "parallax": 12.5, "extinction": 0.1})"});

std::tuple<double, Numbers> combine_magnitudes(const Numbers& magnitudes, const Numbers& removed) {
  const auto flux = [&](double magnitude) {
    return std::pow(10, -0.4 * (magnitude - magnitudes[0]));
  };
  Numbers fluxes;
  double total = 0;
  for (const double magnitude : magnitudes) total += fluxes.emplace_back(flux(magnitude));
  for (const double magnitude : removed) total -= flux(magnitude);
  require(total > 0, "the removed sources are at least as bright as the rest");
  return {magnitudes[0] - 2.5 * std::log10(total), fluxes};
}

const Declare magnitudes_tool(
    combine_magnitudes,
    {.name = "combine_magnitudes",
     .discipline = "physics",
     .description = "The total magnitude of unresolved stars, by adding their fluxes and taking "
                    "away any removed ones, and each one's flux (brightness) ratio to the first.",
     .inputs = {{"magnitudes", "apparent_magnitude[]", "", "", R"({"minItems": 1})"},
                {"removed", "apparent_magnitude[]", "", "", R"({"default": []})"}},
     .outputs = {{"magnitude", "apparent_magnitude"}, {"flux_ratios", "stellar_flux_ratio[]"}},
     .example = R"({"magnitudes": [0.01, 1.33]})"});

std::tuple<double, double, double, double, double, Given, Given> stellar_luminosity(
    Given luminosity, Given magnitude, Given radius, Given temperature, Given distance) {
  require(!luminosity || !magnitude, "give luminosity or bolometric_magnitude, not both");
  if (magnitude)
    luminosity = bolometric_zero_point / solar_luminosity * std::pow(10, -0.4 * *magnitude);
  require_given(2, "luminosity (or bolometric_magnitude), radius and temperature", luminosity,
                radius, temperature);
  constexpr double scale =
      4 * pi * solar_radius * solar_radius * stefan_boltzmann / solar_luminosity;
  if (!luminosity) luminosity = scale * *radius * *radius * std::pow(*temperature, 4);
  if (!radius) radius = std::sqrt(*luminosity / scale) / (*temperature * *temperature);
  if (!temperature) temperature = std::pow(*luminosity / scale / (*radius * *radius), 0.25);
  const double watts = *luminosity * solar_luminosity;
  require(!distance || *distance * parsec >= *radius * solar_radius,
          "the distance is inside the star");
  return {*luminosity,
          *radius,
          *temperature,
          -2.5 * std::log10(watts / bolometric_zero_point),
          wien / *temperature * 1e9,
          distance.transform([&](double d) { return watts / (4 * pi * std::pow(d * parsec, 2)); }),
          distance.transform([&](double d) {
            return 2 * std::asin(*radius * solar_radius / (d * parsec)) / radians_per_degree *
                   3.6e6;
          })};
}

const Declare luminosity_tool(
    stellar_luminosity,
    {.name = "stellar_luminosity",
     .discipline = "physics",
     .description = "A star as a black body, L = 4πR²σT⁴: from two of its luminosity (or absolute "
                    "bolometric magnitude), radius and effective temperature, gives the third and "
                    "Wien's peak, and at a distance its flux and angular diameter.",
     .inputs = {{"luminosity", "stellar_luminosity", "L_sun"},
                {"bolometric_magnitude", "absolute_magnitude"},
                {"radius", "stellar_radius", "R_sun"},
                {"temperature", "stellar_temperature", "K"},
                {"distance", "stellar_distance", "pc"}},
     .outputs = {{"luminosity", "stellar_luminosity", "L_sun"},
                 {"radius", "stellar_radius", "R_sun"},
                 {"temperature", "stellar_temperature", "K"},
                 {"bolometric_magnitude", "absolute_magnitude"},
                 {"peak_wavelength", "wavelength", "nm"},
                 {"flux", "bolometric_flux", "W/m^2"},
                 {"angular_diameter", "angular_diameter", "mas"}},
     .example = R"({"radius": 1.71, "temperature": 9940, "distance": 2.64})"});

std::tuple<double, double, double> saha_ratio(double temperature, double energy, Given electrons,
                                              Given pressure, Given nuclei, double lower,
                                              double upper) {
  require_given(1, "electron_density, electron_pressure and total_density", electrons, pressure,
                nuclei);
  const double thermal = boltzmann * temperature;
  const double product = 2 * upper / lower *
                         std::pow(2 * pi * electron_mass * thermal / (planck * planck), 1.5) *
                         std::exp(-energy * elementary_charge / thermal);
  require(product > 1e-280, "at {} K the ionization is too slight for a number", temperature);
  if (pressure) electrons = *pressure / thermal;
  if (nuclei) electrons = 2 * *nuclei / (1 + std::sqrt(1 + 4 * *nuclei / product));
  const double ratio = product / *electrons;
  return {ratio, ratio / (1 + ratio), *electrons};
}

const Declare saha_tool(
    saha_ratio,
    {.name = "saha_ratio",
     .discipline = "physics",
     .description =
         "The Saha equation for an ideal plasma or stellar atmosphere in thermal equilibrium: the "
         "ratio of one ionization stage to the one below, and the ionized fraction of those two.",
     .inputs = {{"temperature", "stellar_temperature", "K"},
                {"ionization_energy", "ionization_threshold", "eV"},
                {"electron_density", "plasma_density", "m^-3"},
                {"electron_pressure", "electron_pressure", "Pa"},
                {"total_density", "plasma_density", "m^-3",
                 "Atoms and ions of a pure gas that supplies all the electrons."},
                {"lower_partition_function", "stage_partition_function", "", "2 for H I."},
                {"upper_partition_function", "stage_partition_function", "", "1 for H II."}},
     .outputs = {{"ratio", "ionization_ratio"},
                 {"ionized_fraction", "ionized_fraction"},
                 {"electron_density", "plasma_density", "m^-3"}},
     .example =
         R"({"temperature": 9600, "ionization_energy": 13.6, "electron_pressure": 20, "lower_partition_function": 2, "upper_partition_function": 1})"});

std::tuple<double, double, double, double, double, double, double> cosmological_distance(
    double redshift, double hubble, double matter, Given dark_energy) {
  const double vacuum = dark_energy.value_or(1 - matter), curvature = 1 - matter - vacuum;
  // (a³ H² / H₀²), of the scale factor a. It is least at an end, or where its derivative vanishes.
  const auto expansion = [&](double a) { return matter + a * (curvature + vacuum * a * a); };
  require(vacuum <= 0 || curvature >= 0 ||
              expansion(std::min(std::sqrt(-curvature / (3 * vacuum)), 1.0)) > 1e-6,
          "this universe had no big bang");
  // With a = s², the integrands are smooth at the big bang.
  const auto conformal = [&](double s) { return 2 / std::sqrt(expansion(s * s)); };
  const auto cosmic = [&](double s) { return s * s * conformal(s); };
  const double then = 1 / std::sqrt(1 + redshift), radial = integral(conformal, then, 1),
               bend = std::sqrt(std::abs(curvature));
  const double across =
      bend < 1e-9
          ? radial
          : (curvature > 0 ? std::sinh(bend * radial) : std::abs(std::sin(bend * radial))) / bend;
  const double megaparsecs = light_speed / 1e3 / hubble,
               gigayears = 1e3 * parsec / hubble / (365.25e9 * seconds_per_day);
  const double luminosity = megaparsecs * across * (1 + redshift);
  return {megaparsecs * radial,
          luminosity,
          megaparsecs * across / (1 + redshift),
          5 * std::log10(luminosity) + 25,
          gigayears * integral(cosmic, then, 1),
          gigayears * integral(cosmic, 0, then),
          hubble * std::sqrt(expansion(then * then)) / std::pow(then, 3)};
}

const Declare cosmology_tool(
    cosmological_distance,
    {.name = "cosmological_distance",
     .discipline = "physics",
     .description = "Distances, lookback time, the universe's age and the Hubble parameter at a "
                    "redshift in a ΛCDM cosmology, flat by default. Radiation is neglected, so the "
                    "redshift may be at most 100.",
     .inputs = {{"redshift", "cosmological_redshift", "", "",
                 R"({"minimum": 1e-6, "maximum": 100})"},
                {"hubble_constant", "hubble_constant", "km/(s*Mpc)"},
                {"matter_density", "matter_density_parameter", "", "Ωm",
                 R"({"minimum": 0.001, "maximum": 10})"},
                {"dark_energy_density", "dark_energy_parameter", "", "ΩΛ",
                 R"({"minimum": -10, "maximum": 10})"}},
     .outputs = {{"comoving_distance", "cosmic_distance", "Mpc"},
                 {"luminosity_distance", "stellar_distance", "Mpc"},
                 {"angular_diameter_distance", "cosmic_distance", "Mpc"},
                 {"modulus", "distance_modulus"},
                 {"lookback_time", "cosmic_time", "Gyr"},
                 {"age", "cosmic_time", "Gyr"},
                 {"hubble_parameter", "hubble_constant", "km/(s*Mpc)"}},
     .example = R"({"redshift": 1.5, "hubble_constant": 70, "matter_density": 0.3})"});

}  // namespace
}  // namespace orrery::toolkits::astronomy
