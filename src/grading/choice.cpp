#include "grading/choice.hpp"

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "grading/phrases.hpp"
#include "units/notation.hpp"
#include "units/scan.hpp"

namespace orrery::grading {
namespace {

using namespace scan;

constexpr std::size_t choice_window_bytes = 1500;

constexpr std::string_view praise =
    "correct|right|best|closest|nearest|most|true|appropriate|final|matching|answer";
constexpr std::string_view rejection =
    "incorrect|wrong|false|tempting|eliminate|rule out|ruled out|except|unlike|unlikely|if";

bool is_negative(std::string_view clause) {
  return has_phrase(clause, negations) || has_phrase(clause, rejection);
}

std::string_view last_clause(std::string_view text) {
  const auto comma = text.rfind(", ");
  return comma == npos ? text : text.substr(comma + 2);
}

// Whether the words before an option put it forward: "the closest option is", "I choose".
bool introduces_pick(std::string_view before) {
  const bool chooses = ends_with_phrase(
      before,
      "choose|select|pick|go with|going with|corresponds to|matches|corresponding to|"
      "closest to|matches with|aligns with|choice:|option:|conclusion:|ans:|final:|left with|"
      "closest is|nearest is|best is");
  const bool names =
      ends_with_phrase(before, "is|are|be|is:|are:|be:") && has_phrase(before, praise) &&
      has_phrase(
          before,
          "option|options|choice|choices|answer|match|statement|statements|one|approximation");
  return (chooses || names) && !is_negative(last_clause(before));
}

// "(C) is correct", "Option C is the best match"
bool is_praised(std::string_view after) {
  if (!take_phrase(after, "is|are|seems|appears|would be|seems to be|provides|gives")) return false;
  take_phrase(after, "to be");
  take_phrase(after, "therefore|thus|indeed|clearly|both|all");
  take_phrase(after, "the only|the|my");
  return starts_with_phrase(after, praise) && !is_negative(after.substr(0, after.find(',')));
}

// What a sentence picks without a mark. In the reply's `closing` sentence, an option that it ends
// on is enough.
Pick pick_in_sentence(std::string_view sentence, const OptionReader& options, bool closing) {
  constexpr std::string_view consequences = "so|therefore|thus|hence|so,|therefore,|thus,|hence,";
  Pick found;
  bool names_others = false;
  sentence = sentence.substr(0, choice_window_bytes);
  for (std::size_t at = 0; at < sentence.size(); ++at) {
    if (sentence[at] == ' ' || (at > 0 && sentence[at - 1] != ' ')) continue;
    const auto before = tail(sentence.substr(0, at), 200);
    const auto text = sentence.substr(at);
    const bool follows = ends_with_phrase(before, consequences);
    const bool linked =
        follows || ends_with_phrase(before, "is|are|be|:|=|≈|approximately|think|believe");
    const bool introduced = introduces_pick(before);
    const bool asserted = ends_with_phrase(before, "it is|it's|must be|i'd say|would say");
    const bool labelled = text.starts_with('(') || starts_with_phrase(text, "option|choice");
    if (at > 0 && !linked && !introduced && !asserted && !labelled && !before.ends_with(", "))
      continue;
    const auto pick = options.read(text);
    if (pick.kind == Pick::Kind::Refused && introduced) found = pick;
    if (pick.kind != Pick::Kind::Letters) continue;

    const bool ends = undecorated(pick.rest).find_first_not_of(") ") == npos;
    const bool concludes = closing && ends &&
                           (follows || (linked && pick.with_text) ||
                            (labelled && pick.by_letter && (linked || !names_others) &&
                             !ends_with_phrase(before, "or|and|than|,")));
    const bool praised = pick.by_letter && (is_praised(pick.rest) || (asserted && ends));
    if (introduced || ((concludes || praised) && !is_negative(last_clause(before)))) {
      if (found.kind == Pick::Kind::Letters && found.letters != pick.letters)
        return {Pick::Kind::Refused};
      found = pick;
    }
    names_others = true;
    at = sentence.size() - pick.rest.size() - 1;
  }
  return found;
}

// A line that is an option and nothing else, or an option and its reasons.
Pick pick_as_line(std::string_view line, const OptionReader& options, bool may_go_on) {
  auto pick = options.read(line);
  if (pick.kind != Pick::Kind::Letters) return {};
  const auto rest = undecorated(pick.rest);
  if (rest.empty()) return pick;
  if (!may_go_on || has_phrase(rest.substr(0, 16), rejection) ||
      (pick.by_letter && has_phrase(rest.substr(0, 16), negations)))
    return {};
  const bool bracketed = line.substr(0, 4).contains(')');
  const bool reasons = starts_with_phrase(pick.rest, ".|,|because|since") ||
                       (pick.by_letter && (bracketed ? !rest.contains('(')
                                                     : starts_with_phrase(pick.rest, ":|-|(|—")));
  return reasons ? pick : Pick{};
}

// After a refusal, only words that plainly put an option forward count.
Pick unmarked_pick(std::string_view said, const OptionReader& options, bool refused) {
  const auto ending = plain_notation(tail(said, choice_window_bytes));
  const auto parts = sentences(ending);
  if (parts.empty()) return {};
  if (said.size() < choice_window_bytes && !refused) {
    // All of a short reply may be a list of options.
    auto whole = options.read(ending, true);
    if (whole.kind == Pick::Kind::Letters && undecorated(whole.rest).empty()) return whole;
  }
  // A reply that goes through the options one by one picks none of them by naming it.
  const auto is_listed = [&](std::size_t index) {
    return index < parts.size() && pick_as_line(parts[index], options, true).by_letter;
  };
  for (std::size_t i = parts.size(); i-- > 0;) {
    const bool closing = i + 1 == parts.size() && !refused;
    if (closing && !is_listed(i - 1) && !is_listed(i - 2)) {
      if (auto pick = pick_as_line(parts[i], options, false); pick.kind != Pick::Kind::Nothing)
        return pick;
    }
    if (i + 1 < parts.size() && parts[i].ends_with(':') && introduces_pick(parts[i])) {
      const auto below = std::string_view(ending).substr(parts[i + 1].data() - ending.data());
      if (auto pick = options.read(below, true); pick.kind != Pick::Kind::Nothing) return pick;
    }
    auto pick = pick_in_sentence(parts[i], options, closing);
    if (pick.kind != Pick::Kind::Nothing) return pick;
    if (has_phrase(parts[i], "cannot choose|cannot select|cannot provide|no correct")) return {};
  }
  if (refused) return {};
  const auto opening = plain_notation(said.substr(0, choice_window_bytes));
  const auto lines = split(opening, '\n');
  const auto is_option = [&](auto line) { return pick_as_line(line, options, true).by_letter; };
  auto first = pick_as_line(lines[0], options, true);
  // With its text, it may as well begin a walk through the options.
  const bool is_explained = starts_with_phrase(
      trim(std::string_view(opening).substr(lines[0].size())), "why|because|explanation|the other");
  const bool alone = first.kind == Pick::Kind::Letters && (!first.with_text || is_explained) &&
                     undecorated(first.rest).empty();
  if (!alone && std::ranges::any_of(lines | std::views::drop(1), is_option)) return {};
  if (first.kind == Pick::Kind::Nothing)
    first = pick_in_sentence(first_sentence(opening), options, false);
  return first;
}

}  // namespace

std::optional<std::string> extract_choice(const Said& said, const Question& question) {
  const OptionReader options(question);
  auto marks = find_marks(said.text);
  if (said.is_answer) marks.push_back({.text = said.text});
  std::string denied;
  std::string_view unmarked = said.text;
  Pick pick;
  for (const auto& mark : marks) {
    const auto plain = plain_notation(std::string_view(mark.text).substr(0, choice_window_bytes));
    const bool enclosed = mark.kind == Mark::Kind::Enclosure;
    pick = options.read(plain, mark.on_next_line || (question.multiple && enclosed));
    if (pick.kind == Pick::Kind::Denied) denied += pick.letters;
    if (pick.kind == Pick::Kind::Nothing)
      pick = pick_in_sentence(first_sentence(plain), options, true);
    if (pick.kind == Pick::Kind::Nothing) pick = options.read_value(undecorated(plain));
    if (pick.kind == Pick::Kind::Letters) {
      const auto after =
          tail(unmarked.substr(std::min(mark.end, unmarked.size())), choice_window_bytes);
      const auto doubt = std::min(find_phrase(after, corrections), after.size());
      if (auto later = unmarked_pick(after.substr(doubt), options, true); later.by_letter)
        pick = later;
      break;
    }
    if (pick.kind != Pick::Kind::Refused) continue;
    // A refusal withdraws what came before it, but the reply may yet pick the closest option.
    unmarked.remove_prefix(std::min(mark.start, unmarked.size()));
    break;
  }
  if (pick.kind != Pick::Kind::Letters)
    pick = unmarked_pick(unmarked, options, pick.kind == Pick::Kind::Refused);
  if (pick.kind != Pick::Kind::Letters || pick.letters.find_first_of(denied) != npos)
    return std::nullopt;
  return pick.letters;
}

}  // namespace orrery::grading
