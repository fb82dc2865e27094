#include "toolkits/chemistry/reaction.hpp"
#include "toolkits/common/numerics.hpp"

namespace orrery::toolkits {
namespace {

using namespace constants;

// k t at which the share `left` of the reactant remains, for -dc/dt = k c^n.
double progress(double order, double initial, double left) {
  if (order == 1) return -std::log(left);
  return std::pow(initial, 1 - order) * std::expm1((1 - order) * std::log(left)) / (order - 1);
}

double remaining(double order, double initial, double progress) {
  if (order == 1) return initial * std::exp(-progress);
  const double growth = (order - 1) * progress * std::pow(initial, order - 1);
  return growth <= -1 ? 0 : initial * std::exp(std::log1p(growth) / (1 - order));
}

auto rate_law(double order, double initial, Given constant, Given half_life, Given time,
              Given concentration) {
  require(initial > 0 && concentration.value_or(0) <= initial,
          "the initial concentration must be positive, and no less than the later one");
  require(!(constant && half_life), "give rate_constant or half_life, not both");
  const double halving = progress(order, initial, 0.5);
  if (half_life) constant = halving / *half_life;
  require_given(2, "rate_constant (or half_life), time and concentration", constant, time,
                concentration);
  require(concentration != 0.0 || order < 1, "a reaction of this order never ends");
  if (!concentration) {
    concentration = remaining(order, initial, *constant * *time);
  } else if (const double done = progress(order, initial, *concentration / initial); time) {
    constant = done / *time;
  } else {
    time = done / *constant;
  }
  return std::tuple(*concentration, *time, *constant, halving / *constant,
                    *concentration > 0 ? *constant * std::pow(*concentration, order) : 0);
}

constexpr std::string_view rate_units = "In (L/mol)^(order−1)/s.";

const Declare rate_law_tool(
    rate_law,
    {.name = "rate_law",
     .discipline = "chemistry",
     .description =
         "The integrated rate law of −d[A]/dt = k[A]^n, of zeroth, first, second or any order. "
         "Give two of the rate constant (or first half-life), the time and the concentration then.",
     .inputs = {{"order", "reaction_order", "", "", R"({"maximum": 5})"},
                {"initial_concentration", "concentration", "mol/L"},
                {"rate_constant", "rate_coefficient", "", rate_units},
                {"half_life", "half_life", "s"},
                {"time", "duration", "s"},
                {"concentration", "concentration", "mol/L"}},
     .outputs = {{"concentration", "concentration", "mol/L"},
                 {"time", "duration", "s"},
                 {"rate_constant", "rate_coefficient"},
                 {"half_life", "half_life", "s"},
                 {"rate", "reaction_rate", "mol/(L*s)"}},
     .example =
         R"({"order": 2, "initial_concentration": 0.5, "rate_constant": 0.02, "time": 60})"});

// Fits ln y to a constant and the columns of `factors`.
Fit fit_logarithm(const Matrix& factors, const Vector& values) {
  require(factors.rows() == values.size(), "the lists must have one entry for each measurement");
  require(factors.rows() > factors.cols(), "it takes at least {} measurements", factors.cols() + 1);
  require(factors.allFinite() && values.minCoeff() > 0, "every measured value must be positive");
  Matrix design(factors.rows(), factors.cols() + 1);
  design << Vector::Ones(factors.rows()), factors;
  return linear_least_squares(design, values.array().log());
}

auto fit_reaction_orders(const Matrix& concentrations, const Vector& rates) {
  const auto fit = fit_logarithm(concentrations.array().log(), rates);
  const auto count = concentrations.cols();
  std::optional<Vector> errors;
  if (fit.covariance.size() > 0) errors = fit.covariance.diagonal().tail(count).cwiseSqrt();
  return std::tuple(Vector(fit.parameters.tail(count)), errors, fit.parameters.tail(count).sum(),
                    std::exp(fit.parameters[0]));
}

const Declare orders_tool(
    fit_reaction_orders,
    {.name = "fit_reaction_orders",
     .discipline = "chemistry",
     .stage = Stage::Analysis,
     .description =
         "The method of initial rates: fits rate = k [A]^a [B]^b … by least squares on logarithms. "
         "Orders are not rounded, and k is in (L/mol)^(order−1)/s.",
     .inputs = {{"concentrations", "concentration[][]", "mol/L",
                 "A row for each experiment, and a column for each reactant."},
                {"rates", "reaction_rate[]", "mol/(L*s)"}},
     .outputs = {{"orders", "reaction_order[]"},
                 {"order_errors", "reaction_order_error[]"},
                 {"overall_order", "reaction_order"},
                 {"rate_constant", "rate_coefficient"}},
     .example =
         R"({"concentrations": [[0.1, 0.1], [0.2, 0.1], [0.1, 0.2]], "rates": [0.002, 0.008, 0.004]})"});

auto fit_arrhenius(const Vector& temperatures, const Vector& constants) {
  const auto fit = fit_logarithm((-gas_constant_kj * temperatures).cwiseInverse(), constants);
  return std::tuple(fit.parameters[1],
                    fit.covariance.size() > 0 ? Given(std::sqrt(fit.covariance(1, 1))) : Given(),
                    std::exp(fit.parameters[0]));
}

const Declare fit_arrhenius_tool(
    fit_arrhenius,
    {.name = "fit_arrhenius",
     .discipline = "chemistry",
     .stage = Stage::Analysis,
     .description =
         "The activation energy, with its standard error, and the pre-exponential factor from rate "
         "constants at two or more temperatures: least squares on the Arrhenius plot of ln k "
         "against 1/T.",
     .inputs = {{"temperatures", "reaction_temperature[]", "K"},
                {"rate_constants", "rate_coefficient[]", "",
                 "In any one unit, which the prefactor gets."}},
     .outputs = {{"activation_energy", "activation_energy", "kJ/mol"},
                 {"activation_energy_error", "molar_energy", "kJ/mol"},
                 {"prefactor", "arrhenius_prefactor"}},
     .example =
         R"({"temperatures": [300, 320, 340], "rate_constants": [1.1e-4, 8.2e-4, 4.9e-3]})"});

auto arrhenius_rate(double temperature, Given energy, Given prefactor, Given constant,
                    Given other_temperature) {
  require_given(2, "activation_energy, prefactor and rate_constant", energy, prefactor, constant);
  const double thermal = gas_constant_kj * temperature;
  const double barrier = energy ? *energy : thermal * std::log(*prefactor / *constant);
  const double factor = prefactor ? *prefactor : *constant * std::exp(barrier / thermal);
  const auto at = [&](double kelvin) {
    return factor * std::exp(-barrier / (gas_constant_kj * kelvin));
  };
  return std::tuple(at(temperature), barrier, factor, other_temperature.transform(at));
}

const Declare arrhenius_tool(
    arrhenius_rate,
    {.name = "arrhenius_rate",
     .discipline = "chemistry",
     .description =
         "The Arrhenius equation k = A exp(−Ea/RT): give two of Ea, A and k, with A and k in the "
         "same unit. Also k at another temperature.",
     .inputs = {{"temperature", "reaction_temperature", "K"},
                {"activation_energy", "activation_energy", "kJ/mol"},
                {"prefactor", "arrhenius_prefactor"},
                {"rate_constant", "rate_coefficient"},
                {"other_temperature", "reaction_temperature", "K"}},
     .outputs = {{"rate_constant", "rate_coefficient"},
                 {"activation_energy", "activation_energy", "kJ/mol"},
                 {"prefactor", "arrhenius_prefactor"},
                 {"other_rate_constant", "rate_coefficient"}},
     .example = R"({"temperature": 310, "activation_energy": 80, "prefactor": 1e10})"});

auto eyring_rate(double temperature, Given constant, Given gibbs, Given enthalpy, Given entropy) {
  const double thermal = gas_constant_kj * temperature;
  const double attempts = boltzmann * temperature / planck;
  require(!(constant && gibbs) && (constant || gibbs) != (enthalpy && entropy),
          "give rate_constant or gibbs_energy, with at most one of enthalpy and entropy, or else "
          "those two");
  const double barrier = constant ? thermal * std::log(attempts / *constant)
                         : gibbs  ? *gibbs
                                  : *enthalpy - temperature * *entropy / 1000;
  if (enthalpy && !entropy) entropy = (*enthalpy - barrier) / temperature * 1000;
  if (entropy && !enthalpy) enthalpy = barrier + temperature * *entropy / 1000;
  return std::tuple(attempts * std::exp(-barrier / thermal), barrier, enthalpy, entropy,
                    enthalpy.transform([&](double value) { return value + thermal; }));
}

const Declare eyring_tool(
    eyring_rate,
    {.name = "eyring_rate",
     .discipline = "chemistry",
     .description =
         "The Eyring equation of transition-state theory, k = (k_B T/h) exp(−ΔG‡/RT), for a "
         "standard "
         "state of 1 mol/L and a transmission coefficient of 1. Relates k to the activation Gibbs "
         "energy, enthalpy and entropy; Ea = ΔH‡ + RT holds in solution and for unimolecular "
         "gases.",
     .inputs = {{"temperature", "reaction_temperature", "K"},
                {"rate_constant", "rate_coefficient", "", rate_units},
                {"gibbs_energy", "activation_gibbs_energy", "kJ/mol"},
                {"enthalpy", "activation_enthalpy", "kJ/mol"},
                {"entropy", "activation_entropy", "J/(mol*K)"}},
     .outputs = {{"rate_constant", "rate_coefficient"},
                 {"gibbs_energy", "activation_gibbs_energy", "kJ/mol"},
                 {"enthalpy", "activation_enthalpy", "kJ/mol"},
                 {"entropy", "activation_entropy", "J/(mol*K)"},
                 {"activation_energy", "activation_energy", "kJ/mol"}},
     .example = R"({"temperature": 298.15, "enthalpy": 75, "entropy": -40})"});

struct Step {
  std::string equation;
  Positive<""> rate_constant;
  std::optional<Positive<"">> reverse_rate_constant;
};

auto reaction_network(const std::vector<Step>& steps, const BySpecies& initial,
                      const Vector& times) {
  std::vector<Reaction> reactions;
  reactions.reserve(steps.size());
  for (const auto& step : steps) {
    const auto has = [&](const char* arrow) { return step.equation.contains(arrow); };
    require(step.reverse_rate_constant || std::ranges::none_of(std::array{"<", "⇌", "⇄", "↔"}, has),
            "\"{}\" goes both ways: give its reverse_rate_constant, or write ->",
            clip(step.equation, 80));
    reactions.push_back(parse_reaction(step.equation));
  }
  const ReactionSystem system(reactions);
  std::vector<std::vector<std::pair<Eigen::Index, double>>> terms;
  for (const auto& reaction : reactions) {
    auto& indexed = terms.emplace_back();
    for (const auto& [name, number] : reaction.terms) {
      require(number == std::round(number) && std::abs(number) <= 10,
              "an elementary step has whole coefficients, of at most 10");
      indexed.emplace_back(system.index_of(name), number);
    }
  }
  const auto derivative = [&](double, const Vector& state) {
    Vector change = Vector::Zero(state.size());
    for (std::size_t step = 0; step < steps.size(); ++step) {
      double forward = steps[step].rate_constant;
      double reverse = steps[step].reverse_rate_constant.value_or(Positive<"">());
      for (const auto& [index, number] : terms[step]) {
        for (int power = 0; power < std::abs(number); ++power)
          (number < 0 ? forward : reverse) *= state[index];
      }
      for (const auto& [index, number] : terms[step]) change[index] += number * (forward - reverse);
    }
    return change;
  };
  require(std::ranges::is_sorted(times), "the times must rise");
  Vector from_zero(times.size() + 1);
  from_zero << 0, times;
  Matrix states = solve_ode(derivative, system.ordered(initial), from_zero);
  require(states.minCoeff() >= -1e-6 * states.maxCoeff(),
          "the rates are too far apart to follow so long; shorten the times");
  states = states.cwiseMax(0);
  std::map<std::string, Vector> curves;
  for (const auto& name : system.species)
    curves[name] = states.col(system.index_of(name)).tail(times.size());
  return std::tuple(system.named(states.row(times.size())), curves);
}

const Declare network_tool(
    reaction_network,
    {.name = "reaction_network",
     .discipline = "chemistry",
     .description =
         "Concentrations against time for a reaction mechanism of elementary steps with "
         "mass-action "
         "kinetics: consecutive, parallel, reversible or autocatalytic, stiff or not, of up to 100 "
         "species. The step 2 A -> B has the rate k[A]², and uses A twice as fast.",
     .inputs = {{"steps", "elementary_step[]", "",
                 "Each has an equation, a rate_constant and, if it is reversible, a "
                 "reverse_rate_constant, in (L/mol)^(order−1)/s."},
                {"initial", "concentration[]", "mol/L", "By species at time 0; others start at 0."},
                {"times", "reaction_time[]", "s", "", R"({"maxItems": 10000})"}},
     .outputs = {{"final", "concentration[]", "mol/L"},
                 {"concentrations", "concentration[][]", "mol/L"}},
     .example = R"({"steps": [{"equation": "A -> B", "rate_constant": 0.1},
         {"equation": "B -> C", "rate_constant": 0.05}], "initial": {"A": 1}, "times": [5, 10, 30]})"});

}  // namespace
}  // namespace orrery::toolkits
