#include <boost/math/tools/minima.hpp>
#include <cmath>

#include "toolkits/common/numerics.hpp"

namespace orrery::toolkits {
namespace {

struct Point {
  double x;
  double y;
};

Point point_of(const RealFunction& function, double x) {
  const double y = function(x);
  require(!std::isnan(y), "the function is undefined at {:g}", x);
  return {x, y};
}

// How far from a to b to look next: by inverse quadratic interpolation where that is safe
// (Chandrupatla, Adv. Eng. Softw. 28, 145), and otherwise half way.
double next_fraction(Point a, Point b, Point c) {
  const double xi = (a.x - b.x) / (c.x - b.x);
  const double phi = (a.y - b.y) / (c.y - b.y);
  const bool is_safe = phi * phi < xi && (1 - phi) * (1 - phi) < 1 - xi;
  if (!is_safe) return 0.5;
  return a.y / (b.y - a.y) * c.y / (b.y - c.y) +
         (c.x - a.x) / (b.x - a.x) * a.y / (c.y - a.y) * b.y / (c.y - b.y);
}

}  // namespace

std::optional<SignChange> sign_change(const RealFunction& function, double lower, double upper) {
  require(std::isfinite(upper - lower), "the bounds of a search must be finite");
  if (lower > upper) std::swap(lower, upper);
  Point a = point_of(function, lower);
  Point b = point_of(function, upper);
  if (a.y == 0 || b.y == 0) return SignChange{a.y == 0 ? a.x : b.x, true};
  if ((a.y > 0) == (b.y > 0)) return std::nullopt;
  for (double fraction = 0.5;;) {
    const Point next = point_of(function, a.x + fraction * (b.x - a.x));
    if (next.y == 0) return SignChange{next.x, true};
    const Point dropped = (next.y > 0) == (a.y > 0) ? a : std::exchange(b, a);
    a = next;
    const double least = (4e-16 * std::abs(a.x) + 1e-300) / std::abs(b.x - a.x);
    if (least >= 0.5) break;
    const double proposed = next_fraction(a, b, dropped);
    fraction = std::isfinite(proposed) ? std::clamp(proposed, least, 1 - least) : 0.5;
  }
  // Towards a root the function shrinks; towards a pole or a jump it does not.
  const double reach = std::max(1e-3 * (upper - lower), 1e-9 * std::abs(a.x));
  const double around = std::fmax(std::abs(function(std::max(a.x - reach, lower))),
                                  std::abs(function(std::min(a.x + reach, upper))));
  const bool is_pinned = upper - lower < 1e-12 * std::abs(a.x);
  if (std::abs(b.y) < std::abs(a.y)) std::swap(a, b);
  return SignChange{a.x, std::abs(b.y) < 1e-2 * around || is_pinned};
}

std::optional<double> root_between(const RealFunction& function, double lower, double upper) {
  const auto change = sign_change(function, lower, upper);
  if (!change) return std::nullopt;
  require(change->is_root, "the function changes sign at {:g} by a pole or a jump, not by a root",
          change->place);
  return change->place;
}

double minimum_between(const RealFunction& function, double lower, double upper) {
  require(std::isfinite(upper - lower), "the bounds of a search must be finite");
  constexpr int steps = 16;
  const auto place = [&](double step) { return std::lerp(lower, upper, step / steps); };
  const auto height = [&](double step) {
    const double value = function(place(step));
    return std::isnan(value) ? HUGE_VAL : value;
  };
  std::pair best{0.0, height(0)};
  for (int step = 1; step <= steps; ++step) {
    if (const double value = height(step); value < best.second) best = {step, value};
  }
  std::uintmax_t iterations = 200;
  const auto [offset, value] = boost::math::tools::brent_find_minima(
      [&](double by) { return height(best.first + by); }, best.first > 0 ? -1.0 : 0.0,
      best.first < steps ? 1.0 : 0.0, 26, iterations);
  if (value < best.second) best = {best.first + offset, value};
  require(std::isfinite(best.second), "the function has no least value from {:g} to {:g}", lower,
          upper);
  return place(best.first);
}

}  // namespace orrery::toolkits
