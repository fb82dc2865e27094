#include <gtest/gtest.h>

#include <algorithm>
#include <ctime>
#include <random>

#include "tests/fuzz/targets.hpp"

namespace orrery::fuzz {
namespace {

class Fuzz : public testing::TestWithParam<Target> {
 protected:
  // A seed, cut at two places.
  std::array<std::string, 3> pieces() {
    const auto& seed = seeds[random() % seeds.size()];
    const auto start = random() % seed.size();
    const auto middle = seed.substr(start, 1 + random() % 8);
    return {seed.substr(0, start), middle, seed.substr(start + middle.size())};
  }

  static void check(const std::string& input) {
    EXPECT_NO_THROW(GetParam().check(input)) << input.substr(0, 1000);
  }

  std::vector<std::string> seeds = GetParam().seeds();
  static inline std::mt19937 random{1};  // so that --gtest_repeat draws new inputs
};

TEST_P(Fuzz, SeedsAndTheirSplicesKeepThePromises) {
  for (const auto& seed : seeds) check(seed);
  for (int round = 0; round < 300; ++round) {
    auto [before, middle, after] = pieces();
    check(before.append(pieces()[1]).append(after));
  }
}

TEST(FuzzFinding, AnAnswerThatIsCutShortKeepsItsCharactersWhole) {
  const auto answer = std::ranges::find(targets(), "answer", &Target::name);
  for (const auto* mark : {"Final answer: ", "Final answer:\n", "<answer>", "\\boxed{"}) {
    for (const auto* start : {"", "x"}) {
      std::string input = std::string("1\n") + mark + start;
      while (input.size() < 70'000) input += "é";
      EXPECT_NO_THROW(answer->check(input)) << mark << start;
    }
  }
}

// Finds what short inputs cannot: recursion without a limit, and time that grows as a square.
// tests/fuzz/run runs it.
TEST_P(Fuzz, DISABLED_AMegabyteOfRepetitionIsQuick) {
  for (int round = 0; round < 100; ++round) {
    const auto [before, middle, after] = pieces();
    std::string input = before;
    while (input.size() < 1'000'000) input += middle;
    const auto start = std::clock();
    check(input + after);
    ASSERT_LT(std::clock() - start, 10 * CLOCKS_PER_SEC) << before << "«" << middle << "»" << after;
  }
}

INSTANTIATE_TEST_SUITE_P(Parsers, Fuzz, testing::ValuesIn(targets().begin(), targets().end()),
                         [](const auto& test) { return std::string(test.param.name); });

}  // namespace
}  // namespace orrery::fuzz
