#include "training/regression.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace orrery::routing {
namespace {

TEST(Contests, WeightsOfIndicatorsAreLogOddsAgainstNoWinner) {
  Contests contests;
  for (int i = 0; i < 1000; ++i) {
    contests.add_row(std::array{1.0, 0.0}, i < 600);
    contests.add_row(std::array{0.0, 1.0}, i >= 700);
    contests.end_contest();
  }
  const auto weights = contests.fit({{0, 0}, {1e-6, 1e-6}});
  EXPECT_NEAR(weights[0], std::log(6), 0.01);
  EXPECT_NEAR(weights[1], std::log(3), 0.01);
}

// At the optimum the prior's pull equals the data's, also where the data alone have no optimum.
TEST(Contests, TheFitIsStationaryFromAnyPrior) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const int count = 1 + static_cast<int>(random() % 50);
    const int wins = static_cast<int>(random() % (count + 1));
    const double mean = static_cast<double>(random() % 61) - 30;
    Contests contests;
    for (int i = 0; i < count; ++i) {
      contests.add_row(std::array{1.0}, i < wins);
      contests.end_contest();
    }
    const double weight = contests.fit({{mean}, {0.5}})[0];
    EXPECT_NEAR(wins - count / (1 + std::exp(-weight)), 0.5 * (weight - mean), 0.1);
  }
}

}  // namespace
}  // namespace orrery::routing
