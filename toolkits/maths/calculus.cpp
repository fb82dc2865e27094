#include <cmath>

#include "toolkits/maths/formulas.hpp"
#include "toolkits/maths/slopes.hpp"

namespace orrery::toolkits {
namespace {

constexpr Input variable_input{"variable", "variable", "", "", R"({"default": "x"})"};

const Declare integrate_tool(
    multiple_integral,
    {.name = "integrate",
     .discipline = "maths",
     .description = "A definite single, double or triple integral, numerically, as for areas, "
                    "volumes, work, moments and probabilities. Bounds may be infinite, and may "
                    "depend on the variables of earlier ranges. Include any Jacobian, such as r.",
     .inputs = {{"expression", "function_of_x", "", "The integrand."},
                {"ranges", "integration_ranges", "",
                 R"(The outermost is first. Bounds are formulas, such as "pi/2", "1-x" or "inf".)"},
                parameters_input},
     .outputs = {{"value", "number"}},
     .example = R"({"expression": "x * y", "ranges": [{"variable": "x", "from": "0", "to": "1"},
                    {"variable": "y", "from": "0", "to": "1 - x"}]})"});

double sum_series(const std::string& term, const std::string& variable, const std::string& from,
                  const std::string& to, const Variables& parameters) {
  return series_sum(function_of(Expression(term, {variable}, parameters)),
                    bound_of(from, parameters), bound_of(to, parameters));
}

const Declare sum_tool(
    sum_series,
    {.name = "sum_series",
     .discipline = "maths",
     .description = "The sum of a finite or infinite series, such as a partition function. An "
                    "infinite one's terms must follow one pattern from early on; one that diverges "
                    "is refused. A finite one has at most ten million terms.",
     .inputs = {{"term", "series_term"},
                {"variable", "variable", "", "The index.", R"({"default": "n"})"},
                {"from", "bound", "", "The first index."},
                {"to", "bound", "", "The last index.", R"({"default": "inf"})"},
                parameters_input},
     .outputs = {{"sum", "number"}},
     .example = R"({"term": "1 / n^2", "from": "1"})"});

std::vector<double> find_root(const std::string& equation, const std::string& variable,
                              const std::string& from, const std::string& to,
                              const Variables& parameters) {
  const auto roots = roots_of(parse_syntax(equation), variable, parameters,
                              search_grid(bound_of(from, parameters), bound_of(to, parameters)));
  require(!roots.empty(), "no root was found from {} to {}", from, to);
  return roots;
}

const Declare root_tool(
    find_root,
    {.name = "find_root",
     .discipline = "maths",
     .description = "Solves one equation in one unknown numerically: the real roots in a range, "
                    "rising, up to 100. It scans about 2,000 points, so narrow the range for roots "
                    "that crowd together. Poles and jumps are not roots.",
     .inputs = {{"equation", "equation", "", R"(Such as "cos(x) = x", or a formula that is zero.)"},
                variable_input,
                {"from", "bound", "", "", R"({"default": "-inf"})"},
                {"to", "bound", "", "", R"({"default": "inf"})"},
                parameters_input},
     .outputs = {{"roots", "root[]"}},
     .example = R"({"equation": "cos(x) = x / 4", "from": "-5", "to": "5"})"});

Variables solve_equations(const Names& equations, const Variables& guess,
                          const Variables& parameters) {
  require(!guess.empty() && guess.size() <= 50, "guess at 1 to 50 unknowns");
  std::vector<Expression> sides;
  for (const auto& equation : equations) sides.emplace_back(equation, names_of(guess), parameters);
  const Vector start = values_of(guess);
  for (const auto& side : sides) side(span_of(start));
  const auto residuals = [&](const Vector& place) {
    Vector found(sides.size());
    for (int index = 0; const auto& side : sides) found[index++] = side.unchecked(span_of(place));
    return found;
  };
  return with_values(guess, solve_system(residuals, start, 12));
}

const Declare system_tool(
    solve_equations,
    {.name = "solve_nonlinear_system",
     .discipline = "maths",
     .description = "Solves up to 50 simultaneous equations, linear or not, numerically. Gives one "
                    "real solution, usually the nearest to the guess; there may be others.",
     .inputs = {{"equations", "equation[]"},
                {"guess", "variables", "", "A first value for each unknown, of about its size."},
                parameters_input},
     .outputs = {{"solution", "variables"}},
     .example = R"({"equations": ["x^2 + y^2 = 4", "x*y = 1"], "guess": {"x": 2, "y": 0.5}})"});

Variables differentiate(const std::string& expression, const Variables& point,
                        const Variables& parameters) {
  require(!point.empty() && point.size() <= 200, "the point has 1 to 200 variables");
  Variables all = point;
  all.insert(parameters.begin(), parameters.end());
  const Syntax formula = parse_syntax(expression);
  Expression(formula, {}, all).strictly();
  Variables gradient;
  for (const auto& [name, place] : point) gradient[name] = partial_derivative(formula, name, all);
  return gradient;
}

const Declare differentiate_tool(
    differentiate,
    {.name = "differentiate",
     .discipline = "maths",
     .description = "The numerical first derivative, or gradient, of any formula at a point. For "
                    "higher or exact derivatives, use symbolic_differentiate.",
     .inputs = {{"expression", "function_of_x"},
                {"point", "variables", "", "The value of each variable to differentiate by."},
                parameters_input},
     .outputs = {{"gradient", "variables"}},
     .example = R"x({"expression": "x^2 * sin(y)", "point": {"x": 2, "y": 0.5}})x"});

std::tuple<double, double, double, double> find_extrema(const std::string& expression,
                                                        const std::string& variable,
                                                        const std::string& from,
                                                        const std::string& to,
                                                        const Variables& parameters) {
  const Expression formula(expression, {variable}, parameters);
  const double lower = bound_of(from, parameters);
  const double upper = bound_of(to, parameters);
  require(std::isfinite(upper - lower), "the range must be finite");
  auto grid = search_grid(lower, upper);
  // Formulas such as sin(x)/x have a gap at zero, and only rounding errors close to it.
  if (lower <= 0 && upper >= 0 && std::isnan(formula.unchecked(0.0))) {
    const double near = 1e-6 * (upper - lower);
    std::erase_if(grid, [&](double x) { return std::abs(x) < near; });
    for (const double x : {-near, near}) {
      require(x < lower || x > upper || std::abs(formula(x)) <= 1.1 * std::abs(formula(100 * x)),
              "the function is unbounded near 0");
    }
  }
  std::vector<double> heights(grid.size());
  std::ranges::transform(grid, heights.begin(), formula);
  const auto least = [&](double sign) {
    const auto height = [&](double x) { return sign * formula.unchecked(x); };
    std::pair best{HUGE_VAL, lower};
    for (std::size_t at = 0; at < grid.size(); ++at) {
      const std::size_t before = at - (at > 0);
      const std::size_t after = at + (at + 1 < grid.size());
      const double here = sign * heights[at];
      if (std::isnan(here) || here > sign * heights[after]) continue;
      if (at > 0 && here >= sign * heights[before]) continue;
      const double place = minimum_between(height, grid[before], grid[after]);
      // Beside a pole, a tiny step changes the value by much of itself.
      const double nudge = 1e-4 * (grid[after] - grid[before]);
      const double beside = height(place + (place + nudge < upper ? nudge : -nudge));
      require(!(beside - height(place) > 0.1 * std::abs(height(place)) &&
                here - height(place) > 10 * std::abs(here) && height(place) < best.first),
              "the function is unbounded near {:g}", place);
      best = std::min({best, {height(place), place}, {here, grid[at]}});
    }
    return best;
  };
  const auto [lowest, lowest_at] = least(1);
  const auto [highest, highest_at] = least(-1);
  return {lowest_at, lowest, highest_at, -highest};
}

const Declare extrema_tool(
    find_extrema,
    {.name = "find_extrema",
     .discipline = "maths",
     .description = "The absolute minimum and maximum of a function of one variable on a closed "
                    "interval, ends included. It scans about 2,000 points and refines the best.",
     .inputs = {{"expression", "function_of_x"},
                variable_input,
                {"from", "bound"},
                {"to", "bound"},
                parameters_input},
     .outputs = {{"minimum_at", "number"},
                 {"minimum", "number"},
                 {"maximum_at", "number"},
                 {"maximum", "number"}},
     .example = R"x({"expression": "x * exp(-x)", "from": "0", "to": "5"})x"});

}  // namespace
}  // namespace orrery::toolkits
