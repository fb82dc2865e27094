#include "episode/expert.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/text.hpp"
#include "episode/model_json.hpp"
#include "episode/schema.hpp"
#include "grading/answer.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_answer_bytes = 2000;
constexpr std::size_t max_evidence_bytes = 4000;

// Evidence comes first, so that a model which does not think beforehand works before it answers.
Json finding_schema(SchemaSupport support) {
  const SchemaWriter write{support};
  return write.object({{"evidence", write.text(1200)},
                       {"answer", write.text(300)},
                       {"confidence", JsonObject{{"type", "number"}}}});
}

std::string first_text(const Json& json, std::initializer_list<std::string_view> pointers) {
  for (const auto pointer : pointers) {
    const auto text = as_text(json_at(json, pointer));
    if (!trim(text).empty()) return std::string(trim(text));
  }
  return "";
}

// From 0.8, "0.8", 80 or "80%".
std::optional<double> read_confidence(const Json& field) {
  const auto text = as_text(field);
  double value = -1;
  std::from_chars(text.data(), text.data() + text.size(), value);
  if (value > 1 || text.ends_with('%')) value /= 100;
  return value >= 0 && value <= 1 ? std::optional(value) : std::nullopt;
}

// A long derivation ends in its result, so its end is what is kept.
std::string ending_of(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  text.remove_prefix(text.size() - max_bytes);
  while ((text.front() & 0xC0) == 0x80) text.remove_prefix(1);
  return "…" + std::string(text);
}

Finding read_sub_answer(std::string_view text, const Question& question) {
  if (const auto json = find_json_object(text, {"answer", "response", "finding", "conclusion"})) {
    return {.answer = first_text(*json, {"/answer", "/response", "/finding", "/conclusion"}),
            .evidence = first_text(*json, {"/evidence", "/reasoning"}),
            .confidence = read_confidence(json_at(*json, "/confidence"))};
  }
  // The expert saw no options, so what it marks as its answer is not read as a letter.
  auto answer = extract_answer(text, {.text = question.text});
  const auto last_line = trim(text.substr(text.rfind('\n') + 1));
  return {.answer = answer ? std::move(*answer) : ending_of(last_line, 300),
          .evidence = std::string(text)};
}

}  // namespace

std::vector<Part> question_parts(const Question& question, bool whole, const Prompts& prompts) {
  std::vector<Part> parts;
  parts.reserve(question.images.size() + 2);
  for (const auto& image : question.images) parts.push_back({.image = image});
  parts.push_back({prompts.render("question.text", {{"text", question.text}})});
  if (whole && !question.options.empty()) {
    std::string options;
    for (std::size_t i = 0; i < question.options.size(); ++i) {
      options += fmt::format("{}{}. {}", i ? "\n" : "", option_letter(i), question.options[i]);
    }
    parts.push_back({prompts.render("question.options", {{"options", options}})});
  } else if (whole && !question.unit.empty()) {
    parts.push_back({prompts.render("question.unit", {{"unit", question.unit}})});
  }
  return parts;
}

std::string answer_format(const Question& question, const Prompts& prompts) {
  if (!question.answer_shape.empty()) {
    return prompts.render("question.shaped_answer", {{"shape", question.answer_shape}});
  }
  if (question.options.empty()) return prompts.render("question.open_answer");
  return prompts.render(question.multiple ? "question.several_choices" : "question.one_choice");
}

Request expert_request(const State& state, const Delegate& delegate, SchemaSupport schema,
                       const Prompts& prompts) {
  const bool whole = delegate.view != View::SubQuestion;
  Message system{Role::System, {{prompts.render(whole ? "expert.solver_rules" : "expert.rules")}}};
  Message user{Role::User, question_parts(state.question, whole, prompts)};
  if (!whole) {
    const auto hint = prompts.render("expert.hint_" + lower(name_of(delegate.task_type)));
    user.parts.push_back({prompts.render("expert.sub_question",
                                         {{"instruction", delegate.instruction}, {"hint", hint}})});
    return {.messages = {std::move(system), std::move(user)}, .schema = finding_schema(schema)};
  }
  int number = 0;
  for (const int peer : delegate.peers) {
    user.parts.push_back(
        {prompts.render("expert.peer", {{"number", fmt::to_string(++number)},
                                        {"reply", state.step(peer).call->reply->text}})});
  }
  if (!delegate.instruction.empty()) user.parts.push_back({delegate.instruction});
  user.parts.push_back({prompts.render("expert.whole_question",
                                       {{"format", answer_format(state.question, prompts)}})});
  return {.messages = {std::move(system), std::move(user)}};
}

Finding read_finding(const Call& call, View view, const Question& question) {
  if (auto finding = mishap(call)) return std::move(*finding);
  const auto text = trim(call.reply->text);
  Finding finding = view == View::SubQuestion
                        ? read_sub_answer(text, question)
                        : Finding{.answer = extract_answer(text, question).value_or(""),
                                  .evidence = std::string(text)};
  if (finding.answer.find_first_not_of(" ,.;:?!\"'") == std::string::npos)
    return {.evidence = "its reply holds no answer"};
  finding.ending = Ending::Answered;
  if (view == View::SubQuestion) finding.answer = clip(finding.answer, max_answer_bytes);
  finding.evidence = ending_of(finding.evidence, max_evidence_bytes);
  return finding;
}

}  // namespace orrery
