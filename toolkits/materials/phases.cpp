#include "toolkits/common/constants.hpp"
#include "toolkits/common/formula.hpp"
#include "toolkits/common/numerics.hpp"

namespace orrery::toolkits {
namespace {

using namespace constants;

// The share of the phase at `first`.
double lever(double overall, double first, double second) {
  require(std::max({overall, first, second}) <= 100, "a composition cannot be over 100%");
  require(first != second, "the two phases have the same composition");
  const double share = (second - overall) / (second - first);
  require(share >= 0 && share <= 1,
          "{:g}% is not between {:g}% and {:g}%, so these two phases do not coexist there", overall,
          first, second);
  return share;
}

std::tuple<double, double> lever_rule(double overall, double first, double second) {
  const double share = lever(overall, first, second);
  return {share, 1 - share};
}

const Declare lever_tool(
    lever_rule,
    {.name = "lever_rule",
     .discipline = "materials",
     .description =
         "The fractions of two phases in equilibrium, from the ends of a tie line of a binary "
         "phase diagram. They are by mass for weight percent, and by moles for atomic percent.",
     .inputs = {{"overall", "alloy_content", "%"},
                {"first_phase", "lean_phase_content", "%"},
                {"second_phase", "rich_phase_content", "%"}},
     .outputs = {{"first_fraction", "phase_fraction"}, {"second_fraction", "phase_fraction"}},
     .example = R"({"overall": 35, "first_phase": 31.5, "second_phase": 42.5})"});

Vector ternary_lever(const Vector& overall, const Matrix& phases) {
  require(phases.cols() == overall.size() && phases.rows() <= phases.cols() && overall.size() <= 20,
          "give each phase the same components as the whole, at most 20, and no more phases than "
          "components");
  const double total = overall.sum();
  require(overall.minCoeff() >= 0 && phases.minCoeff() >= 0 &&
              (std::abs(total - 100) <= 1 || std::abs(total - 1) <= 0.01) &&
              ((phases.rowwise().sum().array() - total).abs() <= 0.01 * total).all(),
          "every composition must list all components, adding up to 100 or to 1");
  const Vector shares = linear_least_squares(phases.transpose(), overall).parameters;
  require((phases.transpose() * shares - overall).cwiseAbs().maxCoeff() <= 0.01 * total &&
              shares.minCoeff() > -1e-9,
          "the overall composition is not on the tie line, or inside the tie triangle, of these "
          "phases");
  return shares.cwiseMax(0) / shares.sum();
}

const Declare ternary_tool(
    ternary_lever,
    {.name = "ternary_lever_rule",
     .discipline = "materials",
     .description = "The fractions of the phases of a ternary or higher alloy or mixture, by mass "
                    "balance over a tie triangle or tie line (the centre-of-gravity rule).",
     .inputs = {{"overall", "ternary_composition", "", "The percentage of every component."},
                {"phases", "tie_triangle", "", "A row like it for each phase."}},
     .outputs = {{"fractions", "phase_fraction[]"}},
     .example =
         R"({"overall": [40, 30, 30], "phases": [[85, 10, 5], [10, 70, 20], [15, 10, 75]]})"});

std::tuple<int, int> phase_rule(int components, int phases, int reactions, int fixed) {
  const int most = components - reactions + 2 - fixed;
  require(reactions < components, "there must be fewer constraints than components");
  require(phases <= most, "at most {} phases can coexist here", most);
  return {most - phases, most};
}

const Declare phase_rule_tool(
    phase_rule,
    {.name = "gibbs_phase_rule",
     .discipline = "materials",
     .description = "The degrees of freedom (variance) at equilibrium by the Gibbs phase rule, "
                    "F = C − R − P + 2 − fixed, and the most phases that can coexist.",
     .inputs = {{"components", "component_count", "", "", R"({"minimum": 1, "maximum": 1000})"},
                {"phases", "phase_count", "", "", R"({"minimum": 1})"},
                {"constraints", "count", "",
                 "R: independent reactions and stoichiometric conditions.",
                 R"({"default": 0, "maximum": 1000})"},
                {"fixed", "count", "",
                 "How many of temperature and pressure are held: 1 for the usual alloy diagram.",
                 R"({"default": 0, "maximum": 2})"}},
     .outputs = {{"degrees_of_freedom", "count"}, {"most_phases", "count"}},
     .example = R"({"components": 2, "phases": 3, "fixed": 1})"});

std::tuple<std::string, double, double, double, double> eutectic(double overall, double alpha,
                                                                 double point, double beta) {
  require((point - alpha) * (beta - point) > 0, "the eutectic must lie between alpha and beta");
  const double total_alpha = lever(overall, alpha, beta);
  const bool alpha_first = (overall - point) * (alpha - point) > 0;
  const double primary = lever(overall, alpha_first ? alpha : beta, point);
  return {overall == point ? "none"
          : alpha_first    ? "alpha"
                           : "beta",
          primary, 1 - primary, total_alpha, 1 - total_alpha};
}

const Declare eutectic_tool(
    eutectic,
    {.name = "eutectic_fractions",
     .discipline = "materials",
     .description =
         "The microstructure of a binary alloy just below a eutectic or eutectoid, after slow "
         "cooling: the fractions of primary (proeutectic) phase, of eutectic (such as pearlite "
         "in steel), and of each phase in all.",
     .inputs = {{"overall", "alloy_content", "%"},
                {"alpha", "lean_phase_content", "%",
                 "Its composition at the eutectic temperature."},
                {"eutectic", "eutectic_content", "%"},
                {"beta", "rich_phase_content", "%"}},
     .outputs = {{"primary_phase", "text"},
                 {"primary_fraction", "phase_fraction"},
                 {"eutectic_fraction", "phase_fraction"},
                 {"alpha_fraction", "phase_fraction"},
                 {"beta_fraction", "phase_fraction"}},
     .example = R"({"overall": 40, "alpha": 18.3, "eutectic": 61.9, "beta": 97.8})"});

enum class Basis { Weight, Atomic };
constexpr auto names(Basis) { return std::array{"weight", "atomic"}; }

std::tuple<Composition, Composition, double> convert_composition(const Composition& amounts,
                                                                 Basis basis) {
  Composition masses;
  Composition moles;
  double mass = 0;
  double amount = 0;
  for (const auto& [formula, given] : amounts) {
    require(given >= 0, "the amount of {} is negative", formula);
    const double molar_mass = formula_mass(parse_formula(formula));
    amount += moles[formula] = basis == Basis::Atomic ? given : given / molar_mass;
    mass += masses[formula] = moles[formula] * molar_mass;
  }
  require(amounts.size() > 1 && mass > 0,
          "give the amounts of two or more components, with the balance");
  for (auto& entry : masses) entry.second *= 100 / mass;
  for (auto& entry : moles) entry.second *= 100 / amount;
  return {masses, moles, mass / amount};
}

const Declare composition_tool(
    convert_composition,
    {.name = "convert_alloy_composition",
     .discipline = "materials",
     .description =
         "Converts an alloy, glass or ceramic between weight percent and atomic (mole) percent.",
     .inputs = {{"amounts", "alloy", "",
                 "Of every element or compound, the balance too; scaled to 100."},
                {"basis", "choice", "", "Of the amounts given."}},
     .outputs = {{"weight_percent", "alloy_content[]", "%"},
                 {"atomic_percent", "alloy_content[]", "%"},
                 {"mean_molar_mass", "molar_mass", "g/mol"}},
     .example = R"({"amounts": {"Al": 96, "Cu": 4}, "basis": "weight"})"});

std::tuple<double, double, double, double> nucleation(double surface, Given driving, Given latent,
                                                      Given melting, Given undercooling,
                                                      double contact_angle) {
  require(driving ? !latent && !melting && !undercooling : latent && melting && undercooling,
          "give either driving_force, or latent_heat, melting_point and undercooling");
  if (!driving) {
    require(*undercooling > 0 && *undercooling < *melting,
            "the undercooling must be between 0 and the melting point");
    driving = *latent * *undercooling / *melting;
  }
  const double cosine = std::cos(contact_angle * pi / 180);
  const double shape = (2 + cosine) * std::pow(1 - cosine, 2) / 4;
  const double radius = 2 * surface / *driving;
  return {radius * 1e9, shape * 4 * pi / 3 * surface * radius * radius, shape, *driving};
}

const Declare nucleation_tool(
    nucleation,
    {.name = "nucleation_barrier",
     .discipline = "materials",
     .description =
         "The critical radius and free energy barrier of classical nucleation: of a sphere "
         "(homogeneous), or of a cap on a flat substrate (heterogeneous). On solidification "
         "the driving force is ΔH ΔT/Tm.",
     .inputs = {{"interface_energy", "interface_energy", "J/m^2"},
                {"driving_force", "transformation_energy_density", "J/m^3",
                 "The size of ΔGv, less any strain energy."},
                {"latent_heat", "transformation_energy_density", "J/m^3"},
                {"melting_point", "temperature", "K"},
                {"undercooling", "temperature_difference", "K"},
                {"contact_angle", "angle", "deg", "180 is homogeneous.",
                 R"({"default": 180, "minimum": 0, "maximum": 180})"}},
     .outputs = {{"critical_radius", "length", "nm"},
                 {"barrier", "energy", "J"},
                 {"shape_factor", "fraction"},
                 {"driving_force", "transformation_energy_density", "J/m^3"}},
     .example =
         R"({"interface_energy": 0.132, "latent_heat": 1.16e9, "melting_point": 1337, "undercooling": 230})"});

std::tuple<double, double, double, Given, Given> avrami(const Vector& times,
                                                        const Vector& fractions, Given exponent,
                                                        Given at_time, Given to_fraction) {
  require(times.size() == fractions.size(), "give one fraction for each time");
  require(fractions.minCoeff() > 0 && fractions.maxCoeff() < 1 && to_fraction.value_or(0) < 1,
          "fractions must lie strictly between 0 and 1");
  require(exponent || times.maxCoeff() > times.minCoeff(),
          "give two different times, or the exponent");
  const auto stretched = [](double fraction) { return std::log(-std::log1p(-fraction)); };
  Matrix design = Matrix::Ones(times.size(), 2);
  design.col(1) = times.array().log();
  const Vector observed = fractions.unaryExpr(stretched);
  const double n = exponent ? *exponent : linear_least_squares(design, observed).parameters[1];
  require(n > 0, "the fraction does not grow with time");
  const double log_k = (observed - n * design.col(1)).mean();
  const auto time_to = [&](double fraction) { return std::exp((stretched(fraction) - log_k) / n); };
  return {n, std::exp(log_k), time_to(0.5),
          at_time ? -std::expm1(-std::exp(log_k + n * std::log(*at_time))) : Given(),
          to_fraction ? time_to(*to_fraction) : Given()};
}

const Declare avrami_tool(
    avrami, {.name = "avrami_kinetics",
             .discipline = "materials",
             .stage = Stage::Analysis,
             .description =
                 "Fits the Avrami (JMAK) equation y = 1 − exp(−k tⁿ), with t in seconds, to an "
                 "isothermal phase transformation or recrystallisation, on its double-logarithmic "
                 "line, and predicts a fraction or a time.",
             .inputs = {{"times", "transformation_times", "s"},
                        {"fractions", "transformed_fractions"},
                        {"exponent", "avrami_exponent", "", "n, if known."},
                        {"at_time", "duration", "s"},
                        {"to_fraction", "phase_fraction"}},
             .outputs = {{"exponent", "avrami_exponent"},
                         {"k", "number"},
                         {"half_time", "duration", "s"},
                         {"fraction_at_time", "phase_fraction"},
                         {"time_to_fraction", "duration", "s"}},
             .example = R"({"times": [280, 425], "fractions": [0.2, 0.6], "to_fraction": 0.95})"});

}  // namespace
}  // namespace orrery::toolkits
