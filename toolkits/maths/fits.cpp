#include <cmath>

#include "toolkits/common/functions.hpp"
#include "toolkits/maths/formulas.hpp"

namespace orrery::toolkits {
namespace {

Vector weights_of(const Vector& y, const std::optional<Vector>& sigma) {
  if (!sigma) return Vector::Ones(y.size());
  require(sigma->size() == y.size() && sigma->minCoeff() > 0, "give a positive sigma for each y");
  return sigma->cwiseInverse();
}

// With known errors, the covariance is not to be scaled by the scatter.
std::optional<Vector> errors_of(const Fit& fit, Eigen::Index points, bool errors_are_known) {
  if (fit.covariance.size() == 0) return std::nullopt;
  const double scatter = fit.residual_sum_of_squares / double(points - fit.parameters.size());
  if (errors_are_known && !(scatter > 0)) return std::nullopt;
  return (fit.covariance.diagonal() / (errors_are_known ? scatter : 1)).cwiseSqrt();
}

Given r_squared(const Fit& fit, const Vector& y, const Vector& weights) {
  if (y.minCoeff() == y.maxCoeff()) return std::nullopt;
  const double mean = y.dot(weights.cwiseAbs2()) / weights.squaredNorm();
  return 1 - fit.residual_sum_of_squares / ((y.array() - mean) * weights.array()).square().sum();
}

void require_paired(const Vector& x, const Vector& y) {
  require(x.size() == y.size(), "x has {} values, and y has {}", x.size(), y.size());
}

using LinearFit = std::tuple<Vector, std::optional<Vector>, Given, double>;

LinearFit fitted(const Matrix& design, const Vector& y, const std::optional<Vector>& sigma) {
  const Vector weights = weights_of(y, sigma);
  const Fit fit = linear_least_squares(weights.asDiagonal() * design, weights.cwiseProduct(y));
  return {fit.parameters, errors_of(fit, y.size(), sigma.has_value()), r_squared(fit, y, weights),
          fit.residual_sum_of_squares};
}

LinearFit fit_polynomial(const Vector& x, const Vector& y, int degree,
                         const std::optional<Vector>& sigma) {
  require_paired(x, y);
  Matrix design = Matrix::Ones(x.size(), degree + 1);
  for (int power = 1; power <= degree; ++power)
    design.col(power) = design.col(power - 1).cwiseProduct(x);
  return fitted(design, y, sigma);
}

constexpr Input sigma_input{
    "sigma", "uncertainty[]", "",
    "Each y's absolute standard error. Without it, errors come from the scatter."};

const Declare polynomial_tool(
    fit_polynomial,
    {.name = "fit_polynomial",
     .discipline = "maths",
     .stage = Stage::Analysis,
     .description =
         "Linear regression: the least-squares straight line or polynomial through data, "
         "weighted or not. Coefficients go by rising power, so a line's are intercept "
         "and slope. With sigma, the residual sum is chi-squared.",
     .inputs = {{"x", "abscissae"},
                {"y", "signal"},
                {"degree", "count", "", "", R"({"default": 1, "maximum": 15})"},
                sigma_input},
     .outputs = {{"coefficients", "polynomial_coefficients"},
                 {"standard_errors", "uncertainty[]"},
                 {"r_squared", "number"},
                 {"residual_sum_of_squares", "number"}},
     .example = R"({"x": [1, 2, 3, 4], "y": [2.1, 3.9, 6.2, 7.8]})"});

LinearFit regress(const std::vector<Vector>& predictors, const Vector& y, bool intercept,
                  const std::optional<Vector>& sigma) {
  Matrix design = Matrix::Ones(y.size(), std::ssize(predictors) + intercept);
  for (int column = intercept; const auto& predictor : predictors) {
    require_paired(predictor, y);
    design.col(column++) = predictor;
  }
  return fitted(design, y, sigma);
}

const Declare regression_tool(
    regress,
    {.name = "weighted_least_squares",
     .discipline = "maths",
     .stage = Stage::Analysis,
     .description = "Multiple linear regression of y on several predictors, weighted or ordinary. "
                    "The intercept, if any, is the first coefficient. R² is about the mean of y.",
     .inputs = {{"predictors", "signal[]", "", "One list for each predictor.",
                 R"({"minItems": 1, "maxItems": 100})"},
                {"y", "signal"},
                {"intercept", "flag", "", "", R"({"default": true})"},
                sigma_input},
     .outputs = {{"coefficients", "vector"},
                 {"standard_errors", "uncertainty[]"},
                 {"r_squared", "number"},
                 {"residual_sum_of_squares", "number"}},
     .example =
         R"({"predictors": [[1, 2, 3, 4, 5], [1, 0, 1, 0, 2]], "y": [3.1, 3.9, 7.2, 7.8, 12]})"});

// A formula at every x, an operation at a time: several times quicker than a point at a time.
struct Tabulator {
  const Vector& x;
  Variables values;
  Eigen::Index work = 0;

