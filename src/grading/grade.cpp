#include "grading/grade.hpp"

#include <algorithm>

#include "grading/answer.hpp"

namespace orrery {

double Verdict::score() const {
  if (fields.empty()) return correct() ? 1 : 0;
  return static_cast<double>(std::ranges::count(fields, Kind::Correct, &Field::kind)) /
         static_cast<double>(fields.size());
}

std::optional<std::string> gold_problem(const Question&, const Gold& gold) {
  if (as_text(gold.answer).empty()) return "the gold answer is empty";
  return std::nullopt;
}

Verdict grade(std::string_view reply, const Question& question, const Gold& gold,
              const GradingOptions& options) {
  const auto answer = extract_answer(reply, question);
  if (!answer) return {.reason = "the reply gives no answer"};
  const auto agreement =
      compare_answers(*answer, as_text(gold.answer), question, options.tolerance);
  if (agreement == Agreement::Same) return {Verdict::Kind::Correct, *answer, "equal"};
  if (agreement == Agreement::Different) return {Verdict::Kind::Wrong, *answer, "different"};
  return {Verdict::Kind::Undecided, *answer, "no rule settles it"};
}

}  // namespace orrery
