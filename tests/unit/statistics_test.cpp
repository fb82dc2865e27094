#include "evaluation/statistics.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>
#include <vector>

namespace orrery {
namespace {

// Its ends are, by definition, the shares from which the observed one is 1.96 deviations away.
TEST(Wilson, EndsSolveTheScoreEquation) {
  std::mt19937 random(5);
  for (int round = 0; round < 500; ++round) {
    const int count = 1 + static_cast<int>(random() % 5000);
    const double share = static_cast<double>(random() % (count + 1)) / count;
    const Interval interval = wilson_interval(share, count);
    for (const double end : {interval.low, interval.high}) {
      EXPECT_NEAR(std::pow(share - end, 2), 3.841458820694124 * end * (1 - end) / count, 1e-12);
    }
    EXPECT_LT(interval.low, interval.high);
  }
}

TEST(PassAtK, EqualsTheShareOfSubsetsWithARightAttempt) {
  constexpr int n = 7;
  for (int correct = 0; correct <= n; ++correct) {
    for (int k = 1; k <= n; ++k) {
      double subsets = 0;
      double passing = 0;
      for (unsigned set = 0; set < 1U << n; ++set) {
        if (std::popcount(set) != k) continue;
        ++subsets;
        if (std::countr_zero(set) < correct) ++passing;
      }
      EXPECT_NEAR(pass_at_k(n, correct, k), passing / subsets, 1e-12);
    }
  }
}

TEST(PairedDifference, ALargeSignTestApproachesTheNormalOne) {
  std::vector<double> differences(50'300, 1.0);
  differences.resize(100'000, -1.0);
  const double z = (600.0 - 1) / std::sqrt(100'000.0);
  EXPECT_NEAR(paired_difference(differences).p_value, std::erfc(z / std::sqrt(2.0)), 1e-5);
}

TEST(PairedDifference, EqualRunsAreNotSignificantNorCertainlyEqual) {
  const auto result = paired_difference(std::vector<double>(10, 0.0));
  EXPECT_EQ(result.p_value, 1);
  EXPECT_LT(result.interval.low, 0);
}

}  // namespace
}  // namespace orrery
