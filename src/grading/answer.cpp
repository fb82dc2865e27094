#include "grading/answer.hpp"

#include <algorithm>

#include "grading/choice.hpp"
#include "grading/marks.hpp"
#include "grading/open_answer.hpp"
#include "grading/structure.hpp"
#include "units/notation.hpp"

namespace orrery {

using namespace grading;

std::optional<std::string> extract_answer(std::string_view reply, const Question& question) {
  const auto said = what_is_said(reply);
  if (!question.options.empty()) return extract_choice(said, question);
  if (auto parts = labelled_answers(said); !parts.empty()) return parts;
  const auto answers = open_answers(said);
  if (answers.empty()) return std::nullopt;
  // After a calculation, a closing remark is not the answer.
  const auto measures = [](const auto& answer) {
    return holds_one_quantity(plain_notation(answer));
  };
  const bool numerical =
      !question.unit.empty() || question.text.find_first_of("0123456789") != std::string::npos;
  const auto measured =
      numerical && answers.size() > 1 ? std::ranges::find_if(answers, measures) : answers.end();
  return measured == answers.end() ? answers.front() : *measured;
}

Agreement compare_answers(std::string_view a, std::string_view b, const Question& question,
                          double tolerance) {
  if (a == b) return Agreement::Same;
  if (!question.options.empty()) return Agreement::Different;
  const Context context(question, {.tolerance = tolerance});
  const auto first = read_parts(a);
  const auto second = read_parts(b);
  // Either may stand as the reference, but each part of both must be matched.
  const auto one = compare(first, second, {}, context).kind;
  const auto other = compare(second, first, {}, context).kind;
  const auto either = [&](Verdict::Kind kind) { return one == kind || other == kind; };
  if (either(Verdict::Kind::Correct)) {
    const bool same_size = first.parts.size() == second.parts.size();
    return same_size || one == other ? Agreement::Same : Agreement::Unknown;
  }
  return either(Verdict::Kind::Wrong) ? Agreement::Different : Agreement::Unknown;
}

}  // namespace orrery
