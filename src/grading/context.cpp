#include "base/text.hpp"
#include "grading/comparison.hpp"
#include "grading/phrases.hpp"
#include "units/notation.hpp"
#include "units/scan.hpp"
#include "units/unit.hpp"

namespace orrery::grading {
namespace {

using namespace scan;

constexpr std::size_t context_window_bytes = 600;
constexpr std::string_view requests =
    "at what|to what|what|how|find|calculate|compute|determine|estimate";

// The unit in "Give the heat, in kJ." or "How many joules are released?"
std::string unit_asked_in(std::string_view text) {
  constexpr std::string_view cues = "in units of|in terms of|in|how many|unit:|units:|(";
  std::string asked;
  for (auto at = find_phrase(text, cues); at < text.size(); at = find_phrase(text, cues)) {
    text.remove_prefix(at);
    const bool counted = starts_with_phrase(text, "how many");
    const bool bracketed = text.starts_with('(');
    take_phrase(text, cues);
    const auto unit = take_unit(text);
    // "(kJ)?", but not the "(g)" of a gas
    if (bracketed && (unit.size() < 2 || !starts_with_phrase(text, ")?|)."))) continue;
    const bool ends = !is_letter(peek(trim(text))) && !is_digit(peek(trim(text))) &&
                      !starts_with_phrase(text, "=|-");
    const bool goes_on = starts_with_phrase(text, "to|with|and|of|is|are|does|do|for|at|when|if");
    if (!unit.empty() && (counted || ends || (goes_on && unit != "A"))) asked = unit;
  }
  return asked;
}

// The head of a request decides: "the temperature after a rise of 5 K" is a reading.
bool asks_for_difference(std::string_view request) {
  if (const auto at = find_phrase(request, requests); at < request.size())
    request.remove_prefix(at);
  request =
      request.substr(0, find_phrase(request, "after|if|when|given|final|at which|at what|to what"));
  if (request.contains("ΔT") || has_phrase(request, "how much|how many degrees")) return true;
  const auto at = find_phrase(
      request, "rise|increase|decrease|change|difference|drop|fall|elevation|depression|lowering");
  return at < request.size() &&
         (ends_with_phrase(request.substr(0, at), "temperature|point|the") ||
          has_phrase(request.substr(at), "in temperature|in the temperature"));
}

}  // namespace

Context::Context(const Question& question, const GradingOptions& grading_options)
    : options(grading_options),
      unit(plain_notation(question.unit)),
      unit_is_inferred(unit.empty()) {
  const auto plain = plain_notation(tail(question.text, context_window_bytes));
  const std::string_view text = plain;
  auto request = text;
  for (const auto sentence : sentences(text)) {
    if (sentence.ends_with('?') || has_phrase(sentence, requests)) request = sentence;
  }
  difference = asks_for_difference(request);
  interval =
      has_phrase(
          request,
          "interval of|interval notation|what interval|which interval|domain|solution set") &&
      !has_phrase(request, "confidence|credible|time interval");
  const auto from_request = text.substr(request.data() - text.data());
  if (unit.empty()) unit = unit_asked_in(from_request);
  if (const auto at = find_phrase(text, "answer in|answers in"); unit.empty() && at < text.size()) {
    unit = unit_asked_in(first_sentence(text.substr(at)));
  }
  constexpr std::string_view percent =
      "what percent|what percentage|a percent|a percentage|the percent|the percentage|(%)";
  if (unit.empty() && has_phrase(from_request, percent)) unit = "%";
}

}  // namespace orrery::grading
