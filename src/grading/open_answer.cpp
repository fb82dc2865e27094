#include "grading/open_answer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "base/text.hpp"
#include "grading/phrases.hpp"
#include "grading/quoted.hpp"
#include "units/notation.hpp"
#include "units/scan.hpp"

namespace orrery::grading {
namespace {

using namespace scan;

constexpr std::size_t answer_window_bytes = 4096;
constexpr std::size_t max_conclusions = 3;

// What follows "the answer is" when the sentence is about the answer and does not give it.
constexpr std::string_view comments =
    "consistent|reasonable|correct|incorrect|wrong|right|valid|plausible|based|rounded|given in|"
    "expressed|reported|required|requested|in agreement|in line|in units|as expected|physically|"
    "dimensionally|close to the|supported|confirmed|verified|derived|obtained|accurate|sensitive";
constexpr std::string_view refusals =
    "i cannot|i can't|i can not|i do not know|i don't know|i am not sure|i'm not sure|i am unable|"
    "i'm unable|unable to|i'm sorry|i am sorry|sorry";
constexpr std::string_view afterwords =
    "let me know|i hope|hope this|feel free|note|please|if you|this is consistent|this matches|"
    "this agrees|this makes sense|this is reasonable|this means|this is because|this result|"
    "this value|the negative sign|confidence|explanation|reason|because|here|where|check|for "
    "comparison|for reference|sanity check|as a check|the accepted value";

// Without the emphasis or the delimiters of mathematics around all of it.
std::string_view unwrapped(std::string_view text) {
  while (true) {
    const auto size = text.size();
    text = undecorated(text);
    for (const std::string_view mark : {"**", "$$", "$"}) {
      // Half of a pair is left where the cue was inside it.
      const auto first = text.find(mark);
      const auto second = first < text.size() ? text.find(mark, first + mark.size()) : first;
      const bool at_end = text.ends_with(mark);
      if (first == 0 && at_end && second == text.size() - mark.size()) {
        text = text.substr(mark.size(), second - mark.size());
      } else if (at_end && first == text.size() - mark.size()) {
        text.remove_suffix(mark.size());
      }
    }
    if (text.ends_with('}') && std::ranges::count(text, '}') > std::ranges::count(text, '{')) {
      text.remove_suffix(1);
    }
    if ((text.starts_with("\\(") || text.starts_with("\\[")) && text.size() >= 4 &&
        std::min(text.find("\\)"), text.find("\\]")) == text.size() - 2) {
      text = text.substr(2, text.size() - 4);
    }
    if (text.size() == size) return text;
  }
}

bool is_list_item(std::string_view line) {
  line = trim(line);
  take(line, "(");
  return line.starts_with("- ") || line.starts_with("* ") ||
         (is_lower(peek(line)) && line.substr(1).starts_with(") "));
}

// After a cue: one sentence, one bracketed structure, or the items of a list.
std::string_view answer_in(const Mark& mark) {
  const auto text = trim(mark.text);
  if (mark.kind == Mark::Kind::Enclosure || text.empty()) return text;
  const auto lines = split(text, '\n');
  if (text[0] == '{' || text[0] == '[') {
    const auto length = enclosed_length(text);
    if (length <= text.size() && length > lines[0].size()) return text.substr(0, length);
  }
  const auto items = std::ranges::find_if_not(lines, is_list_item);
  if (items - lines.begin() > 1) return {text.begin(), std::prev(items)->end()};
  auto first = first_sentence(text);
  take(first, "- ");
  return first;
}

// Display mathematics on one line, with the sentence that leads up to it.
std::string joined_displays(std::string_view text) {
  std::string joined;
  bool inside = false;
  while (!text.empty()) {
    if (take(text, "$$")) {
      inside = !inside;
    } else if (take(text, "\\[")) {
      inside = true;
    } else if (take(text, "\\]")) {
      inside = false;
    } else {
      const char c = take_bytes(text, 1)[0];
      joined += inside && c == '\n' ? ' ' : c;
    }
  }
  return joined;
}

// All of a reply, or the block of code that it ends with, if that is one structure or list.
std::string_view whole_answer(std::string_view said) {
  if (said.ends_with("```")) {
    said.remove_suffix(3);
    said.remove_prefix(std::min(said.rfind("```"), said.size()));
    take(said, "```");
    if (said.contains('\n')) take_while(said, is_lower);
    said = trim(said);
  }
  const bool structure =
      (peek(said) == '{' || peek(said) == '[') && enclosed_length(said) == said.size();
  const bool list =
      std::ranges::all_of(split(said.substr(0, answer_window_bytes), '\n'), is_list_item);
  return structure || list || said.starts_with("\\begin") ? said : "";
}

// Whether a reply gives its answer first and explains it afterwards.
bool opens_with_answer(const std::vector<std::string_view>& opening) {
  if (opening.size() < 2) return false;
  const auto first = plain_notation(opening[0]);
  if (starts_with_phrase(first, "yes,|yes.|no,|no.")) return true;
  const bool numbers_a_step =
      first.size() <= 3 && first.ends_with('.') && is_digit(first[0]) && *opening[0].end() == ' ';
  if (std::ranges::count(first, ' ') > 2 || first.find_first_of(":=#!?") != std::string::npos ||
      numbers_a_step || has_phrase(first, "step|solution|let|sure|okay|ok|i|we|given|hmm|well")) {
    return false;
  }
  const auto second = plain_notation(opening[1]);
  const bool value = is_digit(peek(first)) && !has_prose(first);
  return starts_with_phrase(second, afterwords) ||
         (has_prose(second) && !has_phrase(second, corrections) &&
          (value || (opening.size() == 2 && std::ranges::none_of(second, is_digit))));
}

// The sentences of an unmarked reply that may give its answer, the likeliest first.
std::vector<std::string> conclusions_of(std::string_view said) {
  if (const auto whole = whole_answer(said); !whole.empty()) return {std::string(whole)};
  const auto opening = sentences(said.substr(0, answer_window_bytes));
  if (opens_with_answer(opening)) return {std::string(opening[0])};
  const auto ending = joined_displays(tail(said, answer_window_bytes));
  std::vector<std::string> conclusions;
  for (const auto sentence : sentences(ending) | std::views::reverse) {
    const auto plain = plain_notation(sentence);
    std::string_view words = plain;
    take_any(words, "(*-.");
    if (words.empty() ||
        (starts_with_phrase(words, afterwords) && sentence.data() != ending.data()))
      continue;
    conclusions.emplace_back(sentence);
    if (conclusions.size() == max_conclusions) break;
  }
  return conclusions;
}

// "40 J" from a last sentence such as "Wait, I forgot the half: it's 40 J."
std::string_view correction_in(std::string_view after) {
  const auto all = sentences(tail(after, answer_window_bytes));
  if (all.size() < 2 || !starts_with_phrase(all.back(), corrections)) return "";
  constexpr std::string_view cues = "it's|it is|should be|i get";
  auto rest = all.back().substr(std::min(find_phrase(all.back(), cues), all.back().size()));
  return take_phrase(rest, cues) && !starts_with_phrase(rest, comments) ? rest : "";
}

// Whether a later sentence begins "Correction:" and comes to another number.
bool is_withdrawn(std::string_view after) {
  const auto at = std::min(find_phrase(after, "correction:|correction**"), after.size());
  const auto before = after.substr(0, at);
  return before.substr(0, before.find_last_not_of("* ") + 1).ends_with('\n') &&
         std::ranges::any_of(after.substr(at), is_digit);
}

std::string marked_answer(std::string_view said) {
  const auto marks = find_marks(said);
  for (const auto& mark : marks) {
    const auto text = unwrapped(answer_in(mark));
    const auto plain = plain_notation(text.substr(0, answer_window_bytes));
    // A sentence about the answer does not replace one that was marked more plainly.
    const bool wordy =
        std::ranges::count(plain, ' ') > 3 && is_letter(peek(plain)) && has_prose(plain);
    const bool comment = starts_with_phrase(plain, comments) || (wordy && &mark != &marks.back());
    if (text.empty() || (comment && mark.kind > Mark::Kind::Label)) continue;
    const auto after = said.substr(std::min(mark.end, said.size()));
    const auto corrected = correction_in(after);
    if (corrected.empty() && is_withdrawn(after)) return "";
    return std::string(corrected.empty() ? text : corrected);
  }
  return "";
}

}  // namespace

std::string labelled_answers(const Said& said) {
  auto marks = find_marks(said.text);
  std::erase_if(marks, [](const Mark& mark) { return mark.kind != Mark::Kind::Enclosure; });
  std::map<char, std::string_view> by_label;
  std::size_t from = 0;
  bool labelled = false;
  for (const auto& mark : marks | std::views::reverse) {
    const auto before =
        std::string_view(said.text).substr(0, mark.start).substr(std::min(from, mark.start));
    // Working often refers back to an earlier part, so the latest letter is the one being answered.
    labelled = false;
    for (char label = 'j'; label >= 'a' && !labelled; --label) {
      const auto at = before.rfind(std::string{'(', label, ')'});
      labelled = at != std::string_view::npos && !is_alphanumeric(peek(before, at - 1));
      if (labelled) by_label[label] = unwrapped(trim(mark.text));
    }
    from = mark.end;
  }
  // A last box with no label of its own sums the parts up.
  if (!labelled || by_label.size() < 2 ||
      by_label.rbegin()->first - 'a' + 1 != std::ssize(by_label)) {
    return "";
  }
  std::string joined;
  for (const auto& [label, text] : by_label) joined += fmt::format(" ({}) {}", label, text);
  return joined.substr(1);
}

std::vector<std::string> open_answers(const Said& said) {
  std::vector answers{marked_answer(said.text)};
  if (answers[0].empty())
    answers = said.is_answer ? std::vector{said.text} : conclusions_of(trim(said.text));
  for (auto& answer : answers) answer = std::string(unwrapped(answer));
  if (answers.empty() || plain_notation(answers[0]).empty() ||
      starts_with_phrase(answers[0], refusals))
    return {};
  return answers;
}

}  // namespace orrery::grading