  Eigen::ArrayXd of(const Syntax& part) {
    require((work += x.size() + 100) < 500'000'000, "it would take too long to compute");
    const auto& parts = part.parts;
    if (part.kind == Syntax::Kind::Name && part.name == "x") return x;
    if (parts.empty()) {
      return Eigen::ArrayXd::Constant(
          x.size(), Expression(part, {}, values).unchecked(std::span<const double>()));
    }
    if (parts.size() > 2) {
      work += 100 * x.size();
      return x.unaryExpr(function_of(Expression(part, {"x"}, values)));
    }
    Eigen::ArrayXd left = of(parts[0]);
    if (part.is_call("negative")) return left *= -1;
    if (part.is_call("^") && parts[1].number == 2) return left *= left;
    if (part.is_call("+")) return left += of(parts[1]);
    if (part.is_call("-") || part.is_call("=")) return left -= of(parts[1]);
    if (part.is_call("*")) return left *= of(parts[1]);
    if (part.is_call("/")) return left /= of(parts[1]);
    work += 10 * x.size();
    const Function& function = function_named(part.name, parts.size());
    if (parts.size() == 1) return left.unaryExpr(function.of_one);
    return left.binaryExpr(of(parts[1]), function.of_two);
  }
};

std::tuple<Variables, std::optional<Variables>, Given, double> fit_curve(
    const std::string& model, const Vector& x, const Vector& y, const Variables& guess,
    const std::optional<Vector>& sigma, const Variables& fixed) {
  require_paired(x, y);
  require(!guess.empty() && guess.size() <= 30 && !guess.contains("x"),
          "guess at 1 to 30 parameters, none named x");
  const Syntax formula = parse_syntax(model);
  Tabulator table{x, guess};
  table.values.insert(fixed.begin(), fixed.end());
  const Expression at_guess(formula, {"x"}, table.values);
  for (const double place : x) at_guess(place);  // names any part that has no value
  const Vector weights = weights_of(y, sigma);
  const Fit fit = least_squares(
      [&](const Vector& parameters) -> Vector {
        for (const auto& [name, value] : with_values(guess, parameters)) table.values[name] = value;
        return (table.of(formula) - y.array()) * weights.array();
      },
      values_of(guess));
  return {
      with_values(guess, fit.parameters),
      errors_of(fit, y.size(), sigma.has_value()).transform(std::bind_front(with_values, guess)),
      r_squared(fit, y, weights), fit.residual_sum_of_squares};
}

const Declare curve_tool(
    fit_curve,
    {.name = "fit_curve",
     .discipline = "maths",
     .stage = Stage::Analysis,
     .description = "Fits any nonlinear model y(x) to data by least squares, with standard errors. "
                    "It finds the best fit near the guess, so check R².",
     .inputs = {{"model", "expression", "", R"x(In x, such as "a * exp(-x / tau)".)x"},
                {"x", "abscissae"},
                {"y", "signal"},
                {"guess", "variables", "",
                 "A first value for each fitted parameter, of about its size."},
                sigma_input,
                parameters_input},
     .outputs = {{"fitted", "variables"},
                 {"standard_errors", "variables"},
                 {"r_squared", "number"},
                 {"residual_sum_of_squares", "number"}},
     .example = R"x({"model": "a * exp(-x / tau)", "x": [0, 1, 2, 3], "y": [5, 3.1, 1.8, 1.1],
                     "guess": {"a": 4, "tau": 1}})x"});

enum class Shape { Gaussian, Lorentzian };
constexpr auto names(Shape) { return std::array{"gaussian", "lorentzian"}; }

std::tuple<Vector, Vector, Vector, Vector, double, Given> fit_peaks(const Vector& x,
                                                                    const Vector& y,
                                                                    const Vector& centres,
                                                                    double width, Shape shape,
                                                                    Given splitting, Given ratio) {
  require_paired(x, y);
  require(splitting.has_value() == ratio.has_value(),
          "a doublet needs its splitting and its ratio");
  const auto count = centres.size();
  require(count <= 10 && x.size() <= 20'000, "it fits at most 10 peaks to 20,000 points");
  const double height = y.maxCoeff() - y.minCoeff();
  require(height > 0, "the signal is flat");
  // Each peak's shift and width in guessed widths and its height in the signal's, then the
  // baseline.
  Vector guess = Vector::Zero(3 * count + 1);
  for (Eigen::Index peak = 0; peak < count; ++peak) {
    Eigen::Index nearest = 0;
    (x.array() - centres[peak]).abs().minCoeff(&nearest);
    guess.segment(3 * peak, 3) << 1, 1, std::max((y[nearest] - y.minCoeff()) / height, 0.05);
  }
  guess[3 * count] = 1;
  const Eigen::ArrayXd scaled = (y.array() - y.minCoeff()) / height + 1;
  const auto profile = [&](Eigen::Index peak, double shift, double breadth) -> Eigen::ArrayXd {
    const auto z2 = (2 * (x.array() - centres[peak] - shift) / breadth).square();
    if (shape == Shape::Gaussian) return (-std::numbers::ln2 * z2.min(200)).exp();
    return 1 / (1 + z2);
  };
  // A derivative moves one peak at a time, so each keeps its last curve.
  std::vector<std::pair<double, double>> drawn_at(count, {NAN, NAN});
  Eigen::ArrayXXd curves(x.size(), count);
  const Fit fit = least_squares(
      [&](const Vector& all) {
        Eigen::ArrayXd sum = all[3 * count] - scaled;
        for (Eigen::Index peak = 0; peak < count; ++peak) {
          const double shift = width * (all[3 * peak] - 1), breadth = width * all[3 * peak + 1];
          if (drawn_at[peak] != std::pair(shift, breadth)) {
            drawn_at[peak] = {shift, breadth};
            curves.col(peak) = profile(peak, shift, breadth);
            if (splitting) curves.col(peak) += *ratio * profile(peak, shift + *splitting, breadth);
          }
          sum += all[3 * peak + 2] * curves.col(peak);
        }
        return Vector(sum);
      },
      guess);
  const Matrix peaks = fit.parameters.head(3 * count).reshaped(3, count).transpose();
  const Vector widths = width * peaks.col(1).cwiseAbs();
  const double area = shape == Shape::Gaussian ? std::sqrt(std::numbers::pi / std::numbers::ln2) / 2
                                               : std::numbers::pi / 2;
  return {centres.array() + width * (peaks.col(0).array() - 1),
          widths,
          height * peaks.col(2),
          area * height * widths.cwiseProduct(peaks.col(2)),
          y.minCoeff() + height * (fit.parameters[3 * count] - 1),
          r_squared(fit, scaled, Vector::Ones(y.size()))};
}

const Declare fit_peaks_tool(
    fit_peaks,
    {.name = "fit_peaks",
     .discipline = "maths",
     .stage = Stage::Analysis,
     .description =
         "Fits up to 10 Gaussian or Lorentzian peaks, which may overlap, on a constant "
         "baseline to a spectrum. Widths are full widths at half maximum. Each may be a doublet of "
         "one width (XPS spin-orbit, XRD Kα1 and Kα2); the results are then the main line's.",
     .inputs = {{"x", "abscissae"},
                {"y", "signal"},
                {"centres", "peak_centres", "", "Roughly, as from find_peaks."},
                {"width", "positive_number", "", "A rough FWHM."},
                {"shape", "choice", "", "", R"({"default": "gaussian"})"},
                {"doublet_splitting", "number", "", "The second line's x less the main line's."},
                {"doublet_ratio", "positive_number", "",
                 "Its area over the main line's: 1/2 for p, 2/3 for d, 3/4 for f."}},
     .outputs = {{"centres", "peak_centres"},
                 {"widths", "positive_number[]"},
                 {"heights", "number[]"},
                 {"areas", "number[]"},
                 {"baseline", "number"},
                 {"r_squared", "number"}},
     .example =
         R"({"x": [0, 1, 2, 3, 4, 5, 6], "y": [1, 1.4, 3.9, 6, 3.2, 1.2, 1], "centres": [3], "width": 2})"});

}  // namespace
}  // namespace orrery::toolkits
