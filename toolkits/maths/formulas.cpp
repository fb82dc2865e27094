#include "toolkits/maths/formulas.hpp"

#include <cmath>
#include <random>

#include "toolkits/common/lapack.hpp"

namespace orrery::toolkits {
namespace {

constexpr std::size_t max_roots = 100;

// The last point on the way from `inside` to `outside` at which the function has a value.
double edge_of_domain(const RealFunction& function, double inside, double outside) {
  for (int step = 0; step < 60; ++step) {
    const double middle = std::midpoint(inside, outside);
    (std::isnan(function(middle)) ? outside : inside) = middle;
  }
  return inside;
}

class RootSearch {
 public:
  explicit RootSearch(const RealFunction& function) : function_(function) {}

  void add(double root) {
    const auto is_same = [&](double other) {
      return std::abs(other - root) <= 1e-12 * std::abs(root);
    };
    if (std::ranges::none_of(roots, is_same)) roots.push_back(root + 0.0);
    require(roots.size() <= max_roots, "there are over {} roots; narrow the range", max_roots);
  }

  void look_between(double lower, double upper) {
    bool is_defined = true;
    const auto watched = [&](double x) {
      const double y = function_(x);
      is_defined &= !std::isnan(y);
      return is_defined ? y : 0;
    };
    const auto change = sign_change(watched, lower, upper);
    if (change && change->is_root && is_defined) add(change->place);
  }

  // Between these it turns towards zero, and may touch it or cross it twice.
  void look_into_dip(double lower, double upper, double rim) {
    const auto height = [&](double x) { return function_(x) / rim; };
    const double bottom = minimum_between(height, lower, upper);
    if (std::abs(height(bottom)) < 1e-8) {
      add(bottom);
    } else if (height(bottom) < 0) {
      look_between(lower, bottom);
      look_between(bottom, upper);
    }
  }

  std::vector<double> roots;

