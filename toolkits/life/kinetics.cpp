#include "toolkits/common/numerics.hpp"

namespace orrery::toolkits {
namespace {

using Array = Eigen::ArrayXd;

enum class Inhibition { None, Competitive, Uncompetitive, Noncompetitive, Mixed, Substrate };
constexpr auto names(Inhibition) {
  return std::array{"none", "competitive", "uncompetitive", "noncompetitive", "mixed", "substrate"};
}

constexpr Eigen::Index max_points = 100'000;

void require_points(Eigen::Index given, Eigen::Index responses, Eigen::Index least) {
  require(given == responses, "the lists have {} and {} numbers", given, responses);
  require(given >= least && given <= max_points, "this fit needs {} to {} points", least,
          max_points);
}

// Positive constants are fitted as logarithms. Gives them and their standard errors, which are
// empty if no point is to spare.
std::pair<Vector, Vector> from_logarithms(const Fit& fit) {
  const Vector values = fit.parameters.array().exp();
  if (fit.covariance.size() == 0) return {values, {}};
  const Vector relative = fit.covariance.diagonal().cwiseSqrt();
  require((relative.array() < 10).all(),
          "the data do not fix the constants: they must span the bend of the curve, and suit the "
          "model");
  return {values, values.cwiseProduct(relative)};
}

// The concentration whose response is nearest to `level`.
double nearest_to(double level, const Array& concentrations, const Array& responses) {
  Eigen::Index best = 0;
  (concentrations > 0).select((responses - level).abs(), HUGE_VAL).minCoeff(&best);
  return concentrations[best];
}

using Constants =
    std::tuple<double, Given, double, Given, Given, Given, Given, Given, Given, double>;

Constants fit_enzyme(const Vector& substrate, const Vector& rates, Inhibition inhibition,
                     const std::optional<Vector>& inhibitor, Given enzyme) {
  const int count = inhibition == Inhibition::None ? 2 : inhibition == Inhibition::Mixed ? 4 : 3;
  require_points(substrate.size(), rates.size(), count);
  require(inhibitor.has_value() == (count > 2 && inhibition != Inhibition::Substrate),
          "give inhibitor with, and only with, its kind of inhibition");
  const Array s = substrate;
  const Array i = inhibitor.value_or(substrate);
  require_points(s.size(), i.size(), count);
  const double scale = rates.maxCoeff();
  require(scale > 0 && s.minCoeff() >= 0 && i.minCoeff() >= 0 && i.maxCoeff() > 0 &&
              s.maxCoeff() > s.minCoeff(),
          "concentrations must vary and not be negative, and some rate must be positive");
  const Array observed = rates / scale;
  const bool binds_free =
      count > 2 && inhibition != Inhibition::Uncompetitive && inhibition != Inhibition::Substrate;
  const bool binds_complex = count > 2 && inhibition != Inhibition::Competitive;
  const auto residuals = [&](const Vector& logarithms) -> Vector {
    const Array k = logarithms.array().exp();
    const double free = binds_free ? 1 / k[2] : 0;
    const double complex = binds_complex ? 1 / k[count - 1] : 0;
    return k[0] * s / (k[1] * (1 + free * i) + s * (1 + complex * i)) - observed;
  };
  Vector guess = Vector::Constant(count, std::log(i.mean()));
  guess[0] = 0;
  guess[1] = std::log(inhibition == Inhibition::None ? nearest_to(0.5, s, observed) : s.mean() / 4);
  const Fit fit = least_squares(residuals, guess);
  const auto [values, errors] = from_logarithms(fit);
  require(errors.size() > 0 || fit.residual_sum_of_squares < 1e-12,
          "no curve of this kind passes through these points");
  const auto part = [](const Vector& all, int index) {
    return index < all.size() ? all[index] : Given();
  };
  return {values[0] * scale,
          part(errors * scale, 0),
          values[1],
          part(errors, 1),
          part(values, 2),
          part(errors, 2),
          part(values, 3),
          part(errors, 3),
          enzyme ? values[0] * scale / *enzyme : Given(),
          scale * scale * fit.residual_sum_of_squares};
}

const Declare fit_enzyme_tool(
    fit_enzyme,
    {.name = "fit_enzyme_kinetics",
     .discipline = "life",
     .stage = Stage::Analysis,
     .description =
         "Fits Michaelis-Menten enzyme kinetics to initial rates by unweighted non-linear least "
         "squares, not a Lineweaver-Burk line: Vmax, Km, kcat and any inhibition constant Ki, with "
         "standard errors. In mixed inhibition, ki is for the free enzyme and ki_complex for ES. "
         "Rates in another unit may be given as bare numbers; Vmax is then in that unit.",
     .inputs = {{"substrate", "substrate_series", "uM"},
                {"rates", "rate_series", "uM/s"},
                {"inhibition", "choice", "", "", R"({"default": "none"})"},
                {"inhibitor", "ligand_concentration[]", "uM", "One for each rate."},
                {"enzyme", "enzyme_concentration", "uM"}},
     .outputs = {{"vmax", "maximum_rate", "uM/s"},
                 {"vmax_error", "enzyme_rate", "uM/s"},
                 {"km", "michaelis_constant", "uM"},
                 {"km_error", "concentration", "uM"},
                 {"ki", "binding_constant", "uM"},
                 {"ki_error", "concentration", "uM"},
                 {"ki_complex", "binding_constant", "uM"},
                 {"ki_complex_error", "concentration", "uM"},
                 {"kcat", "rate_constant", "1/s"},
                 {"residual_sum_of_squares", "number"}},
     .example =
         R"({"substrate": [5, 10, 20, 50, 100, 200], "rates": [1.7, 2.8, 4.5, 6.6, 8.1, 8.8], "enzyme": 0.01})"});

std::tuple<double, double, double, double> enzyme_rate(Given rate, Given vmax, Given km,
                                                       Given substrate, double inhibitor, Given ki,
                                                       Given ki_complex) {
  require_given(3, "rate, vmax, km and substrate", rate, vmax, km, substrate);
  require(inhibitor == 0 || ki || ki_complex, "an inhibitor needs ki, ki_complex or both");
  const double free = 1 + (ki ? inhibitor / *ki : 0);
  const double complex = 1 + (ki_complex ? inhibitor / *ki_complex : 0);
  if (km && substrate) {
    const double share = *substrate / (free * *km + complex * *substrate);
    return {rate ? *rate : *vmax * share, vmax ? *vmax : *rate / share, *km, *substrate};
  }
  require(*rate > 0 && *rate * complex < *vmax, "the rate must be between 0 and {:g}",
          *vmax / complex);
  const double ratio = (*vmax / *rate - complex) / free;  // Km/[S]
  return {*rate, *vmax, km ? *km : *substrate * ratio, substrate ? *substrate : *km / ratio};
}

const Declare enzyme_rate_tool(
    enzyme_rate,
    {.name = "michaelis_menten",
     .discipline = "life",
     .description =
         "The Michaelis-Menten equation with a reversible inhibitor, v = Vmax S/(Km (1 + I/Ki) + "
         "S (1 + I/Ki')). Give three of rate, vmax, km and substrate. Competitive inhibition has "
         "only ki, uncompetitive only ki_complex, and non-competitive both equal.",
     .inputs = {{"rate", "enzyme_rate", "uM/s"},
                {"vmax", "maximum_rate", "uM/s"},
                {"km", "michaelis_constant", "uM"},
                {"substrate", "ligand_concentration", "uM"},
                {"inhibitor", "ligand_concentration", "uM", "", R"({"default": 0})"},
                {"ki", "binding_constant", "uM"},
                {"ki_complex", "binding_constant", "uM"}},
     .outputs = {{"rate", "enzyme_rate", "uM/s"},
                 {"vmax", "maximum_rate", "uM/s"},
                 {"km", "michaelis_constant", "uM"},
                 {"substrate", "ligand_concentration", "uM"}},
     .example = R"({"vmax": 10, "km": 25, "substrate": 40, "inhibitor": 5, "ki": 2})"});

std::tuple<double, double, double, double, double, double> fit_hill(const Vector& doses,
                                                                    const Vector& responses,
                                                                    Given baseline, Given hill) {
  const int count = 2 + !baseline + !hill;
  require_points(doses.size(), responses.size(), count + 1);
  Eigen::Index lowest = 0;
  Eigen::Index highest = 0;
  const double least = doses.minCoeff(&lowest);
  require(least >= 0 && doses.maxCoeff(&highest) > least,
          "concentrations must vary and not be negative");
  // Responses are scaled to run from about 0 to about 1.
  const double zero = baseline.value_or(responses[lowest]);
  const double span = responses[highest] - zero;
  require(std::isnormal(span), "the response is the same at the lowest and highest concentrations");
  const Array observed = (responses.array() - zero) / span;
  const Array logarithms = doses.array().log();
  const auto start_of = [&](const Vector& p) { return baseline ? 0 : p[count - 1]; };
  const auto residuals = [&](const Vector& p) -> Vector {
    const double slope = hill ? *hill : std::exp(p[2]);
    const Array unbound = (slope * (p[0] - logarithms)).min(700).exp();
    return start_of(p) + (std::exp(p[1]) - start_of(p)) / (1 + unbound) - observed;
  };
  Vector guess = Vector::Zero(count);
  guess[0] = std::log(nearest_to(0.5, doses, observed));
  const Fit fit = least_squares(residuals, guess);
  const auto [values, errors] = from_logarithms(fit);
  return {values[0],
          errors[0],
          hill ? *hill : values[2],
          hill ? 0 : errors[2],
          zero + span * start_of(fit.parameters),
          zero + span * values[1]};
}

const Declare hill_tool(
    fit_hill,
    {.name = "fit_dose_response",
     .discipline = "life",
     .stage = Stage::Analysis,
     .description =
         "Fits the Hill equation (four-parameter logistic) to a rising or falling dose-response or "
         "saturation binding curve: the midpoint (EC50, IC50 or Kd) and Hill coefficient with "
         "standard errors, and both plateaus. For one-site binding, fix baseline = 0 and hill = 1.",
     .inputs = {{"concentrations", "substrate_series", "uM", "Not their logarithms."},
                {"responses", "response_series"},
                {"baseline", "number", "", "The response at zero, to hold it fixed."},
                {"hill", "hill_coefficient", "", "To hold it fixed."}},
     .outputs = {{"midpoint", "binding_constant", "uM"},
                 {"midpoint_error", "concentration", "uM"},
                 {"hill", "hill_coefficient"},
                 {"hill_error", "number"},
                 {"baseline", "number"},
                 {"plateau", "number"}},
     .example =
         R"({"concentrations": [0.1, 0.3, 1, 3, 10, 30, 100], "responses": [99, 95, 81, 52, 20, 8, 3]})"});

std::tuple<double, double, Given> binding(double kd, double ligand, Given receptor, double hill) {
  require(!receptor || hill == 1, "depletion by the receptor is only for hill = 1");
  double free = ligand;
  if (receptor) {
    // The root of the mass balance, in whichever form does not cancel.
    const double excess = ligand - *receptor - kd;
    const double root = std::hypot(excess, 2 * std::sqrt(kd * ligand));
    free = excess > 0 ? (excess + root) / 2 : 2 * kd * ligand / (root - excess);
  }
  const double occupied = 1 / (1 + std::pow(kd / free, hill));
  return {occupied, free, receptor ? occupied * *receptor : Given()};
}

const Declare binding_tool(
    binding,
    {.name = "ligand_binding",
     .discipline = "life",
     .description =
         "The fractional saturation of a receptor or protein with a ligand at equilibrium, by the "
         "Hill-Langmuir equation. With the receptor's concentration, it allows for depletion of "
         "the ligand (tight 1:1 binding).",
     .inputs = {{"kd", "binding_constant", "uM", "The free concentration at half saturation."},
                {"ligand", "ligand_concentration", "uM", "In all."},
                {"receptor", "enzyme_concentration", "uM", "In all."},
                {"hill", "hill_coefficient", "", "", R"({"default": 1})"}},
     .outputs = {{"fraction_bound", "fraction"},
                 {"free_ligand", "ligand_concentration", "uM"},
                 {"bound_ligand", "ligand_concentration", "uM"}},
     .example = R"({"kd": 0.5, "ligand": 2, "receptor": 1})"});

}  // namespace
}  // namespace orrery::toolkits
