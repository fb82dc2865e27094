#include "toolkits/common/constants.hpp"
#include "toolkits/common/numerics.hpp"

namespace orrery::toolkits {
namespace {

using std::numbers::ln2;

std::tuple<double, double, double, double, Given> growth(Given initial, Given final, Given time,
                                                         Given rate, Given doubling,
                                                         Given capacity) {
  require(!rate || !doubling, "give rate or doubling_time, not both");
  if (doubling) rate = ln2 / *doubling;
  require_given(3, "initial, final, time and rate (or doubling_time)", initial, final, time, rate);
  // N/(1 − N/K) grows exponentially.
  const double crowding = capacity ? 1 / *capacity : 0;
  const auto after = [&](double size, double exponent) {
    const double inverse = crowding + (1 / size - crowding) * std::exp(-exponent);
    require(inverse > 0 || std::isnan(inverse), "no finite population fits these values");
    return 1 / inverse;
  };
  if (!final) final = after(*initial, *rate * *time);
  if (!initial) initial = after(*final, -*rate * *time);
  if (!time || !rate) {
    const double exponent = std::log((1 / *initial - crowding) / (1 / *final - crowding));
    require(std::isfinite(exponent), "a population never reaches or crosses its capacity");
    if (!rate) rate = exponent / *time;
    if (!time) time = exponent / *rate;
    require(*time > 0, "at this rate the population never gets there");
  }
  return {*initial, *final, *time, *rate, *rate > 0 ? ln2 / *rate : Given()};
}

const Declare growth_tool(
    growth,
    {.name = "population_growth",
     .discipline = "life",
     .description =
         "Exponential growth of cells, bacteria or a population, or logistic growth if a carrying "
         "capacity is given. Give three of initial, final, time and the rate or doubling time.",
     .inputs = {{"initial", "inoculum"},
                {"final", "population"},
                {"time", "culture_time", "h"},
                {"rate", "growth_rate", "1/h", "r of dN/dt = rN(1 − N/K)."},
                {"doubling_time", "doubling_time", "h"},
                {"capacity", "carrying_capacity"}},
     .outputs = {{"initial", "inoculum"},
                 {"final", "population"},
                 {"time", "culture_time", "h"},
                 {"rate", "growth_rate", "1/h"},
                 {"doubling_time", "doubling_time", "h"}},
     .example = R"({"initial": 1000, "time": 6, "doubling_time": 0.5, "capacity": 1e9})"});

std::tuple<double, double, double> fold_change(const Vector& target, const Vector& reference,
                                               const Vector& target_control,
                                               const Vector& reference_control,
                                               double target_efficiency,
                                               double reference_efficiency) {
  const double target_shift = target.mean() - target_control.mean();
  const double reference_shift = reference.mean() - reference_control.mean();
  const double doublings = reference_shift * std::log2(1 + reference_efficiency) -
                           target_shift * std::log2(1 + target_efficiency);
  return {std::exp2(doublings), doublings, target_shift - reference_shift};
}

constexpr std::string_view efficiency_rules = R"({"default": 1, "minimum": 0.3, "maximum": 1.3})";

const Declare fold_tool(
    fold_change,
    {.name = "qpcr_fold_change",
     .discipline = "life",
     .stage = Stage::Analysis,
     .description =
         "Relative gene expression in a sample against a control from qPCR Ct values: 2^−ΔΔCt, or "
         "Pfaffl's ratio with efficiencies. Replicates are averaged.",
     .inputs = {{"target_sample", "threshold_cycle[]"},
                {"reference_sample", "threshold_cycle[]", "", "The housekeeping gene."},
                {"target_control", "threshold_cycle[]"},
                {"reference_control", "threshold_cycle[]"},
                {"target_efficiency", "pcr_efficiency", "", "1 is doubling.", efficiency_rules},
                {"reference_efficiency", "pcr_efficiency", "", "", efficiency_rules}},
     .outputs = {{"fold_change", "number"},
                 {"log2_fold_change", "number"},
                 {"delta_delta_ct", "number"}},
     .example =
         R"({"target_sample": [22.1, 22.3], "reference_sample": [17.0], "target_control": [25.2], "reference_control": [17.1]})"});

std::tuple<double, double, double, double, Given> standard_curve(const Vector& copies,
                                                                 const Vector& cycles,
                                                                 Given unknown) {
  require(copies.size() == cycles.size() && copies.minCoeff() > 0 &&
              copies.maxCoeff() > copies.minCoeff(),
          "give a Ct for each of two or more different, positive quantities");
  Matrix design = Matrix::Ones(copies.size(), 2);
  design.col(1) = copies.array().log10();
  const Fit fit = linear_least_squares(design, cycles);
  const double intercept = fit.parameters[0];
  const double slope = fit.parameters[1];
  require(slope < -0.1,
          "Ct must fall as the quantity rises; give quantities, not dilution factors");
  return {std::pow(10, -1 / slope) - 1, slope, intercept,
          1 - fit.residual_sum_of_squares / (cycles.array() - cycles.mean()).square().sum(),
          unknown ? std::pow(10, (*unknown - intercept) / slope) : Given()};
}

const Declare curve_tool(
    standard_curve,
    {.name = "qpcr_standard_curve",
     .discipline = "life",
     .stage = Stage::Analysis,
     .description =
         "Fits Ct against log₁₀ of quantity for a qPCR dilution series: the amplification "
         "efficiency (1 is doubling), slope, R², and an unknown's copy number.",
     .inputs = {{"quantities", "dilution_series"},
                {"ct", "standard_cycles"},
                {"unknown_ct", "threshold_cycle"}},
     .outputs = {{"efficiency", "pcr_efficiency"},
                 {"slope", "number"},
                 {"intercept", "number"},
                 {"r_squared", "number"},
                 {"unknown_quantity", "number"}},
     .example =
         R"({"quantities": [1e6, 1e5, 1e4, 1e3], "ct": [16.1, 19.5, 22.8, 26.3], "unknown_ct": 21})"});

struct Ion {
  int charge;
  Positive<"mM"> inside, outside;
  std::optional<In<"">> permeability;
};

std::tuple<std::vector<double>, Given> membrane(const std::vector<Ion>& ions, double temperature) {
  require(temperature >= 250 && temperature <= 400,
          "{:g} K is not a cell's temperature; give kelvins or a unit", temperature);
  const double thermal = 1e3 * constants::gas_constant * temperature / constants::faraday;
  std::vector<double> nernst;
  double permeability = 0;
  for (const auto& ion : ions) {
    require(ion.charge != 0 && ion.charge >= -4 && ion.charge <= 4,
            "an ion's charge is from -4 to 4, and not 0");
    require(ion.permeability.has_value() == ions[0].permeability.has_value() &&
                ion.permeability.value_or({}) >= 0,
            "give every ion a permeability of 0 or more, or none");
    permeability += ion.permeability.value_or({});
    nernst.push_back(thermal / ion.charge * std::log(ion.outside / ion.inside));
  }
  if (!ions[0].permeability) return {nernst, {}};
  require(permeability > 0, "some ion must be permeant");
  const auto current = [&](double millivolts) {
    double sum = 0;
    for (const auto& ion : ions) {
      const double drive = ion.charge * millivolts / thermal;
      const auto bernoulli = [](double x) { return x == 0 ? 1 : x / std::expm1(x); };
      sum += ion.permeability.value_or({}) * ion.charge *
             (ion.inside * bernoulli(-drive) - ion.outside * bernoulli(drive));
    }
    return sum;
  };
  const auto resting = root_between(current, -1000, 1000);
  require(resting.has_value(), "the currents balance at no potential within 1 V");
  return {nernst, resting};
}

const Declare membrane_tool(
    membrane,
    {.name = "membrane_potential",
     .discipline = "life",
     .description =
         "Each ion's Nernst (equilibrium) potential across a cell membrane, inside less outside, "
         "and with relative permeabilities the resting potential by the Goldman-Hodgkin-Katz "
         "equation, for ions of any charge.",
     .inputs = {{"ions", "membrane_ions", "", "", R"({"minItems": 1, "maxItems": 100})"},
                {"temperature", "body_temperature", "K", "", R"({"default": 310.15})"}},
     .outputs = {{"nernst_potentials", "voltage[]", "mV"}, {"resting_potential", "voltage", "mV"}},
     .example = R"({"ions": [{"charge": 1, "inside": 140, "outside": 5, "permeability": 1},
                            {"charge": 1, "inside": 12, "outside": 145, "permeability": 0.04}]})"});

}  // namespace
}  // namespace orrery::toolkits
