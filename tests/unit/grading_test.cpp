#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "base/text.hpp"
#include "grading/answer.hpp"
#include "grading/cases.hpp"
#include "grading/grade.hpp"

namespace orrery {
namespace {

const Question choice{.options = {"Nucleus", "Ribosome", "Mitochondrion", "Lysosome"}};

std::string repeated(std::string_view piece, std::size_t bytes) {
  std::string text;
  while (text.size() < bytes) text += piece;
  return text;
}

TEST(ExtractAnswer, GivesTheAnswerWithoutItsMark) {
  EXPECT_EQ(extract_answer(R"(B = 2 T at first, so \boxed{1.3 T})", {}), "1.3 T");
  EXPECT_EQ(extract_answer("1.3 T", {}), "1.3 T");
  EXPECT_EQ(extract_answer("**Answer: $x^2$**. It is even.", {}), "x^2");
  EXPECT_EQ(extract_answer(R"({"answer": "\frac{\nu}{2}", "confidence": 1})", {}),
            R"(\frac{\nu}{2})");
  EXPECT_EQ(extract_answer(R"({"answer": 1.38})", {}), "1.38");
  EXPECT_EQ(extract_answer("<think>Answer: 5", {}), std::nullopt);
  EXPECT_EQ(extract_answer("I don't know.", {}), std::nullopt);
}

TEST(CompareAnswers, SettlesWhatRulesCan) {
  EXPECT_EQ(compare_answers("1.3 T", "1300 mT", {}), Agreement::Same);
  EXPECT_EQ(compare_answers("95.1", "100", {}), Agreement::Same);
  EXPECT_EQ(compare_answers("95.1", "100", {}, 0.01), Agreement::Different);
  EXPECT_EQ(compare_answers("2", "2000 J", {.unit = "kJ"}), Agreement::Same);
  EXPECT_EQ(compare_answers("(x+1)^2", "x^2+2x+1", {}), Agreement::Same);
  EXPECT_EQ(compare_answers("x = 1, y = 2", "x = 1, y = 3", {}), Agreement::Different);
  EXPECT_EQ(compare_answers("It gets warmer", "It heats up", {}), Agreement::Unknown);
  EXPECT_EQ(compare_answers("B", "C", choice), Agreement::Different);
}

TEST(Grade, AnUnreadableGoldEarnsNothing) {
  const Gold gold{.answer = R"(\frac{3}{)"};
  EXPECT_TRUE(gold_problem({}, gold));
  EXPECT_EQ(grade(R"(\frac{3}{)", {}, gold).kind, Verdict::Kind::Undecided);
}

TEST(Grade, AMegabyteOfThinkingIsSkipped) {
  const auto reply = "<think>" + repeated("The answer is A. ", 1 << 20) + "</think>Answer: D";
  EXPECT_EQ(extract_answer(reply, choice), "D");
}

TEST(Grade, DeepNestingIsNotCorrectAndOverflowsNoStack) {
  for (const auto* piece :
       {"(", "{", "[", "\\frac{", "\\boxed{", "2^", "sin ", "-", "|", "{\"a\":"}) {
    const auto reply = "Answer: " + repeated(piece, 30'000);
    EXPECT_FALSE(grade(reply, choice, {.answer = "A"}).correct());
    for (const Json& gold : {Json("12 m"), Json("x^2"), Json(JsonObject{{"a", 1}})}) {
      EXPECT_FALSE(grade(reply, {}, {.answer = gold}).correct()) << piece;
    }
  }
}

TEST(Grade, ThreadsGiveTheSameVerdicts) {
  std::vector<GradingCase> cases;
  read_grading_cases(TEST_DATA "/grading-cases.jsonl", [&](auto& one) { cases.push_back(one); });
  const auto verdicts = [&] {
    JsonArray all;
    for (const auto& one : cases)
      all.push_back(to_json(grade(one.response, one.question, one.gold)));
    return all;
  };
  std::vector<JsonArray> results(16);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (auto& result : results) threads.emplace_back([&] { result = verdicts(); });
  }
  const auto alone = verdicts();
  for (const auto& result : results) EXPECT_EQ(result, alone);
}

TEST(Grade, HoldsItsPromisesOnRandomText) {
  const auto pieces = split(
      "Answer: ~the answer is ~\\boxed{~\\frac~\\sqrt~\\text{~{~}~(~)~[~]~\"answer\": "
      "~\"~'~<answer>~"
      "A~C~a~x~e~0~2~1.5~10^~-~+~*~**~/~^~_~=~<~,~, ~.~. ~:~ ~ ~\n~ or ~ and ~not ~m~kJ~°C~%~±~π~²~"
      "î~sin~|~$~\\~\\[~```~Ribosome~yes~⟨~⟩~(a) ~million~\\begin{pmatrix}~&",
      '~');
  std::mt19937 random(3);
  const auto text = [&] {
    std::string made;
    for (auto count = random() % 9; count > 0; --count) made += pieces[random() % pieces.size()];
    return made;
  };
  for (int round = 0; round < 3000; ++round) {
    const auto a = text();
    const auto b = text();
    SCOPED_TRACE(testing::Message() << a << " | " << b);
    ASSERT_EQ(compare_answers(a, b, {}), compare_answers(b, a, {}));
    const auto letter = extract_answer(a, choice).value_or("A");
    ASSERT_TRUE(letter.size() == 1 && letter >= "A" && letter <= "D");
    const Gold gold{.answer = Json(b)};
    ASSERT_EQ(grade(b, {}, gold).correct(), !gold_problem({}, gold));
    ASSERT_TRUE(parse_json(dump_json(to_json(grade(a, {.text = a, .unit = text()}, gold)))));
  }
}

}  // namespace
}  // namespace orrery
