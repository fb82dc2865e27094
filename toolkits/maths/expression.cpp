#include <cmath>

#include "toolkits/maths/formulas.hpp"
#include "toolkits/maths/slopes.hpp"

namespace orrery::toolkits {
namespace {

double evaluate(const std::string& expression, const Variables& variables) {
  const Syntax syntax = parse_syntax(expression);
  require(!syntax.is_call("="), "this is an equation: give one side, or solve it with find_root");
  return Expression(syntax, {}, variables).strictly();
}

const Declare evaluate_tool(
    evaluate,
    {.name = "evaluate_expression",
     .discipline = "maths",
     .description =
         "Calculates an arithmetic expression in real numbers, without units: + - * / ^, n!, pi, "
         "Euler's e, sqrt, exp, ln or log (both natural), log10, trigonometry in radians, "
         "combinations binomial(n, k), permutations perm(n, k), and special functions such as erf, "
         "gamma, zeta, normal_cdf, besselj(n, x), legendre(n, x) and lambertw. A comparison is 1 "
         "or 0, and if(x < 1, a, b), sum(f, n, from, to), product(…) and integral(f, x, from, to) "
         "may be nested, here and in other tools' formulas.",
     .inputs = {{"expression", "expression", "", "Such as \"sqrt(2 * g * h)\"."},
                {"variables", "variables", "", "The value of each name.", R"({"default": {}})"}},
     .outputs = {{"value", "number"}},
     .example = R"x({"expression": "sqrt(2 * g * h)", "variables": {"g": 9.81, "h": 5}})x"});

std::tuple<Vector, Vector> sweep(const std::string& expression, const std::string& variable,
                                 double from, double to, int points, bool logarithmic,
                                 const Variables& parameters) {
  const Expression formula(expression, {variable}, parameters);
  require(!logarithmic || (from > 0 && to > 0), "a logarithmic sweep needs positive bounds");
  Vector x(points);
  Vector y(points);
  for (int index = 0; index < points; ++index) {
    const double share = index / (points - 1.0);
    x[index] =
        logarithmic ? std::pow(from, 1 - share) * std::pow(to, share) : std::lerp(from, to, share);
    y[index] = formula(x[index]);
  }
  return {x, y};
}

const Declare sweep_tool(
    sweep,
    {.name = "sweep_parameter",
     .discipline = "maths",
     .description = "Tabulates a formula over evenly spaced values of one variable, as for a plot.",
     .inputs = {{"expression", "function_of_x"},
                {"variable", "variable", "", "", R"({"default": "x"})"},
                {"from", "lower_limit"},
                {"to", "upper_limit"},
                {"points", "point_count", "", "",
                 R"({"default": 51, "minimum": 2, "maximum": 100000})"},
                {"logarithmic", "flag", "", "Equal ratios, not steps.", R"({"default": false})"},
                parameters_input},
     .outputs = {{"x", "abscissae"}, {"y", "signal"}},
     .example = R"x({"expression": "exp(-x) * cos(3*x)", "from": 0, "to": 4, "points": 9})x"});

struct Correlation {
  std::string first;
  std::string second;
  double coefficient = 0;
};

Matrix correlation_matrix(const Names& names, const std::vector<Correlation>& correlations) {
  Matrix matrix = Matrix::Identity(std::ssize(names), std::ssize(names));
  for (const auto& [first, second, coefficient] : correlations) {
    const auto row = std::ranges::find(names, first) - names.begin();
    const auto column = std::ranges::find(names, second) - names.begin();
    require(row != column && std::max(row, column) < matrix.rows(),
            "a correlation is between two different names that have uncertainties");
    matrix(row, column) = matrix(column, row) = coefficient;
  }
  require(correlations.empty() || symmetric_eigensystem(matrix, false).values[0] > -1e-12,
          "no quantities can have these correlations");
  return matrix;
}

std::tuple<double, double, double, Variables> propagate(
    const std::string& expression, const Variables& values, const Variables& uncertainties,
    const std::vector<Correlation>& correlations) {
  require(!uncertainties.empty() && uncertainties.size() <= 200, "give 1 to 200 uncertainties");
  const double value = evaluate(expression, values);
  const Syntax formula = parse_syntax(expression);
  Variables slopes;
  for (const auto& [name, spread] : uncertainties) {
    require(values.contains(name), "{:.40} has an uncertainty but no value", name);
    require(spread >= 0, "the uncertainty of {} is negative", name);
    slopes[name] = partial_derivative(formula, name, values);
  }
  const Vector shifts = values_of(slopes).cwiseProduct(values_of(uncertainties));
  // First order must give about the change that each uncertainty really makes, where that matters.
  for (const auto& [name, spread] : uncertainties) {
    const Expression along(formula, {name}, values);
    const auto change = [&](double by) {
      return std::abs(along.unchecked(values.at(name) + by) - value);
    };
    const double actual = std::fmax(change(spread), change(-spread));
    const double linear = std::abs(slopes[name] * spread);
    const double slack = 1e-12 * std::abs(value);
    const bool is_resolved = spread > 1e-12 * std::abs(values.at(name));
    const bool is_curved = actual > 3 * shifts.lpNorm<1>() + slack || linear > 3 * actual + slack;
    require(!is_resolved || !is_curved,
            "the formula is far from linear within the uncertainty of {}, which changes it by "
            "{:.3g} and not by first order's {:.3g}; sweep_parameter shows how",
            name, actual, linear);
  }
  const Vector direction = shifts.stableNormalized();
  const double share =
      direction.dot(correlation_matrix(names_of(slopes), correlations) * direction);
  return {value, shifts.stableNorm() * std::sqrt(std::max(share, 0.0)), shifts.lpNorm<1>(), slopes};
}

const Declare propagate_tool(
    propagate,
    {.name = "propagate_uncertainty",
     .discipline = "maths",
     .stage = Stage::Analysis,
     .description = "Propagates measurement errors through a formula to first order, so they must "
                    "be small. Gives the standard uncertainty (added in quadrature), the maximum "
                    "error by differentials (added linearly) and each partial derivative.",
     .inputs = {{"expression", "expression"},
                {"values", "variables", "", "The value of each name."},
                {"uncertainties", "variables", "", "Absolute, for the names that have one."},
                {"correlations", "correlations", "", "", R"({"default": []})"}},
     .outputs = {{"value", "number"},
                 {"uncertainty", "uncertainty"},
                 {"maximum_error", "uncertainty"},
                 {"partial_derivatives", "variables"}},
     .example = R"({"expression": "4 * pi^2 * L / T^2", "values": {"L": 0.93, "T": 1.936},
                    "uncertainties": {"L": 0.001, "T": 0.004}})"});

}  // namespace
}  // namespace orrery::toolkits
