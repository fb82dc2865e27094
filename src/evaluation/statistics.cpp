#include "evaluation/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace orrery {
namespace {

constexpr double z95 = 1.959963984540054;

// P(X <= k) for X binomial with n trials at one half.
double fair_binomial_tail(std::int64_t n, std::int64_t k) {
  double log_term = -static_cast<double>(n) * std::log(2.0);
  double tail = 0;
  for (std::int64_t i = 0; i <= k; ++i) {
    tail += std::exp(log_term);
    log_term += std::log(static_cast<double>(n - i) / static_cast<double>(i + 1));
  }
  return tail;
}

}  // namespace

Interval wilson_interval(double share, std::int64_t count) {
  if (count == 0) return {0, 1};
  const auto n = static_cast<double>(count);
  const double weight = z95 * z95 / n;
  const double centre = share + weight / 2;
  const double half = z95 * std::sqrt((share * (1 - share) + weight / 4) / n);
  return {std::max(0.0, (centre - half) / (1 + weight)),
          std::min(1.0, (centre + half) / (1 + weight))};
}

double pass_at_k(int n, int correct, int k) {
  double all_wrong = 1;
  for (int i = 0; i < k; ++i) all_wrong *= std::max(0.0, double(n - correct - i) / (n - i));
  return 1 - all_wrong;
}

PairedDifference paired_difference(std::span<const double> differences) {
  PairedDifference result;
  const auto n = static_cast<double>(differences.size());
  double sum = 0;
  double squares = 0;
  for (const double difference : differences) {
    sum += difference;
    squares += difference * difference;
    if (difference > 0) ++result.gains;
    if (difference < 0) ++result.losses;
  }
  result.mean = sum / n;
  if (n > 1)
    result.standard_error = std::sqrt(std::max(0.0, squares - sum * sum / n) / n / (n - 1));
  const double centre = sum / (n + 2);
  const double half = z95 * std::sqrt(squares + 1 - sum * centre) / (n + 2);
  result.interval = {std::max(-1.0, centre - half), std::min(1.0, centre + half)};
  const auto fewer = std::min(result.gains, result.losses);
  result.p_value = std::min(1.0, 2 * fair_binomial_tail(result.gains + result.losses, fewer));
  return result;
}

}  // namespace orrery
