#include <cmath>

#include "toolkits/maths/formulas.hpp"

// BFGS on an augmented Lagrangian (Nocedal and Wright, Numerical Optimization, chapters 6 and 17).
namespace orrery::toolkits {
namespace {

using Objective = std::function<double(const Vector&)>;

constexpr int starts = 8;
constexpr double runaway = 1e12;  // times the guess

Vector sizes_at(const Vector& place) { return place.cwiseAbs().cwiseMax(0.1); }

Vector gradient_of(const Objective& objective, const Vector& place) {
  const auto single = [&](const Vector& trial) { return Vector::Constant(1, objective(trial)); };
  return jacobian(single, place, sizes_at(place)).transpose();
}

Vector descended(const Objective& objective, Vector place) {
  Matrix inverse = Matrix::Identity(place.size(), place.size());
  double value = objective(place);
  Vector gradient = gradient_of(objective, place);
  for (int step = 0; step < 1000 && place.norm() < runaway; ++step) {
    Vector move = -inverse * gradient;
    move *= std::min(1.0, 0.5 * (1 + place.norm()) / move.norm());
    double next = objective(place + move);
    for (; !(next < value + 1e-4 * gradient.dot(move)); next = objective(place + move)) {
      move /= 3;
      if (!(move.norm() > 1e-13 * sizes_at(place).norm())) return place;
    }
    if (!std::isfinite(next)) return Vector::Constant(place.size(), runaway);
    place += move;
    value = next;
    const Vector change = gradient_of(objective, place) - gradient;
    gradient += change;
    if (const double curvature = change.dot(move); curvature > 0) {
      const Vector pulled = inverse * change;
      const Vector mixed = (1 + change.dot(pulled) / curvature) / 2 * move - pulled;
      inverse += (mixed * move.transpose() + move * mixed.transpose()) / curvature;
    } else {
      inverse *= 2;
    }
  }
  return place;
}

// Whether no small step leads down, and a long way come has not merely flattened out.
bool is_minimum(const Objective& objective, const Vector& place, const Vector& start) {
  const double value = objective(place);
  for (Eigen::Index axis = 0; axis < place.size(); ++axis) {
    const double come = place[axis] - start[axis];
    if (std::abs(come) > 10 && objective(place + come * Vector::Unit(place.size(), axis)) <= value)
      return false;
  }
  for (int probe = 0; probe < 20 + 2 * place.size(); ++probe) {
    const Vector step = 1e-3 * sizes_at(place).cwiseProduct(scattered_point(probe, place.size()));
    const auto [low, high] = std::minmax({objective(place + step), objective(place - step)});
    if (low < value - 1e-3 * (high - value) - 1e-13 * std::abs(value)) return false;
  }
  return true;
}

struct Problem {
  Objective objective;
  VectorFunction excesses;  // zero, or for an inequality at most zero
  Vector floors;            // of the multipliers: zero for an inequality, else minus infinity

