#include "toolkits/common/narrow_features.hpp"

#include <cmath>
#include <set>

namespace orrery::toolkits {
namespace {

std::vector<double> scan_of(double lower, double upper, bool quick) {
  std::vector<double> grid;
  if (std::isfinite(upper - lower)) {
    const int steps = quick ? 4 : 256;
    for (int step = 0; step <= steps; ++step)
      grid.push_back(std::lerp(lower, upper, double(step) / steps));
    return grid;
  }
  for (int power = -132; power <= 132; power += quick ? 16 : 2)
    grid.append_range(std::array{std::ldexp(-1.0, power), std::ldexp(1.0, power)});
  grid.append_range(std::array{lower, upper});
  std::erase_if(grid, [&](double x) { return x < lower || x > upper || std::isinf(x); });
  std::ranges::sort(grid);
  return grid;
}

void add_sign_changes(const RealFunction& part, const std::vector<double>& grid,
                      std::set<double>& places) {
  const RealFunction defined = [&](double x) {
    const double y = part(x);
    return std::isnan(y) ? 0 : y;
  };
  double before = NAN;
  for (std::size_t at = 0; at < grid.size(); ++at) {
    const double y = part(grid[at]);
    if (at > 0 && (y > 0) != (before > 0) && !std::isunordered(y, before)) {
      if (const auto change = sign_change(defined, grid[at - 1], grid[at]))
        places.insert(change->place);
    }
    before = y;
  }
}

// Walks towards `place` from `reach` beyond it, in ever shorter steps. A smooth function changes
// less with each, and a singular one more. At a narrow feature it changes more, and then settles.
std::optional<double> width_at(const RealFunction& function, double place, double reach,
                               bool quick) {
  const double nearest =
      std::max(1e-14 * std::abs(place), (quick ? 1e-9 : 1e-40) * std::abs(reach));
  std::optional<double> width;
  double height = 0;
  double area = 0;
  double before = NAN;
  double change = NAN;
  for (int halvings = 2; std::ldexp(std::abs(reach), -halvings) > nearest;
       halvings += quick ? 3 : 2) {
    const double offset = std::ldexp(reach, -halvings);
    const double value = function(place + offset);
    if (!std::isfinite(value)) break;
    const double earlier = std::exchange(change, std::abs(value - std::exchange(before, value)));
    area = std::max(area, std::abs(value * offset));
    if (change > 1.5 * earlier && change * std::abs(offset) > 1e-10 * area) {
      width = std::abs(offset);
      height = change;
    }
  }
  return change < 0.1 * height ? width : std::nullopt;
}

}  // namespace

std::vector<double> cuts_at_narrow_features(const RealFunction& function,
                                            const std::vector<RealFunction>& parts, double lower,
                                            double upper, bool quick) {
  if (!(lower < upper)) return {lower, upper};
  std::set<double> places;
  if (lower <= 0 && upper >= 0) places.insert(0);
  if (!quick) places.insert({lower, upper});
  if (!parts.empty()) {
    const auto grid = scan_of(lower, upper, quick);
    for (const auto& part : parts) add_sign_changes(part, grid, places);
  }
  std::set<double> cuts{lower, upper};
  for (const double place : places) {
    if (std::isinf(place)) continue;
    for (const double end : {lower, upper}) {
      const double reach = std::isinf(end) ? std::copysign(place, end) : end - place;
      const auto width = width_at(function, place, reach, quick);
      if (!width) continue;
      cuts.insert(place);
      // Quadrature crowds its points at the ends of a piece, so the pieces can grow quickly.
      for (int power = 7; std::ldexp(*width, power) < std::abs(reach) / 2; power += 10)
        cuts.insert(place + std::copysign(std::ldexp(*width, power), reach));
    }
  }
  return {cuts.begin(), cuts.end()};
}

}  // namespace orrery::toolkits
