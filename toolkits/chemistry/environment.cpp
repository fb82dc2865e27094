#include "toolkits/common/eigen_wire.hpp"

namespace orrery::toolkits {
namespace {

auto bod_from_dilution(double initial, double final, double sample, double bottle, double seed,
                       double days, Given decay) {
  require(sample <= bottle, "the sample cannot be larger than the bottle");
  require(final > 0, "the oxygen ran out, so the BOD is unknown; dilute the sample further");
  const double used = initial - final - seed;
  require(used >= 0, "the oxygen fell by less than nothing, once the seed's share is taken off");
  const double demand = used * bottle / sample;
  return std::tuple(
      demand, decay.transform([&](double rate) { return -demand / std::expm1(-rate * days); }),
      initial - final >= 2 && final >= 1);
}

const Declare bod_tool(
    bod_from_dilution,
    {.name = "bod_from_dilution",
     .discipline = "chemistry",
     .description = "The biochemical oxygen demand (BOD5) of wastewater from a dilution test, and "
                    "with a first-order "
                    "rate the ultimate BOD. A bottle is valid if it used at least 2 mg/L of oxygen "
                    "and kept 1 mg/L.",
     .inputs = {{"initial_oxygen", "dissolved_oxygen", "mg/L", "In the diluted sample."},
                {"final_oxygen", "residual_oxygen", "mg/L"},
                {"sample_volume", "bod_sample_volume", "mL"},
                {"bottle_volume", "solution_volume", "mL", "", R"({"default": 300})"},
                {"seed_correction", "seed_oxygen_uptake", "mg/L",
                 "The oxygen that seed or dilution water used in this bottle: (B1 − B2) f.",
                 R"({"default": 0})"},
                {"incubation", "treatment_time", "d", "",
                 R"({"default": 5, "exclusiveMinimum": 0})"},
                {"decay_rate", "pollutant_decay_rate", "1/d", "To base e."}},
     .outputs = {{"bod", "oxygen_demand", "mg/L"},
                 {"ultimate_bod", "ultimate_oxygen_demand", "mg/L"},
                 {"valid", "flag"}},
     .example =
         R"({"initial_oxygen": 8.6, "final_oxygen": 3.9, "sample_volume": 10, "decay_rate": 0.23})"});

auto removal_efficiency(Given influent, Given effluent, const std::optional<Vector>& stages,
                        Given flow) {
  require_given(2, "influent, effluent and efficiencies", influent, effluent, stages);
  require(!stages || stages->maxCoeff() <= 1, "an efficiency is a fraction, at most 1");
  const double passing = stages ? (1 - stages->array()).prod() : *effluent / *influent;
  const double entering = influent ? *influent : *effluent / passing;
  return std::tuple(1 - passing, passing > 0 ? Given(-std::log10(passing)) : Given(), entering,
                    entering * passing, flow.transform([&](double rate) {
                      return rate * entering * (1 - passing) / 1000;
                    }));
}

const Declare removal_tool(
    removal_efficiency,
    {.name = "removal_efficiency",
     .discipline = "chemistry",
     .description =
         "The removal efficiency and log removal of a pollutant by treatment stages in series at "
         "constant flow. Give two of influent, effluent and efficiencies.",
     .inputs = {{"influent", "pollutant_concentration", "mg/L"},
                {"effluent", "effluent_concentration", "mg/L"},
                {"efficiencies", "removal_efficiency[]", "", "Of each stage, as fractions."},
                {"flow", "wastewater_flow", "m^3/d"}},
     .outputs = {{"efficiency", "removal_efficiency"},
                 {"log_removal", "log_removal"},
                 {"influent", "pollutant_concentration", "mg/L"},
                 {"effluent", "effluent_concentration", "mg/L"},
                 {"load_removed", "pollutant_load", "kg/d"}},
     .example = R"({"influent": 220, "efficiencies": [0.35, 0.85], "flow": 12000})"});

auto stream_mass_balance(const Vector& flows, const Vector& concentrations, Given decay,
                         Given days) {
  require(flows.size() == concentrations.size(), "give one concentration for each flow");
  require(flows.sum() > 0, "nothing flows");
  require(!decay == !days, "give both decay_rate and travel_time, or neither");
  const double load = flows.dot(concentrations);
  const double mixed = load / flows.sum();
  return std::tuple(mixed, flows.sum(), load / 1000,
                    decay ? Given(mixed * std::exp(-*decay * *days)) : Given());
}

const Declare stream_tool(
    stream_mass_balance,
    {.name = "stream_mass_balance",
     .discipline = "chemistry",
     .description =
         "The steady concentration and load after streams, such as a river and a discharge, mix "
         "completely, and downstream after first-order decay in plug flow.",
     .inputs = {{"flows", "wastewater_flow[]", "m^3/d"},
                {"concentrations", "pollutant_concentration[]", "mg/L"},
                {"decay_rate", "pollutant_decay_rate", "1/d", "To base e."},
                {"travel_time", "treatment_time", "d"}},
     .outputs = {{"concentration", "pollutant_concentration", "mg/L"},
                 {"flow", "wastewater_flow", "m^3/d"},
                 {"load", "pollutant_load", "kg/d"},
                 {"downstream_concentration", "pollutant_concentration", "mg/L"}},
     .example = R"({"flows": [86400, 12000], "concentrations": [2, 45]})"});

auto oxygen_sag(double demand, double oxygen, double saturation, double decay, double reaeration,
                Given days) {
  require(oxygen <= saturation, "the initial oxygen cannot exceed saturation");
  const double initial = saturation - oxygen;
  const double gap = reaeration - decay;
  const auto deficit = [&](double time) {
    const double lag = gap == 0 ? time : -std::expm1(-std::abs(gap) * time) / std::abs(gap);
    return decay * demand * lag * std::exp(-std::min(decay, reaeration) * time) +
           initial * std::exp(-reaeration * time);
  };
  double critical = 0;
  if (decay * demand > reaeration * initial) {
    critical =
        gap == 0 ? (1 - initial / demand) / decay
                 : (std::log1p(gap / decay) + std::log1p(-initial * gap / (decay * demand))) / gap;
  }
  require(deficit(critical) <= saturation, "the river runs out of oxygen, where the model fails");
  return std::tuple(critical, saturation - deficit(critical),
                    days.transform([&](double time) { return saturation - deficit(time); }));
}

const Declare sag_tool(
    oxygen_sag,
    {.name = "oxygen_sag",
     .discipline = "chemistry",
     .description = "The Streeter-Phelps sag of dissolved oxygen in a river below a discharge: the "
                    "critical travel "
                    "time and the lowest oxygen, for steady plug flow. Rates are to base e.",
     .inputs = {{"ultimate_bod", "ultimate_oxygen_demand", "mg/L", "After mixing."},
                {"initial_oxygen", "dissolved_oxygen", "mg/L", "After mixing."},
                {"saturation_oxygen", "saturation_oxygen", "mg/L"},
                {"decay_rate", "pollutant_decay_rate", "1/d"},
                {"reaeration_rate", "reaeration_rate", "1/d"},
                {"travel_time", "treatment_time", "d"}},
     .outputs = {{"critical_time", "treatment_time", "d"},
                 {"lowest_oxygen", "dissolved_oxygen", "mg/L"},
                 {"oxygen", "dissolved_oxygen", "mg/L"}},
     .example = R"({"ultimate_bod": 15, "initial_oxygen": 7.5, "saturation_oxygen": 9.1,
         "decay_rate": 0.25, "reaeration_rate": 0.6})"});

auto mixture_heating_value(const Vector& shares, const Vector& values, double moisture,
                           double ash) {
  require(shares.size() == values.size(), "give one heating value for each component");
  require(shares.sum() > 0, "the shares add up to nothing");
  require(moisture + ash < 1, "moisture and ash leave nothing to burn");
  const double mean = shares.dot(values) / shares.sum();
  return std::tuple(mean, mean / (1 - moisture), mean / (1 - moisture - ash));
}

const Declare heating_value_tool(
    mixture_heating_value,
    {.name = "mixture_heating_value",
     .discipline = "chemistry",
     .description = "The heating value (energy content) of solid waste or a fuel blend: the "
                    "mass-weighted mean as "
                    "received, and that per mass of dry and of dry, ash-free matter. No latent "
                    "heat is taken off.",
     .inputs = {{"masses", "component_share[]", "",
                 "Or mass per cents, of every component, inert ones too."},
                {"heating_values", "heating_value[]", "MJ/kg", "As received."},
                {"moisture", "mass_fraction", "", "Of the mixture as received.",
                 R"({"default": 0})"},
                {"ash", "mass_fraction", "", "Likewise.", R"({"default": 0})"}},
     .outputs = {{"as_received", "heating_value", "MJ/kg"},
                 {"dry", "heating_value", "MJ/kg"},
                 {"dry_ash_free", "heating_value", "MJ/kg"}},
     .example =
         R"({"masses": [40, 35, 25], "heating_values": [4.6, 16.7, 0.1], "moisture": 0.2})"});

auto sewer_design_flow(double population, double use, double returned, Given peak_factor,
                       double infiltration) {
  const double average = population * use * returned / 1000;
  const double factor = peak_factor.value_or(1 + 14 / (4 + std::sqrt(population / 1000)));
  return std::tuple(average + infiltration, factor, average * factor + infiltration);
}

const Declare sewer_tool(
    sewer_design_flow,
    {.name = "sewer_design_flow",
     .discipline = "chemistry",
     .description =
         "The average and peak design flows of a sanitary sewer from its population. The peak "
         "factor is "
         "Harmon's, 1 + 14/(4 + √thousands), unless given, and does not apply to infiltration.",
     .inputs = {{"population", "served_population"},
                {"water_use", "water_use_per_person", "L/d", "For each person."},
                {"return_fraction", "sewage_return_fraction", "",
                 "The share that reaches the sewer.", R"({"default": 1, "maximum": 1})"},
                {"peak_factor", "peak_flow_factor", "", "", R"({"minimum": 1})"},
                {"infiltration", "wastewater_flow", "m^3/d", "With any other steady inflow.",
                 R"({"default": 0})"}},
     .outputs = {{"average_flow", "wastewater_flow", "m^3/d"},
                 {"peak_factor", "peak_flow_factor"},
                 {"peak_flow", "wastewater_flow", "m^3/d"}},
     .example = R"({"population": 25000, "water_use": 200, "return_fraction": 0.8})"});

auto horwitz_rsd(double fraction, Given observed) {
  const double predicted = std::exp2(1 - std::log10(fraction) / 2);
  return std::tuple(predicted, observed.transform([&](double rsd) { return rsd / predicted; }));
}

const Declare horwitz_tool(horwitz_rsd,
                           {.name = "horwitz_rsd",
                            .discipline = "chemistry",
                            .description = "The relative standard deviation between laboratories "
                                           "that the Horwitz curve, 2^(1 − log10(C)/2) "
                                           "per cent, predicts for an analysis, and the HorRat "
                                           "ratio of an observed one. Below 120 ppb "
                                           "laboratories usually do better, about 22%.",
                            .inputs = {{"mass_fraction", "analyte_fraction", "g/g",
                                        "1 ppm is 1e-6.", R"({"maximum": 1})"},
                                       {"observed_rsd", "relative_standard_deviation", "%"}},
                            .outputs = {{"predicted_rsd", "relative_standard_deviation", "%"},
                                        {"horrat", "horwitz_ratio"}},
                            .example = R"({"mass_fraction": 1e-6, "observed_rsd": 12})"});

}  // namespace
}  // namespace orrery::toolkits