  std::optional<Vector> optimum_from(const Vector& start, double penalty) const {
    if (!std::isfinite(objective(start)) || !excesses(start).allFinite()) return std::nullopt;
    const auto violations = [&](const Vector& at) -> Vector {
      return excesses(at).cwiseMax(floors);
    };
    Vector place = floors.size() > 0 ? reduce_residuals(violations, start, 50) : start;
    if (!std::isfinite(objective(place))) place = start;
    const auto unit_of = [](double slope) { return slope > 0 ? 1 / slope : 1; };
    const double weight = unit_of(gradient_of(objective, place).norm());
    const Vector weights =
        jacobian(excesses, place, sizes_at(place)).rowwise().norm().unaryExpr(unit_of);
    Vector multipliers = Vector::Zero(floors.size());
    const auto pushed = [&](const Vector& at) -> Vector {
      return (multipliers + penalty * weights.cwiseProduct(excesses(at))).cwiseMax(floors);
    };
    const Objective lagrangian = [&](const Vector& at) {
      return weight * objective(at) + pushed(at).squaredNorm() / (2 * penalty);
    };
    for (double last_miss = HUGE_VAL; penalty < 1e10;) {
      place = descended(lagrangian, place);
      if (!(place.norm() < runaway)) break;
      const double miss = (pushed(place) - multipliers).norm() / penalty;
      if (miss < 1e-9 * (1 + place.norm())) {
        return is_minimum(lagrangian, place, start) ? std::optional(place) : std::nullopt;
      }
      multipliers = pushed(place);
      if (miss > 0.1 * std::exchange(last_miss, miss)) penalty *= 5;
    }
    return std::nullopt;
  }
};

// As a formula that is at most zero, and whether it must be exactly so.
std::pair<Syntax, bool> constraint_of(const std::string& text) {
  Syntax relation = parse_syntax(text);
  const bool is_equality = relation.is_call("=") || relation.is_call("==");
  const bool is_above = relation.is_call(">=") || relation.is_call(">");
  require(is_equality || is_above || relation.is_call("<=") || relation.is_call("<"),
          "a constraint has one =, <= or >=, and \"{:.60}\" has not", text);
  if (is_above) std::swap(relation.parts[0], relation.parts[1]);
  relation.name = "-";
  return {relation, is_equality};
}

std::tuple<Variables, double> optimize(const std::string& expression, const Variables& guess,
                                       bool maximize, const Names& constraints,
                                       const Variables& parameters) {
  require(!guess.empty() && guess.size() <= 30, "guess at 1 to 30 variables");
  const Vector first = values_of(guess);
  const Vector scales = (first.array() == 0).select(1, first.cwiseAbs());
  const Expression formula(expression, names_of(guess), parameters);
  formula(span_of(first));
  std::vector<Expression> limits;
  Problem problem{.floors = Vector(constraints.size())};
  for (const auto& text : constraints) {
    const auto [excess, is_equality] = constraint_of(text);
    problem.floors[std::ssize(limits)] = is_equality ? -HUGE_VAL : 0;
    limits.emplace_back(excess, names_of(guess), parameters);
  }
  Vector unscaled;
  problem.objective = [&](const Vector& place) {
    return (maximize ? -1 : 1) * formula.unchecked(span_of(unscaled = place.cwiseProduct(scales)));
  };
  problem.excesses = [&](const Vector& place) {
    unscaled = place.cwiseProduct(scales);
    Vector found(limits.size());
    for (int index = 0; const auto& limit : limits)
      found[index++] = limit.unchecked(span_of(unscaled));
    return found;
  };
  std::optional<Vector> best;
  for (int attempt = 0; attempt < starts; ++attempt) {
    const Vector start =
        first.cwiseQuotient(scales) + 0.4 * attempt * scattered_point(attempt, first.size());
    const auto found = problem.optimum_from(start, attempt % 2 == 0 ? 30 : 1000);
    if (!found) continue;
    const double value = problem.objective(*found);
    if (!best || value + 1e-7 * std::abs(value) + 1e-14 * std::abs(problem.objective(start)) <
                     problem.objective(*best)) {
      best = found;
    }
  }
  require(best.has_value(),
          "no optimum was found: the objective may be unbounded or not smooth, "
          "the constraints may conflict, or the guess is too far off");
  const Vector place = best->cwiseProduct(scales);
  return {with_values(guess, place), formula(span_of(place))};
}

const Declare optimize_tool(
    optimize,
    {.name = "optimize",
     .discipline = "maths",
     .description = "Minimises or maximises a smooth function of up to 30 variables, with any "
                    "equality and inequality constraints, as in Lagrange multiplier problems. "
                    "Gives the best local optimum from eight starts around the guess, to about six "
                    "digits; a better one may lie further off.",
     .inputs = {{"expression", "expression", "", "The objective."},
                {"guess", "variables", "", "A first value for each variable, of about its size."},
                {"maximize", "flag", "", "", R"({"default": false})"},
                {"constraints", "constraint[]", "", R"(Such as "x + y = 10" and "x >= 0".)",
                 R"({"default": [], "maxItems": 100})"},
                parameters_input},
     .outputs = {{"optimum", "variables"}, {"value", "number"}},
     .example = R"({"expression": "x * y^2", "guess": {"x": 1, "y": 1}, "maximize": true,
                    "constraints": ["x^2 + y^2 = 3"]})"});

}  // namespace
}  // namespace orrery::toolkits