 private:
  const RealFunction& function_;
};

std::vector<double> roots_on(const RealFunction& function, const std::vector<double>& grid) {
  std::vector<double> heights(grid.size());
  std::ranges::transform(grid, heights.begin(), function);
  require(std::ranges::any_of(heights, [](double y) { return std::abs(y) > 0; }),
          "the function is zero or undefined throughout the range");
  RootSearch search(function);
  const std::size_t last = grid.size() - 1;
  for (std::size_t at = 0; at <= last; ++at) {
    const double y = heights[at];
    const double before = at > 0 ? heights[at - 1] : NAN;
    const double after = at < last ? heights[at + 1] : NAN;
    // A stretch of zeros is rounding or underflow, unless it surrounds zero itself.
    const bool is_alone = y == 0 && before != 0 && after != 0;
    if (is_alone || (y == 0 && grid[at] == 0)) search.add(grid[at]);
    // A root such as pi at an end of the range may lie a rounding error outside it.
    if ((at == 0 || at == last) && std::abs(y) < 1e-11 * std::abs(at == 0 ? after : before)) {
      if (y != 0 && std::abs(grid[at]) < 1e44) search.add(grid[at]);
    }
    if ((y < 0 && after > 0) || (y > 0 && after < 0)) search.look_between(grid[at], grid[at + 1]);
    if (at < last && std::isnan(y) != std::isnan(after) && y != 0 && after != 0) {
      const double inside = grid[at + std::isnan(y)];
      search.look_between(inside, edge_of_domain(function, inside, grid[at + std::isnan(after)]));
    }
    if (y != 0 && before / y > 1 && after / y >= 1 && std::max(before / y, after / y) > 1.001 &&
        std::isfinite(before)) {
      search.look_into_dip(grid[at - 1], grid[at + 1], before);
    }
  }
  std::ranges::sort(search.roots);
  return search.roots;
}

// Where its denominators change sign.
std::vector<double> poles_of(const Syntax& formula, const std::string& variable,
                             const Variables& values, const std::vector<double>& grid) {
  std::vector<double> poles;
  if (formula.binds()) return poles;
  for (const auto& part : formula.parts) poles.append_range(poles_of(part, variable, values, grid));
  if (!formula.is_call("/") || !formula.parts[1].free_names().contains(variable)) return poles;
  const auto denominator = function_of(Expression(formula.parts[1], {variable}, values));
  double before = denominator(grid[0]);
  for (std::size_t at = 1; at < grid.size() && poles.size() < max_roots; ++at) {
    const double here = denominator(grid[at]);
    if (here * before < 0 || (here == 0 && before != 0)) {
      const auto change = sign_change(denominator, grid[at - 1], grid[at]);
      if (change && change->place != 0) poles.push_back(change->place);
    }
    before = here;
  }
  return poles;
}

Vector scales_of(const Vector& guess) { return (guess.array() == 0).select(1, guess.cwiseAbs()); }

std::optional<Vector> solved_from(const VectorFunction& residuals, const Vector& start,
                                  const Vector& scales) {
  // Each equation is weighed by how much it moves with the unknowns, so units make no difference.
  const auto slopes_at = [&](const Vector& place, double floor) {
    const Vector sizes = place.cwiseAbs().cwiseMax(floor * scales);
    return Matrix(jacobian(residuals, place, sizes) * sizes.asDiagonal());
  };
  const Vector weights = scales_of(slopes_at(start, 1).cwiseAbs().rowwise().sum());
  const Vector place = reduce_residuals(
      [&](const Vector& trial) -> Vector { return residuals(trial).cwiseQuotient(weights); }, start,
      200);
  Matrix slopes = slopes_at(place, 1e-3);
  const Vector reach = slopes.cwiseAbs().rowwise().sum();
  if (!(residuals(place).array().abs() <= 1e-8 * reach.array()).all()) return std::nullopt;
  slopes = scales_of(reach).cwiseInverse().asDiagonal() * slopes;
  slopes *= scales_of(slopes.colwise().norm()).cwiseInverse().asDiagonal();
  return svd(slopes, false).values.minCoeff() > 1e-8 ? place : Vector();
}

// What is far smaller than its guess passes for zero at that scale, so it is solved for at its own.
Vector refined(const VectorFunction& residuals, Vector place, Vector scales) {
  for (int round = 0; round < 8; ++round) {
    const auto is_small =
        (place.array() != 0 && place.array().abs() < 1e-3 * scales.array()).eval();
    if (!is_small.any()) break;
    scales = is_small.select(place.cwiseAbs(), scales).eval();
    const auto better = solved_from(residuals, place, scales);
    if (!better || better->size() == 0) break;
    place = *better;
  }
  return place;
}

}  // namespace

Names names_of(const Variables& variables) {
  Names names;
  for (const auto& [name, value] : variables) names.push_back(name);
  return names;
}

Vector values_of(const Variables& variables) {
  Vector values(variables.size());
  for (Eigen::Index index = 0; const auto& [name, value] : variables) values[index++] = value;
  return values;
}

Variables with_values(Variables variables, const Vector& values) {
  for (Eigen::Index index = 0; auto& [name, value] : variables) value = values[index++];
  return variables;
}

double bound_of(const std::string& text, const Variables& parameters) {
  const Expression bound(text, {}, parameters);
  const double value = bound.unchecked(std::span<const double>());
  return std::isnan(value) ? bound.strictly() : value;
}

RealFunction function_of(const Expression& expression) {
  return [expression](double x) { return expression.unchecked(x); };
}

std::vector<double> search_grid(double lower, double upper) {
  require(lower < upper, "the lower bound must be below the upper");
  std::vector<double> grid;
  constexpr int steps = 2000;
  const bool is_finite = std::isfinite(upper - lower);
  for (int step = 0; step <= steps && is_finite; ++step) {
    grid.push_back(std::lerp(lower, upper, double(step) / steps));
  }
  const auto add = [&](double x) {
    if (x >= lower && x <= upper && std::isfinite(x)) grid.push_back(x);
  };
  for (double size = 1e-45; size < (is_finite ? (upper - lower) / 100 : 1e45);) {
    add(size);
    add(-size);
    size *= is_finite ? 1.5 : 1.05;
  }
  for (const double x : {lower, 0.0, upper}) add(x);
  std::ranges::sort(grid);
  grid.erase(std::ranges::unique(grid).begin(), grid.end());
  return grid;
}

std::vector<double> roots_of(const Syntax& formula, const std::string& variable,
                             const Variables& values, const std::vector<double>& grid) {
  const auto function = function_of(Expression(formula, {variable}, values));
  RootSearch search(function);
  search.roots = roots_on(function, grid);
  // A root and a pole between two points of the grid hide each other's change of sign.
  for (const double pole : poles_of(formula, variable, values, grid)) {
    const double margin = 1e-13 * std::abs(pole);
    // Beside 0/0 there is only rounding, which does not grow steadily.
    const auto growth = [&](double by) {
      return function(pole + by * margin) / function(pole + 10 * by * margin);
    };
    if (!(growth(1) > 2 && std::abs(growth(1) / growth(10) - 1) < 0.05)) continue;
    const auto below = std::ranges::lower_bound(grid, pole - margin),
               above = std::ranges::upper_bound(grid, pole + margin);
    if (below != grid.begin()) search.look_between(*std::prev(below), pole - margin);
    if (above != grid.end()) search.look_between(pole + margin, *above);
  }
  std::ranges::sort(search.roots);
  return search.roots;
}

Vector scattered_point(int index, Eigen::Index size) {
  std::minstd_rand engine(index + 1);
  engine.discard(5);
  Vector point(size);
  for (double& x : point) x = 2 * double(engine()) / std::minstd_rand::max() - 1;
  return point;
}

Vector solve_system(const VectorFunction& residuals, const Vector& guess, int attempts) {
  const auto count = residuals(guess).size();
  require(count == guess.size(), "there are {} equations for {} unknowns", count, guess.size());
  const Vector scales = scales_of(guess);
  bool found_family = false;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const Vector start =
        guess + 0.3 * attempt * scales.cwiseProduct(scattered_point(attempt, guess.size()));
    if (attempt > 0 && !residuals(start).allFinite()) continue;
    const auto found = solved_from(residuals, start, scales);
    if (found && found->size() > 0) return refined(residuals, *found, scales);
    found_family |= found.has_value();
  }
  require(!found_family, "the equations are not independent, and do not fix every unknown");
  throw bad_input("no solution was found: there may be none, or the guess is too far from one");
}

double multiple_integral(const std::string& integrand, const std::vector<Range>& ranges,
                         const Variables& parameters) {
  require(!ranges.empty() && ranges.size() <= 3, "give one, two or three ranges");
  Syntax whole = parse_syntax(integrand);
  for (auto range = ranges.rbegin(); range != ranges.rend(); ++range) {
    require(std::ranges::count(ranges, range->variable, &Range::variable) == 1,
            "two ranges have the same variable");
    whole = {.kind = Syntax::Kind::Call,
             .name = "integral",
             .parts = {whole,
                       {Syntax::Kind::Name, range->variable},
                       parse_syntax(range->from),
                       parse_syntax(range->to)},
             .text = "the integral"};
  }
  return Expression(whole, {}, parameters)(std::span<const double>());
}

}  // namespace orrery::toolkits
