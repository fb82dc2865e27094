#include <boost/math/quadrature/gauss_kronrod.hpp>
#include <cmath>

#include "toolkits/common/numerics.hpp"

// Globally adaptive Gauss-Kronrod quadrature. A finite range is mapped by x = end + h u², which
// removes square-root singularities, and an infinite one by x = end + exp(u), which suits any
// scale.
namespace orrery::toolkits {
namespace {

struct Effort {
  int panels;        // to begin with, on each half of a finite range
  double scan_step;  // in u, on an infinite range
  double tolerance;
  std::size_t max_panels;
};
constexpr Effort thorough{8, 0.125, 1e-11, 20'000};
constexpr Effort quick{1, 2, 1e-8, 500};
// For an integrand that looked like zero everywhere, and may be a narrow peak.
constexpr Effort searching{1000, 1.0 / 256, 1e-11, 20'000};
// An estimated error beyond this share of the result is a refusal.
constexpr double max_error = 1e-6;

struct Sum {
  double value = 0;
  double magnitude = 0;  // the integral of |f|
  double error = 0;

  Sum operator+(const Sum& other) const {
    return {value + other.value, magnitude + other.magnitude, error + other.error};
  }
  bool is_within(double share) const {
    return error <=
           share * std::max(std::abs(value), 1e-3 * magnitude) + 1e-305;  // or it underflows
  }
};

struct Panel {
  double lower;
  double upper;
  double at_lower;  // NaN at an end of the range
  double at_upper;
  double at_middle = 0;
  Sum sum;
};

Panel measured(const RealFunction& function, Panel panel) {
  using Kronrod = boost::math::quadrature::gauss_kronrod<double, 21>;
  using Gauss = boost::math::quadrature::gauss<double, 10>;
  const auto& nodes = Kronrod::abscissa();
  const auto& weights = Kronrod::weights();
  const double half = (panel.upper - panel.lower) / 2;
  const double middle = panel.lower + half;
  panel.at_middle = function(middle);
  double fine = weights[0] * panel.at_middle;
  double magnitude = std::abs(fine);
  double coarse = 0;
  double hidden = 0;
  for (const double side : {-half, half}) {
    double last = 0;
    double before = 0;
    for (std::size_t node = 1; node < nodes.size(); ++node) {
      before = std::exchange(last, function(middle + side * nodes[node]));
      fine += weights[node] * last;
      magnitude += weights[node] * std::abs(last);
      if (node % 2 == 1) coarse += Gauss::weights()[node / 2] * last;
    }
    // Neither rule sees a jump between the outermost node and the edge.
    const double jump = std::abs((side < 0 ? panel.at_lower : panel.at_upper) - last);
    if (std::isfinite(jump) && jump > 2 * std::abs(last - before)) {
      hidden += jump * (1 - nodes.back());
    }
  }
  panel.sum = {fine * half, magnitude * half, (std::abs(fine - coarse) + hidden) * half};
  return panel;
}

Sum adaptive(const RealFunction& function, double lower, double upper, int count, Effort effort) {
  std::vector<Panel> panels;
  Sum total;
  double at_lower = NAN;
  for (int index = 0; index < count; ++index) {
    const double from = std::lerp(lower, upper, double(index) / count);
    const double to = std::lerp(lower, upper, double(index + 1) / count);
    const double at_upper = index + 1 < count ? function(to) : NAN;
    panels.push_back(measured(function, {from, to, std::exchange(at_lower, at_upper), at_upper}));
    total = total + panels.back().sum;
  }
  require(std::isfinite(total.magnitude),
          "the integrand is undefined or infinite in part of the range");
  const auto error_of = [](const Panel& panel) { return panel.sum.error; };
  std::ranges::make_heap(panels, {}, error_of);
  while (!total.is_within(effort.tolerance) && panels.size() < effort.max_panels) {
    const Panel worst = panels.front();
    const double middle = worst.lower + (worst.upper - worst.lower) / 2;
    if (middle - worst.lower < 1e-14 * std::abs(middle) + 1e-140) break;
    const auto left = measured(function, {worst.lower, middle, worst.at_lower, worst.at_middle});
    const auto right = measured(function, {middle, worst.upper, worst.at_middle, worst.at_upper});
    if (!std::isfinite(left.sum.magnitude + right.sum.magnitude)) break;
    std::ranges::pop_heap(panels, {}, error_of);
    panels.pop_back();
    for (const auto& part : {left, right}) {
      panels.push_back(part);
      std::ranges::push_heap(panels, {}, error_of);
    }
    total = total + left.sum + right.sum +
            Sum{-worst.sum.value, -worst.sum.magnitude, -worst.sum.error};
  }
  total = {};
  for (const auto& panel : panels) total = total + panel.sum;
  return total;
}

// From `end` to infinity in the direction of `sign`.
Sum to_infinity(const RealFunction& function, double end, double sign, Effort effort) {
  const RealFunction mapped = [&](double u) {
    const double distance = std::exp(u);
    return function(end + sign * distance) * distance;
  };
  // Formulas overflow far out, where they no longer matter, so find the stretch that does.
  constexpr double reach = 80;
  std::vector<std::pair<double, double>> heights;
  double peak = 0;
  for (int step = 0; step * effort.scan_step <= 2 * reach; ++step) {
    const double u = step * effort.scan_step - reach;
    if (const double height = std::abs(mapped(u)); std::isfinite(height)) {
      heights.emplace_back(u, height);
      peak = std::max(peak, height);
    }
  }
  require(!heights.empty(), "the integrand is undefined or infinite in part of the range");
  if (peak == 0) return {};
  const double negligible = 1e-3 * effort.tolerance * peak;
  const auto matters = [&](const auto& point) { return point.second > negligible; };
  double tails = 0;
  const auto edge = [&](std::pair<double, double> point, double step) {
    auto [u, height] = point;
    for (; height > negligible && std::abs(u) < 300; u += step) {
      const double next = std::abs(mapped(u + step));
      if (!std::isfinite(next)) break;
      height = next;
    }
    tails += height;
    return u;
  };
  const double lower = edge(*std::ranges::find_if(heights, matters), -effort.scan_step);
  const double upper =
      edge(*std::find_if(heights.rbegin(), heights.rend(), matters), effort.scan_step);
  if (tails > 1e-3 * peak) return {0, peak, tails};
  const int count = static_cast<int>(std::ceil((upper - lower) / (8 * effort.scan_step)));
  return adaptive(mapped, lower, upper, count, effort) + Sum{.error = tails};
}

Sum across(const RealFunction& function, double lower, double upper, Effort effort) {
  // Peaks and singularities favour zero.
  if (lower < 0 && upper > 0 && (effort.panels > 1 || std::isinf(upper - lower))) {
    return across(function, lower, 0, effort) + across(function, 0, upper, effort);
  }
  if (std::isinf(upper)) return to_infinity(function, lower, 1, effort);
  if (std::isinf(lower)) return to_infinity(function, upper, -1, effort);
  const double half = upper / 2 - lower / 2;
  const auto from_end = [&](double end, double span) {
    const auto mapped = [&](double u) { return function(end + span * u * u) * 2 * half * u; };
    Sum sum = adaptive(mapped, 0, 1, effort.panels, effort);
    // A peak at the end may be narrower than the first panel's nodes can see.
    for (double width = 1e-3; sum.magnitude == 0 && effort.panels > 1 && width > 1e-20;) {
      if (std::abs(mapped(width)) > 0) sum = adaptive(mapped, 0, 1e3 * width, 64, effort);
      width *= 1e-3;
    }
    return sum;
  };
  return from_end(lower, half) + from_end(upper, -half);
}

double integrated(const RealFunction& function, double lower, double upper, Effort effort) {
  require(!std::isnan(lower) && !std::isnan(upper), "a bound of the integral is undefined");
  if (lower == upper) return 0;
  if (lower > upper) return -integrated(function, upper, lower, effort);
  Sum sum = across(function, lower, upper, effort);
  if (sum.magnitude == 0 && effort.panels > 1) sum = across(function, lower, upper, searching);
  // An inner range shrinks to nothing at a corner, where only rounding is left of the integrand.
  const bool is_sliver = effort.panels == 1 && upper - lower < 1e-6 * std::abs(upper) &&
                         sum.error < 1e-2 * sum.magnitude;
  require(sum.is_within(max_error) || is_sliver,
          "the integral from {:g} to {:g} diverges, or is too singular or oscillatory to compute",
          lower, upper);
  return std::abs(sum.value) < 1e-15 * sum.magnitude ? 0 : sum.value;
}

}  // namespace

double integral(const RealFunction& function, double lower, double upper) {
  return integrated(function, lower, upper, thorough);
}

double nested_integral(const RealFunction& function, double lower, double upper) {
  return integrated(function, lower, upper, quick);
}

}  // namespace orrery::toolkits
