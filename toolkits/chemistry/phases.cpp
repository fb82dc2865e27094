#include "toolkits/chemistry/reaction.hpp"
#include "toolkits/common/numerics.hpp"

namespace orrery::toolkits {
namespace {

auto clausius_clapeyron(double known_temperature, double known_pressure, Given temperature,
                        Given pressure, Given enthalpy, Given volume_change) {
  require_given(2, "temperature, pressure and enthalpy", temperature, pressure, enthalpy);
  require(volume_change != 0.0, "volume_change cannot be zero");
  // Both forms read: rise(p) = ΔH · run(T), in kJ/mol. A bar cm³ is 1e-4 kJ.
  const auto rise = [&](double bars) {
    return volume_change ? (bars - known_pressure) * *volume_change * 1e-4
                         : gas_constant_kj * std::log(bars / known_pressure);
  };
  const auto run = [&](double kelvin) {
    return volume_change ? std::log(kelvin / known_temperature)
                         : 1 / known_temperature - 1 / kelvin;
  };
  if (!enthalpy) {
    require(*temperature != known_temperature, "the two temperatures must differ");
    enthalpy = rise(*pressure) / run(*temperature);
    require(*enthalpy > 0, "these two points would need an enthalpy that is not positive");
  } else if (!pressure) {
    const double risen = *enthalpy * run(*temperature);
    pressure = volume_change ? known_pressure + risen * 1e4 / *volume_change
                             : known_pressure * std::exp(risen / gas_constant_kj);
  } else {
    const double ran = rise(*pressure) / *enthalpy;
    temperature =
        volume_change ? known_temperature * std::exp(ran) : 1 / (1 / known_temperature - ran);
  }
  require(*temperature > 0 && *pressure > 0, "the two phases do not coexist there");
  return std::tuple(*temperature, *pressure, *enthalpy, *enthalpy * 1000 / known_temperature);
}

const Declare clapeyron_tool(
    clausius_clapeyron,
    {.name = "clausius_clapeyron",
     .discipline = "chemistry",
     .description =
         "A second point on a phase boundary: vapour pressure, boiling point or enthalpy of "
         "vaporisation or sublimation (Clausius-Clapeyron, ideal vapour), or with volume_change a "
         "melting point under pressure (Clapeyron). ΔH is constant. Give two of temperature, "
         "pressure and enthalpy.",
     .inputs = {{"known_temperature", "transition_temperature", "K"},
                {"known_pressure", "coexistence_pressure", "bar"},
                {"temperature", "transition_temperature", "K"},
                {"pressure", "coexistence_pressure", "bar"},
                {"enthalpy", "transition_enthalpy", "kJ/mol", "Taken up on heating."},
                {"volume_change", "transition_volume", "cm^3/mol",
                 "On heating, only between two condensed phases; negative for ice."}},
     .outputs = {{"temperature", "transition_temperature", "K"},
                 {"pressure", "coexistence_pressure", "bar"},
                 {"enthalpy", "transition_enthalpy", "kJ/mol"},
                 {"entropy_at_known_point", "molar_entropy", "J/(mol*K)"}},
     .example = R"({"known_temperature": 373.15, "known_pressure": 1.01325, "pressure": 0.7,
         "enthalpy": 40.66})"});

auto raoult_mixture(const Vector& pure, const Vector& overall,
                    const std::optional<Vector>& activity, Given pressure) {
  require(overall.size() == pure.size() && activity.value_or(pure).size() == pure.size(),
          "give one value for each component in every list");
  require(std::abs(overall.sum() - 1) < 1e-3, "the mole fractions add up to {:.6g}, not 1",
          overall.sum());
  const Eigen::ArrayXd feed = overall / overall.sum();
  Eigen::ArrayXd volatility = pure;
  if (activity) volatility *= activity->array();
  const double bubble = (feed * volatility).sum();
  const double dew = 1 / (feed / volatility).sum();
  const double actual = std::clamp(pressure.value_or(bubble), std::min(dew, bubble), bubble);
  const Eigen::ArrayXd gain = volatility / actual - 1;
  const auto rachford_rice = [&](double share) { return (feed * gain / (1 + share * gain)).sum(); };
  const double vaporised = pressure.value_or(bubble) >= bubble ? 0
                           : actual <= dew ? 1
                                           : root_between(rachford_rice, 0, 1).value_or(NAN);
  const Vector liquid = feed / (1 + vaporised * gain);
  return std::tuple(bubble, dew, vaporised, liquid, Vector(liquid.array() * (gain + 1)));
}

const Declare raoult_tool(
    raoult_mixture,
    {.name = "raoult_mixture",
     .discipline = "chemistry",
     .description =
         "Vapour-liquid equilibrium at one temperature by Raoult's or Henry's law: the bubble "
         "pressure (the liquid's total vapour pressure), the dew pressure, and the compositions "
         "of both phases, at the bubble point or in a flash at a given pressure. Outside the "
         "two-phase range, the absent phase is the first that would form.",
     .inputs = {{"vapor_pressures", "coexistence_pressure[]", "bar",
                 "Of the pure liquids, or Henry's constants by mole fraction."},
                {"mole_fractions", "mole_fraction[]", "",
                 "Overall. For the liquid beneath a vapour of this composition, give a pressure at "
                 "or below the dew pressure."},
                {"activity_coefficients", "activity_coefficient[]", "", "Constant; 1 by default."},
                {"pressure", "gas_total_pressure", "bar"}},
     .outputs = {{"bubble_pressure", "coexistence_pressure", "bar"},
                 {"dew_pressure", "coexistence_pressure", "bar"},
                 {"fraction_vaporized", "mole_fraction"},
                 {"liquid_fractions", "mole_fraction[]"},
                 {"vapor_fractions", "mole_fraction[]"}},
     .example = R"({"vapor_pressures": [0.127, 0.038], "mole_fractions": [0.4, 0.6]})"});

auto colligative_properties(Given molality, Given depression, Given elevation, Given osmotic,
                            Given lowering, double factor, Given cryoscopic, Given ebullioscopic,
                            Given solvent_molar_mass, Given density, double temperature,
                            Given solute_mass, Given solvent_mass) {
  require_given(1, "molality and the four effects", molality, depression, elevation, osmotic,
                lowering);
  if (!cryoscopic && !ebullioscopic && !solvent_molar_mass && !density) {
    // Water: R T² over the latent heats, and the density at 25 °C, of IAPWS-95 and IAPWS-06.
    std::tie(cryoscopic, ebullioscopic, solvent_molar_mass, density) =
        std::tuple(1.86, 0.513, 18.015, 997);
    require(temperature > 250 && temperature < 400,
            "water's constants do not hold at {:g} K; give solvent_density", temperature);
  }
  const auto bars_per_molal = density.transform(
      [&](double value) { return value * constants::gas_constant * temperature / 1e5; });
  const auto solvent_moles =
      solvent_molar_mass.transform([](double grams) { return 1000 / grams; });
  const auto needed = [](Given value, std::string_view name) {
    if (!value) throw bad_input("for a solvent other than water, that needs {}", name);
    return *value;
  };
  const double particles =
      molality     ? *molality * factor
      : depression ? *depression / needed(cryoscopic, "cryoscopic_constant")
      : elevation  ? *elevation / needed(ebullioscopic, "ebullioscopic_constant")
      : osmotic    ? *osmotic / needed(bars_per_molal, "solvent_density")
                   : *lowering / (1 - *lowering) * needed(solvent_moles, "solvent_molar_mass");
  // At a mole fraction of 0.15, the linear laws are off by about a tenth even in an ideal solution.
  const double most = solvent_moles ? *solvent_moles * 0.15 / 0.85 : 10;
  require(
      particles <= most,
      "{:.3g} mol/kg of particles is no dilute solution: the laws hold up to {:.2g} mol/kg. For "
      "vapour pressures, use raoult_mixture",
      particles, most);
  const auto effect = [&](double coefficient) { return coefficient * particles; };
  require(!solute_mass == !solvent_mass, "give both solute_mass and solvent_mass, or neither");
  return std::tuple(
      particles / factor, cryoscopic.transform(effect), ebullioscopic.transform(effect),
      bars_per_molal.transform(effect),
      solvent_moles.transform([&](double moles) { return particles / (particles + moles); }),
      solute_mass ? Given(*solute_mass / *solvent_mass * 1000 * factor / particles) : Given());
}

const Declare colligative_tool(
    colligative_properties,
    {.name = "colligative_properties",
     .discipline = "chemistry",
     .description =
         "Freezing-point depression, boiling-point elevation, osmotic pressure and vapour-pressure "
         "lowering of an ideal dilute solution, up to a mole fraction of 0.15 or about 10 mol/kg. "
         "Give the molality or one effect; with both masses "
         "it finds the solute's molar mass. The solvent is water unless one of its constants is "
         "given.",
     .inputs = {{"molality", "molality", "mol/kg"},
                {"freezing_depression", "colligative_shift", "K"},
                {"boiling_elevation", "colligative_shift", "K"},
                {"osmotic_pressure", "osmotic_pressure", "bar"},
                {"vapor_pressure_lowering", "mole_fraction", "", "Δp/p*.",
                 R"({"exclusiveMaximum": 1})"},
                {"van_t_hoff_factor", "van_t_hoff_factor", "", "", R"({"default": 1})"},
                {"cryoscopic_constant", "colligative_constant", "K*kg/mol"},
                {"ebullioscopic_constant", "colligative_constant", "K*kg/mol"},
                {"solvent_molar_mass", "molar_mass", "g/mol"},
                {"solvent_density", "liquid_phase_density", "kg/m^3"},
                {"temperature", "reaction_temperature", "K", "For osmosis.",
                 R"({"default": 298.15})"},
                {"solute_mass", "sample_mass", "g"},
                {"solvent_mass", "sample_mass", "g"}},
     .outputs = {{"molality", "molality", "mol/kg"},
                 {"freezing_depression", "colligative_shift", "K"},
                 {"boiling_elevation", "colligative_shift", "K"},
                 {"osmotic_pressure", "osmotic_pressure", "bar"},
                 {"vapor_pressure_lowering", "mole_fraction"},
                 {"solute_molar_mass", "molar_mass", "g/mol"}},
     .example = R"({"molality": 0.1, "van_t_hoff_factor": 2})"});

}  // namespace
}  // namespace orrery::toolkits
