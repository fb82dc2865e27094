#include "toolkits/chemistry/reaction.hpp"
#include "toolkits/common/formula.hpp"

namespace orrery::toolkits {
namespace {

using namespace constants;

auto nernst_potential(int electrons, Given standard, Given quotient, Given potential,
                      double temperature) {
  require_given(2, "standard_potential, reaction_quotient and potential", standard, quotient,
                potential);
  const double slope = gas_constant * temperature / (electrons * faraday);
  const double shift = quotient ? slope * std::log(*quotient) : *standard - *potential;
  const double actual = potential ? *potential : *standard - shift;
  const double reference = standard.value_or(actual + shift);
  require(quotient || std::abs(shift / slope) < 700, "the quotient is beyond the range of numbers");
  return std::tuple(actual, reference, quotient.value_or(std::exp(shift / slope)),
                    -electrons * faraday * actual / 1000, -electrons * faraday * reference / 1000,
                    reference / slope / std::numbers::ln10);
}

const Declare nernst_tool(
    nernst_potential,
    {.name = "nernst_potential",
     .discipline = "chemistry",
     .description =
         "The Nernst equation E = E° − (RT/nF) ln Q for an electrochemical cell or a half-cell "
         "reduction: give two of E°, Q and E. Also ΔG = −nFE and log K.",
     .inputs = {{"electrons", "electron_count", "", "n, for the reaction as written."},
                {"standard_potential", "standard_potential", "V",
                 "For a cell, cathode less anode."},
                {"reaction_quotient", "reaction_quotient", "",
                 "Activities of products over reactants."},
                {"potential", "cell_potential", "V"},
                {"temperature", "reaction_temperature", "K", "", R"({"default": 298.15})"}},
     .outputs = {{"potential", "cell_potential", "V"},
                 {"standard_potential", "standard_potential", "V"},
                 {"reaction_quotient", "reaction_quotient"},
                 {"gibbs_energy", "molar_energy", "kJ/mol"},
                 {"standard_gibbs_energy", "reaction_gibbs_energy", "kJ/mol"},
                 {"log10_constant", "log_equilibrium_constant"}},
     .example = R"({"electrons": 2, "standard_potential": 1.10, "reaction_quotient": 0.01})"});

auto electrolysis(double molar_mass, int electrons, Given current, Given time, Given mass,
                  double efficiency) {
  require_given(2, "current, time and mass", current, time, mass);
  require(current.value_or(1) > 0, "the current must be positive");
  const double grams_per_coulomb = efficiency * molar_mass / (electrons * faraday);
  const double charge = mass ? *mass / grams_per_coulomb : *current * *time;
  return std::tuple(charge * grams_per_coulomb, charge * grams_per_coulomb / molar_mass,
                    current ? *current : charge / *time, time ? *time : charge / *current, charge);
}

const Declare electrolysis_tool(
    electrolysis,
    {.name = "electrolysis",
     .discipline = "chemistry",
     .description =
         "Faraday's law of electrolysis, for electroplating or a battery's capacity: give two of a "
         "steady current, the time and the mass deposited or consumed.",
     .inputs = {{"molar_mass", "molar_mass", "g/mol"},
                {"electrons", "electron_count", "", "For each formula unit."},
                {"current", "current", "A"},
                {"time", "duration", "s"},
                {"mass", "sample_mass", "g"},
                {"current_efficiency", "reaction_yield", "", "",
                 R"({"default": 1, "exclusiveMinimum": 0, "maximum": 1})"}},
     .outputs = {{"mass", "sample_mass", "g"},
                 {"amount", "amount", "mol"},
                 {"current", "current", "A"},
                 {"time", "duration", "s"},
                 {"charge", "charge", "C"}},
     .example = R"({"molar_mass": 63.546, "electrons": 2, "current": 2, "time": 1800})"});

enum class ActivityModel { Limiting, Extended, Davies };
constexpr auto names(ActivityModel) {
  return std::array<std::string_view, 3>{"limiting", "extended", "davies"};
}

auto ionic_strength(const BySpecies& molalities, ActivityModel model, double temperature,
                    double permittivity, double density) {
  BySpecies charges;
  double strength = 0;
  for (const auto& [ion, molality] : molalities) {
    const double charge = charges[ion] = parse_species(ion).charge;
    require(charge != 0, "{} has no charge; list the ions of a salt, as in K+ and SO4^2-", ion);
    strength += molality * charge * charge / 2;
  }
  require(!charges.empty(), "give at least one ion");
  const double bjerrum_length =
      elementary_charge * elementary_charge /
      (4 * pi * vacuum_permittivity * permittivity * boltzmann * temperature);
  const double screening = std::sqrt(8 * pi * bjerrum_length * avogadro * density);
  const double root = std::sqrt(strength);
  const double shape =
      model == ActivityModel::Limiting
          ? root
          : root / (1 + root) - (model == ActivityModel::Davies ? 0.3 * strength : 0);
  const double log_unit = -bjerrum_length * screening / 2 * shape;
  BySpecies coefficients;
  for (const auto& [ion, charge] : charges)
    coefficients[ion] = std::exp(log_unit * charge * charge);
  const double product = charges.begin()->second * charges.rbegin()->second;
  const bool holds = strength <= 0.5;
  return std::tuple(
      strength, strength > 0 ? Given(1e9 / (screening * root)) : Given(),
      holds ? std::optional(coefficients) : std::nullopt,
      holds && charges.size() == 2 && product < 0 ? Given(std::exp(-log_unit * product)) : Given());
}

const Declare ionic_strength_tool(
    ionic_strength,
    {.name = "ionic_strength",
     .discipline = "chemistry",
     .description =
         "The ionic strength and Debye length of an electrolyte solution. Up to 0.5 mol/kg, also "
         "Debye-Hückel activity coefficients, and their mean for a single salt. The default "
         "solvent is water at 25 °C.",
     .inputs =
         {{"molalities", "molality[]", "mol/kg", "By ion, as in Mg^2+ and Cl-."},
          {"model", "choice", "",
           "−log γ/(A z²) is √I (limiting law, to 0.01 mol/kg), √I/(1+√I) (extended, to 0.1), or "
           "that less 0.3 I (Davies).",
           R"({"default": "davies"})"},
          {"temperature", "reaction_temperature", "K", "", R"({"default": 298.15})"},
          {"relative_permittivity", "solvent_permittivity", "", "At that temperature.",
           R"({"default": 78.4, "minimum": 1})"},
          {"solvent_density", "liquid_phase_density", "kg/m^3", "", R"({"default": 997})"}},
     .outputs = {{"ionic_strength", "ionic_strength", "mol/kg"},
                 {"debye_length", "electrolyte_screening_length", "nm"},
                 {"activity_coefficients", "activity_coefficient[]"},
                 {"mean_activity_coefficient", "activity_coefficient"}},
     .example = R"({"molalities": {"Ca^2+": 0.002, "Cl-": 0.004}})"});

}  // namespace
}  // namespace orrery::toolkits
