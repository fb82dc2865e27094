#include <gtest/gtest.h>

#include <atomic>
#include <random>

#include "base/parallel.hpp"
#include "episode/model_json.hpp"
#include "episode/prompts.hpp"
#include "models/budget.hpp"

namespace orrery {
namespace {

std::string read_field(std::string_view text) {
  return std::string(text_at(find_json_object(text, {"x"}).value_or(nullptr), "/x"));
}

TEST(ModelJson, LatexSurvivesWithSingleOrDoubledBackslashes) {
  const std::vector<std::string> pieces{R"(\frac{a}{b})", R"(\beta)",  R"(\theta)", R"(\nu)",
                                        R"(\upsilon)",    R"(\times)", R"(\rho)",   R"(\nabla)",
                                        R"(\boxed{B})",   R"(\,)",     "{",         "Å",
                                        R"(\left\{)"};
  std::mt19937 random(3);
  for (int round = 0; round < 500; ++round) {
    std::string meant;
    std::string sloppy;
    for (int i = 0; i < 6; ++i) {
      const auto& piece = pieces[random() % pieces.size()];
      const bool breaks = random() % 3 == 0;
      meant += piece + (breaks ? "\nthen " : " ");
      sloppy += piece + (breaks ? "\\nthen " : " ");
    }
    EXPECT_EQ(read_field("Well {so}: {\"x\": \"" + sloppy + "\"} done"), meant);
    EXPECT_EQ(read_field(dump_json(JsonObject{{"x", meant}})), meant);
  }
}

TEST(ModelJson, ACarefulWritersLineMayBeginWithU) {
  EXPECT_EQ(read_field(R"({"x": "\\alpha = 1\nu = 2 \u00c5"})"), "\\alpha = 1\nu = 2 Å");
}

TEST(ModelJson, CodeInArgumentsKeepsItsLineBreaks) {
  const auto json = find_json_object(R"({"arguments": {"code": "h = 1\ne = 2\nu = 3"}})", {});
  EXPECT_EQ(text_at(json.value(), "/arguments/code"), "h = 1\ne = 2\nu = 3");
}

TEST(ModelJson, TheLastObjectWithTheKeyWins) {
  EXPECT_EQ(read_field(R"({"x": "draft"} {"broken {"x": "final"} {"y": 1})"), "final");
}

TEST(ModelJson, AnyTextIsReadOrRefused) {
  constexpr std::string_view alphabet = "{}\"\\:,x1 un[]\n";
  std::mt19937 random(4);
  for (int round = 0; round < 3000; ++round) {
    std::string text = R"({"x":)";
    for (auto i = random() % 12; i > 0; --i) text += alphabet[random() % alphabet.size()];
    const auto json = find_json_object(text, {"x"});
    EXPECT_TRUE(!json || json->as_object().contains("x")) << text;
  }
  std::string unclosed;
  for (int i = 0; i < 50'000; ++i) unclosed += R"({"x":)";
  EXPECT_FALSE(find_json_object(unclosed, {"x"}));
}

TEST(Prompts, AValueIsNeverReadAsATemplate) {
  EXPECT_EQ(Prompts().render("question.text", {{"text", "{{text}}"}}), "Question:\n{{text}}");
}

TEST(Budget, IsNeverPassedAndAlwaysComesToAnEnd) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    constexpr std::int64_t limit = 2000;
    Budget budget({limit}, {});
    std::atomic<std::int64_t> committed = 0;
    parallel_for(100, 16, [&](std::size_t episode) {
      Budget::Account account(budget);
      parallel_for(3, 3, [&](std::size_t call) {
        std::mt19937 random(seed + 100 * episode + 10'000 * call);
        const auto most = static_cast<std::int64_t>(1 + random() % 50);
        const auto charged = static_cast<std::int64_t>(random() % (most + 1));
        if (!account.reserve({most}, {})) return;
        EXPECT_LE(committed += most, limit);
        committed -= most - charged;
        account.settle({most}, {charged});
      });
    });
    EXPECT_GT(committed, limit - 50);
  }
}

}  // namespace
}  // namespace orrery
