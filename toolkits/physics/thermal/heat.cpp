#include "toolkits/physics/classical.hpp"

namespace orrery::toolkits::classical {
namespace {

using namespace constants;

std::tuple<double, double, double> heat_substance(double amount, double start, Given end,
                                                  Given heat, const Vector& coefficients,
                                                  double inverse_square) {
  require_given(1, "final_temperature and heat", end, heat);
  const auto capacity = [&](double temperature) {
    double sum = 0;
    for (const double coefficient : coefficients.reverse()) sum = sum * temperature + coefficient;
    return sum + inverse_square / squared(temperature);
  };
  // The integral of Cp T^shift.
  const auto gain = [&](double to, int shift) {
    const auto term = [&](int power) {
      return power == 0 ? std::log(to / start)
                        : (std::pow(to, power) - std::pow(start, power)) / power;
    };
    double sum = inverse_square * term(shift - 1);
    for (int power = 0; power < coefficients.size(); ++power)
      sum += coefficients[power] * term(power + shift + 1);
    return amount * sum;
  };
  // A fitted Cp may turn negative far away, so look for the nearest temperature that fits.
  double near = start;
  for (int step = 0; !end; ++step) {
    require(step < 400 && capacity(near) > 0,
            "no temperature with a positive heat capacity fits this heat");
    const double far = near * (*heat > 0 ? 1.05 : 0.95);
    end = root_between([&](double to) { return gain(to, 0) - *heat; }, std::min(near, far),
                       std::max(near, far));
    near = far;
  }
  for (int step = 0; step <= 64; ++step) {
    const double between = std::lerp(start, *end, step / 64.0);
    require(capacity(between) > 0, "the heat capacity is not positive at {:.6g} K", between);
  }
  return {*end, heat.value_or(gain(*end, 0)), gain(*end, -1)};
}

const Declare heat_substance_tool(
    heat_substance,
    {.name = "heat_substance",
     .discipline = "physics",
     .description =
         "Heat (enthalpy change) and entropy change on warming or cooling a substance at constant "
         "pressure without a change of phase, or the temperature that a heat leads to. Its molar "
         "heat capacity is c₀ + c₁T + c₂T² + … + d/T² in J/(mol K), with T in kelvin.",
     .inputs = {{"amount", "amount", "mol", "", above_zero},
                {"initial_temperature", "temperature", "K", "", above_zero},
                {"final_temperature", "temperature", "K", "", above_zero},
                {"heat", "heat", "J"},
                {"coefficients", "heat_capacity_polynomial", "", "[c₀, c₁, …]",
                 R"({"maxItems": 8})"},
                {"inverse_square_coefficient", "heat_capacity_inverse_square", "", "d",
                 zero_by_default}},
     .outputs = {{"final_temperature", "temperature", "K"},
                 {"heat", "heat", "J"},
                 {"entropy_change", "entropy_change", "J/K"}},
     .example =
         R"({"amount": 2, "initial_temperature": 298, "heat": 9000, "coefficients": [28, 0.004]})"});

struct PhaseChange {
  Positive<"K"> temperature;
  In<"J/kg"> latent_heat;
  Positive<"J/(kg*K)"> specific_heat_beyond;
};

struct Sample {
  Positive<"kg"> mass;
  Positive<"K"> temperature;
  Positive<"J/(kg*K)"> specific_heat;
  std::optional<PhaseChange> phase_change;
};

// The heat and entropy that take a sample to `end`. If it changes phase just there, `warm_share` of
// it is in the warmer phase.
Eigen::Vector2d uptake(const Sample& sample, double end, double warm_share) {
  const auto warming = [&](double capacity, double from, double to) -> Eigen::Vector2d {
    return sample.mass * capacity * Eigen::Vector2d(to - from, std::log(to / from));
  };
  const auto& change = sample.phase_change;
  if (!change || change->latent_heat * (end - change->temperature) < 0)
    return warming(sample.specific_heat, sample.temperature, end);
  const double at = change->temperature, made = end != at                 ? 1
                                                : change->latent_heat > 0 ? warm_share
                                                                          : 1 - warm_share;
  return warming(sample.specific_heat, sample.temperature, at) +
         sample.mass * made * change->latent_heat * Eigen::Vector2d(1, 1 / at) +
         warming(change->specific_heat_beyond, at, end);
}

std::tuple<double, double, std::vector<double>, Given> calorimeter(
    const std::vector<Sample>& samples, double heat) {
  const auto total = [&](double end, double warm_share) {
    Eigen::Vector2d sum(-heat, 0);
    for (const auto& sample : samples) sum += uptake(sample, end, warm_share);
    return sum;
  };
  Given end, warm_share;
  for (const auto& sample : samples) {
    if (!sample.phase_change) continue;
    const auto [at, latent, beyond] = *sample.phase_change;
    // 32 °F and 0 °C differ by rounding.
    require(latent != 0 && latent * (at - sample.temperature) >= -1e-9 * std::abs(latent),
            "latent_heat is positive for a change that warming reaches, and negative for one that "
            "cooling reaches");
    const double cold = total(at, 0)[0], warm = total(at, 1)[0];
    if (cold <= 0 && warm >= 0)
      std::tie(end, warm_share) = std::pair(at.value, cold / (cold - warm));
  }
  if (!end)
    end = rising_root([&](double at) { return total(at, 0)[0]; }, samples[0].temperature,
                      "temperature above 0 K");
  std::vector<double> heats;
  heats.reserve(samples.size());
  for (const auto& sample : samples)
    heats.push_back(uptake(sample, *end, warm_share.value_or(0))[0]);
  return {*end, total(*end, warm_share.value_or(0))[1], heats, warm_share};
}

const Declare calorimeter_tool(
    calorimeter,
    {.name = "thermal_equilibrium",
     .discipline = "physics",
     .description =
         "Calorimetry: the final temperature and entropy change of up to 100 bodies of constant "
         "specific heat, mixed or in contact, each of which may melt, boil, freeze or condense "
         "once. If two phases remain, gives the share in the warmer one.",
     .inputs = {{"bodies", "calorimeter_bodies", "",
                 "latent_heat is positive for melting or boiling, and negative for freezing or "
                 "condensing.",
                 R"({"minItems": 1, "maxItems": 100})"},
                {"added_heat", "heat", "J", "", zero_by_default}},
     .outputs = {{"temperature", "temperature", "K"},
                 {"entropy_change", "entropy_change", "J/K"},
                 {"heats_absorbed", "heat[]", "J"},
                 {"share_in_warmer_phase", "fraction"}},
     .example = R"({"bodies": [{"mass": 0.5, "temperature": 300, "specific_heat": 4186},
    {"mass": 0.05, "temperature": 263, "specific_heat": 2100, "phase_change":
    {"temperature": 273.15, "latent_heat": 334000, "specific_heat_beyond": 4186}}]})"});

std::tuple<double, double, double> carnot(double hot, double cold) {
  require(hot > cold, "hot_temperature must be above cold_temperature");
  return {1 - cold / hot, cold / (hot - cold), hot / (hot - cold)};
}

const Declare carnot_tool(
    carnot, {.name = "carnot_limit",
             .discipline = "physics",
             .description = "The greatest efficiency of a heat engine, and coefficient of "
                            "performance of a refrigerator or heat pump, between two reservoirs.",
             .inputs = {{"hot_temperature", "temperature", "K"},
                        {"cold_temperature", "temperature", "K", "", above_zero}},
             .outputs = {{"efficiency", "thermal_efficiency"},
                         {"cooling_performance", "performance_coefficient"},
                         {"heating_performance", "performance_coefficient"}},
             .example = R"({"hot_temperature": 600, "cold_temperature": 300})"});

std::tuple<Vector, double, double, double, double> populations(
    const std::optional<Vector>& electronvolts, const std::optional<Vector>& wavenumbers,
    const std::optional<Vector>& degeneracies, double temperature) {
  require_given(1, "energies and wavenumbers", electronvolts, wavenumbers);
  const Vector energies =
      electronvolts ? *electronvolts
                    : Vector(*wavenumbers * (100 * planck * light_speed / elementary_charge));
  require(!degeneracies || degeneracies->size() == energies.size(),
          "give one degeneracy for each energy");
  const double thermal = boltzmann * temperature / elementary_charge;
  const Eigen::ArrayXd reduced = (energies.array() - energies.minCoeff()) / thermal;
  Vector shares = reduced.unaryExpr([](double x) { return std::exp(-x); });
  if (degeneracies) shares.array() *= degeneracies->array();
  const double sum = shares.sum();
  shares /= sum;
  const double mean = shares.dot(reduced.matrix());
  return {shares, sum, mean * gas_constant * temperature / 1e3,
          gas_constant * (mean + std::log(sum)),
          gas_constant * shares.dot((reduced - mean).square().matrix())};
}

const Declare populations_tool(
    populations,
    {.name = "boltzmann_population",
     .discipline = "physics",
     .description =
         "The Boltzmann distribution over energy levels: populations, partition function, and "
         "molar energy, entropy and heat capacity of independent particles. Energies count from "
         "the lowest level.",
     .inputs = {{"energies", "energy_level[]", "eV"},
                {"wavenumbers", "thermal_level_wavenumber[]", "cm^-1", "Instead of energies."},
                {"degeneracies", "level_weight[]", "", "1 each if left out."},
                {"temperature", "temperature", "K", "", above_zero}},
     .outputs = {{"populations", "probability[]"},
                 {"partition_function", "level_partition_sum"},
                 {"molar_energy", "molar_energy", "kJ/mol"},
                 {"molar_entropy", "molar_entropy", "J/(mol*K)"},
                 {"molar_heat_capacity", "molar_heat_capacity", "J/(mol*K)"}},
     .example = R"({"energies": [0, 0.02, 0.05], "degeneracies": [1, 3, 5], "temperature": 300})"});

std::tuple<double, double, double, double, double, Given, Given, Given> blackbody(
    Given temperature, Given peak, Given exitance, double emissivity, Given wavelength,
    const std::optional<std::array<double, 2>>& band) {
  require_given(1, "temperature, peak_wavelength and exitance", temperature, peak, exitance);
  if (!temperature)
    temperature =
        peak ? wien / (*peak * 1e-9) : std::pow(*exitance / (emissivity * stefan_boltzmann), 0.25);
  const double ideal = stefan_boltzmann * std::pow(*temperature, 4),
               scale = planck * light_speed / (boltzmann * *temperature) * 1e9;
  // The share of the power for each unit of x = hc/λkT.
  const auto spectrum = [](double x) {
    return x > 700 ? 0 : 15 / std::pow(pi, 4) * std::pow(x, 3) / std::expm1(x);
  };
  Given radiance, share;
  if (wavelength)
    radiance =
        emissivity * ideal / pi * spectrum(scale / *wavelength) * scale / squared(*wavelength);
  if (band) {
    require((*band)[0] < (*band)[1], "the band's shorter wavelength comes first");
    const double least = scale / (*band)[1];
    share = least > 600 ? 0 : integral(spectrum, least, std::min(scale / (*band)[0], least + 60));
  }
  constexpr double peak_in_frequency = 2.821439372122079;  // the root of x = 3 (1 - exp(-x))
  return {*temperature,
          wien / *temperature * 1e9,
          peak_in_frequency * light_speed / scale / 1e3,
          emissivity * ideal,
          4 * ideal / light_speed,
          radiance,
          share,
          only_if(!!share, share.value_or(0) * emissivity * ideal)};
}

const Declare blackbody_tool(
    blackbody,
    {.name = "blackbody_radiation",
     .discipline = "physics",
     .description = "Thermal radiation of a black or grey body by the Planck, Wien and "
                    "Stefan-Boltzmann laws, from one of its temperature, peak wavelength and "
                    "exitance (power per area). The energy density is that in a cavity.",
     .inputs = {{"temperature", "temperature", "K", "", above_zero},
                {"peak_wavelength", "wavelength", "nm"},
                {"exitance", "irradiance", "W/m^2", "", above_zero},
                {"emissivity", "emissivity", "", "", R"({"default": 1, "maximum": 1})"},
                {"wavelength", "wavelength", "nm", "For the spectral radiance."},
                {"band", "wavelength[]", "nm"}},
     .outputs = {{"temperature", "temperature", "K"},
                 {"peak_wavelength", "wavelength", "nm"},
                 {"peak_frequency", "photon_frequency", "THz"},
                 {"exitance", "irradiance", "W/m^2"},
                 {"energy_density", "radiation_energy_density", "J/m^3"},
                 {"spectral_radiance", "spectral_radiance", "W/(m^2*sr*nm)"},
                 {"band_fraction", "fraction"},
                 {"band_exitance", "irradiance", "W/m^2"}},
     .example = R"({"temperature": 5772, "wavelength": 500, "band": [400, 700]})"});

}  // namespace
}  // namespace orrery::toolkits::classical
