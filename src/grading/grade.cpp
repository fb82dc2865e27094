#include "grading/grade.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/names.hpp"
#include "base/text.hpp"
#include "grading/answer.hpp"
#include "grading/marks.hpp"
#include "grading/open_answer.hpp"
#include "grading/structure.hpp"
#include "questions/latex.hpp"
#include "units/scan.hpp"

namespace orrery {
namespace {

using namespace grading;

// The gold's letters in order, from "B", "(b)", "B, D" or ["B", "D"].
std::string gold_letters(const Gold& gold) {
  std::string letters;
  for (const char c : as_text(gold.answer)) {
    if (std::string_view(" ,;()[]\"").contains(c)) continue;
    letters += scan::is_lower(c) ? static_cast<char>(c - ' ') : c;
  }
  std::ranges::sort(letters);
  return letters;
}

std::optional<std::string> choice_problem(const Question& question, const Gold& gold) {
  if (question.options.empty()) return "a choice needs options";
  if (question.options.size() > max_options) {
    return fmt::format("there are more than {} options", max_options);
  }
  const auto letters = gold_letters(gold);
  const char last = option_letter(question.options.size() - 1);
  if (letters.empty() || letters.front() < 'A' || letters.back() > last ||
      std::ranges::adjacent_find(letters) != letters.end()) {
    return fmt::format("the gold answer \"{}\" is not a letter from A to {}",
                       clip(as_text(gold.answer), 60), last);
  }
  if (letters.size() > 1 && !question.multiple) {
    return "the gold answer has several letters, but the question is not marked \"multiple\"";
  }
  return std::nullopt;
}

bool has_unbalanced_braces(std::string_view text) {
  const auto count = [&](char brace) {
    return std::ranges::count(replace_all(text, std::string{'\\', brace}, ""), brace);
  };
  return count('{') != count('}');
}

// A gold may be written like a reply, with a box around its answer.
Part expected_parts(const Gold& gold) {
  const auto* text = gold.answer.if_string();
  if (!text || !std::string_view(*text).contains("\\boxed")) return parts_of(gold.answer);
  return read_parts(extract_answer(*text, {}).value_or(""));
}

std::optional<std::string> open_problem(const Gold& gold, const Part& expected) {
  const auto text = as_text(gold.answer);
  const auto unreadable = [&](std::string_view why) {
    return fmt::format("the gold answer \"{}\" {}", clip(text, 60), why);
  };
  if (gold.answer.is_string() && has_unbalanced_braces(text))
    return unreadable("has unbalanced braces");
  if (trim(text).empty() || expected.text.empty() || expected.text == "{}")
    return "the gold answer is empty";
  if (expected.text.contains("/())") || expected.text.contains("sqrt()"))
    return unreadable("lacks an argument");
  if (!expected.parts.empty()) return std::nullopt;
  const bool quantity = gold.kind.value_or(kind_of_value(expected.text)) == AnswerKind::Quantity;
  if (quantity && !holds_one_quantity(expected.text))
    return unreadable("is not one finite quantity");
  if (gold.kind == AnswerKind::Expression && !is_formula(expected.text) &&
      expected.text.find_first_of("\\,") == std::string::npos) {
    return unreadable("is not an expression");
  }
  return std::nullopt;
}

bool is_choice(const Question& question, const Gold& gold) {
  return !question.options.empty() || gold.kind == AnswerKind::Choice;
}

Verdict grade_choice(std::string_view reply, const Question& question, const Gold& gold) {
  const auto letters = extract_answer(reply, question);
  if (!letters) {
    return {.reason = question.multiple ? "the reply picks no option"
                                        : "the reply picks no single option"};
  }
  const auto wanted = gold_letters(gold);
  if (*letters == wanted) return {Verdict::Kind::Correct, *letters, "the right option"};
  return {Verdict::Kind::Wrong, *letters, fmt::format("the gold answer is {}", wanted)};
}

struct Found {
  std::string text;
  Part parts;
};

// The gold's keys and dimension help to find the answer; its values never do.
std::optional<Found> find_answer(std::string_view reply, const Part& expected,
                                 const Context& context) {
  const bool keyed = expected.shape == Part::Shape::Record;
  const auto text = keyed ? without_thinking(reply) : "";
  if (const auto record = keyed ? find_record(text, expected) : std::nullopt)
    return Found{record->text, *record};
  const auto said = what_is_said(reply);
  if (const auto parts = expected.parts.empty() ? "" : labelled_answers(said); !parts.empty()) {
    return Found{parts, read_parts(parts)};
  }
  const auto answers = open_answers(said);
  if (answers.empty()) return std::nullopt;
  const bool may_look_back = answers.size() > 1 && is_quantity(expected.text);
  const auto& answer =
      answers[may_look_back ? first_that_measures(answers, expected.text, context) : 0];
  Found found{answer, read_parts(answer)};
  if (!keyed || !found.parts.parts.empty()) return found;
  const auto lines = find_keyed_lines(text, expected);
  return lines ? Found{lines->text, *lines} : found;
}

double share_of(const Verdict& verdict, Verdict::Kind kind) {
  if (verdict.fields.empty()) return verdict.kind == kind ? 1 : 0;
  return static_cast<double>(std::ranges::count(verdict.fields, kind, &Verdict::Field::kind)) /
         static_cast<double>(verdict.fields.size());
}

}  // namespace

double Verdict::score() const { return share_of(*this, Kind::Correct); }

double Verdict::undecided_share() const { return share_of(*this, Kind::Undecided); }

void Verdict::add_up_fields() {
  const auto right = std::ranges::count(fields, Kind::Correct, &Field::kind);
  const auto open = std::ranges::count(fields, Kind::Undecided, &Field::kind);
  const auto passes = [&](auto count) {
    return double(count) / double(fields.size()) >= pass_mark;
  };
  kind = passes(right + open) ? Kind::Undecided : Kind::Wrong;
  if (passes(right)) kind = Kind::Correct;
  reason = fmt::format("{} of {} parts are right", right, fields.size());
}

JsonObject to_json(const Verdict& verdict) {
  JsonObject json{{"correct", verdict.correct()},
                  {"verdict", name_of(verdict.kind)},
                  {"extracted", verdict.extracted},
                  {"reason", verdict.reason},
                  {"score", verdict.score()}};
  JsonArray fields;
  for (const auto& field : verdict.fields) {
    fields.push_back(JsonObject{{"path", field.path},
                                {"verdict", name_of(field.kind)},
                                {"expected", field.expected},
                                {"found", field.found}});
  }
  if (!fields.empty()) json["fields"] = std::move(fields);
  return json;
}

std::optional<std::string> gold_problem(const Question& question, const Gold& gold) {
  return is_choice(question, gold) ? choice_problem(question, gold)
                                   : open_problem(gold, expected_parts(gold));
}

Verdict grade(std::string_view reply, const Question& question, const Gold& gold,
              const GradingOptions& options) {
  if (auto problem = gold_problem(question, gold)) {
    return {.kind = Verdict::Kind::Undecided, .reason = std::move(*problem)};
  }
  if (is_choice(question, gold)) return grade_choice(reply, question, gold);
  if (has_lost_backslashes(reply) && gold.answer.is_string() &&
      !has_lost_backslashes(gold.answer.get_string())) {
    return grade(mended_latex(reply), question, gold, options);
  }

  const auto expected = expected_parts(gold);
  const Context context(question, options);
  // A gold of several sentences has no one sentence that is its answer.
  const bool echoed = trim(reply) == trim(as_text(gold.answer));
  auto found =
      echoed ? Found{std::string(trim(reply)), expected} : find_answer(reply, expected, context);
  if (!found) return {.reason = "the reply gives no answer"};
  auto verdict = compare(found->parts, expected, gold.kind, context);
  verdict.extracted = std::move(found->text);
  return verdict;
}

}  // namespace orrery
