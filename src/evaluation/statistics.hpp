#pragma once

#include <cstdint>
#include <span>

namespace orrery {

struct Interval {
  double low = 0;
  double high = 0;
};

// Wilson's 95% interval for a share of `count` questions. Where each question's score is a mean
// over epochs it errs on the wide side, since no score in [0, 1] varies more than a right-or-wrong
// one.
Interval wilson_interval(double share, std::int64_t count);

// The chance that `k` of `n` attempts, drawn without replacement, include one of `correct` right
// ones: 1 - C(n - correct, k) / C(n, k).
double pass_at_k(int n, int correct, int k);

struct PairedDifference {
  double mean = 0;
  double standard_error = 0;
  Interval interval;  // 95%
  std::int64_t gains = 0;
  std::int64_t losses = 0;
  double p_value = 1;
};

// Of per-question differences in [-1, 1]. The interval is Agresti and Min's, which adds half a
// question to each of the four cells so that it never has zero width. The p-value is the exact
// two-sided sign test's, which for right-or-wrong scores is McNemar's.
PairedDifference paired_difference(std::span<const double> differences);

}  // namespace orrery
