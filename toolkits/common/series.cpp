#include <cmath>

#include "toolkits/common/numerics.hpp"

namespace orrery::toolkits {
namespace {

constexpr int max_terms = 10'000'000;

// The limit of sums whose lengths double, if their error is a sum of powers of the length. Wynn's
// epsilon algorithm removes one power with every two columns.
std::optional<double> extrapolated(std::vector<long double> column, double magnitude) {
  // The algorithm also gives a value to sums that move apart, so they must be closing in at a
  // steady rate, and on much the same limit.
  const auto end = column.rbegin();
  const long double step = end[0] - end[1];
  const long double rate = step / (end[1] - end[2]);
  if (!(std::abs(rate) < 0.99 && std::abs(rate - (end[1] - end[2]) / (end[2] - end[3])) < 0.02))
    return std::nullopt;
  const long double rough = end[0] + step * rate / (1 - rate);
  std::vector<long double> before(column.size() + 1);
  std::optional<double> best;
  long double least = 1e-10 * magnitude;
  for (int order = 0; column.size() >= 3; ++order) {
    const auto last = column.end() - 1;
    const auto spread = std::abs(last[0] - last[-1]) + std::abs(last[0] - last[-2]);
    if (order % 2 == 0 && spread <= least && std::abs(*last - rough) < std::abs(step))
      std::tie(best, least) = std::pair(*last, spread);
    std::vector<long double> next;
    for (std::size_t row = 1; row < column.size(); ++row) {
      next.push_back(before[row] + 1 / (column[row] - column[row - 1]));
    }
    before = std::exchange(column, next);
  }
  return best;
}

double endless_sum(const RealFunction& term, double first) {
  std::vector<long double> sums;
  long double sum = 0;
  double magnitude = 0;
  double last = 0;
  double block_peak = 0;
  double earlier_peak = 0;
  for (int count = 1; count <= 1 << 22; ++count) {
    const double next = term(first + count - 1);
    if (!std::isfinite(next)) {
      // Factorials and powers overflow long after the terms have ceased to matter.
      require(std::abs(last) < 1e-14 * magnitude, "the term for {:g} is undefined or too large",
              first + count - 1);
      break;
    }
    sum += last = next;
    magnitude += std::abs(last);
    block_peak = std::max(block_peak, std::abs(last));
    if (count < 4 || (count & (count - 1)) != 0) continue;
    sums.push_back(sum);
    const bool shrinks = block_peak < 0.99 * earlier_peak;
    if (count >= 256 && block_peak * count < 1e-17 * magnitude) break;
    if (count >= 1 << 14 && shrinks) {
      if (const auto limit = extrapolated(sums, magnitude)) return *limit;
    }
    require(count < 1 << 22 || magnitude == 0,
            "the series diverges, or converges too slowly to sum");
    earlier_peak = std::exchange(block_peak, 0);
  }
  require(std::abs(sum) > 1e-9 * magnitude || magnitude < 1e3,
          "the terms cancel so much that rounding would spoil the sum");
  return static_cast<double>(sum);
}

}  // namespace

double series_sum(const RealFunction& term, double first, double last) {
  require(first == std::floor(first) && last == std::floor(last),
          "a sum runs between whole numbers, not from {:g} to {:g}", first, last);
  if (first > last) return 0;
  if (std::isinf(first)) {
    require(first < 0 && first != last, "a sum cannot begin and end at the same infinity");
    const double turn = std::isinf(last) ? 0 : last;
    return endless_sum([&](double n) { return term(-n); }, -turn) +
           series_sum(term, turn + 1, last);
  }
  if (std::isinf(last)) return endless_sum(term, first);
  require(last - first < max_terms, "a finite sum has at most {} terms", max_terms);
  long double sum = 0;
  for (int step = 0; step <= last - first; ++step) sum += term(first + step);
  return static_cast<double>(sum);
}

}  // namespace orrery::toolkits
