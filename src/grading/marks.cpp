#include "grading/marks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/text.hpp"
#include "grading/phrases.hpp"
#include "grading/quoted.hpp"
#include "units/notation.hpp"
#include "units/scan.hpp"
#include "units/unit.hpp"

namespace orrery::grading {
namespace {

using namespace scan;

constexpr std::size_t max_marks = 32;
constexpr std::size_t max_mark_bytes = std::size_t{1} << 16;
constexpr std::size_t max_paragraph_bytes = 4096;
constexpr std::size_t max_lead_in_bytes = 300;

constexpr std::array<std::pair<std::string_view, std::string_view>, 5> thinking{{
    {"<think>", "</think>"},
    {"<thinking>", "</thinking>"},
    {"<thought>", "</thought>"},
    {"[THINK]", "[/THINK]"},
    {"<|channel|>analysis", "<|channel|>final<|message|>"},
}};

// As rfind, which calls memcmp at every byte.
std::size_t find_last(std::string_view text, std::string_view word) {
  const auto found = std::ranges::find_end(text, word);
  return found.empty() ? npos : found.begin() - text.begin();
}

// " ms" from a field of its own, or nothing.
std::string unit_field(std::string_view text, std::string_view lowered) {
  for (const std::string_view key : {"\"unit\":", "\"units\":"}) {
    const auto at = find_last(lowered, key);
    const auto after = at == npos ? "" : trim(text.substr(at + key.size()));
    const auto size = peek(after) == '"' ? enclosed_length(after) : npos;
    if (size != npos) return " " + unquoted(after.substr(0, size));
  }
  return "";
}

// The value of the last "answer" key, unless a later mark replaces it.
std::optional<std::string> answer_field(std::string_view text) {
  const auto lowered = lower(text);
  for (const std::string_view key :
       {"\"final_answer\"", "\"final answer\"", "\"answer\"", "'answer'", "\"choice\"",
        "\"correct_answer\"", "\"answer_letter\"", "\"selected_option\""}) {
    const auto at = find_last(lowered, key);
    if (at == npos) continue;
    auto rest = trim(text.substr(at + key.size()));
    if (!take(rest, ":")) continue;
    rest = trim(rest);
    const bool enclosed = std::string_view("\"'[{").contains(peek(rest));
    const auto length = enclosed ? enclosed_length(rest) : rest.find_first_of(",}\n");
    if (enclosed && length == npos) continue;
    const auto value = trim(take_bytes(rest, length));
    const auto end = rest.find("}\n");
    if (end != npos && !find_marks(rest.substr(end)).empty() && !rest.substr(end).contains("\":")) {
      return std::nullopt;
    }
    const bool quoted = peek(value) == '"' || peek(value) == '\'';
    const auto answer = quoted ? unquoted(value) : std::string(value == "null" ? "" : value);
    const bool is_bare = !answer.empty() && answer.find_first_not_of("0123456789.eE+-") == npos &&
                         is_digit(answer.back());
    return is_bare ? answer + unit_field(text, lowered) : answer;
  }
  return std::nullopt;
}

std::size_t closing_brace(std::string_view text) {
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\') {
      ++i;
    } else if (text[i] == '{') {
      ++depth;
    } else if (text[i] == '}' && --depth == 0) {
      return i;
    }
  }
  return npos;
}

// The unit or power of ten that was left outside a box, as in `\boxed{5} \text{ km}`.
std::string unit_after(std::string_view content, std::string_view after) {
  if (!is_digit(peek(content, content.find_last_not_of("} ")))) return "";
  const auto plain = plain_notation(after.substr(0, std::min<std::size_t>(after.find('\n'), 120)));
  std::string_view rest = plain;
  if (take(rest, "* 10^") || take(rest, "*10^")) take_any(rest, "(-0123456789)");
  take_unit(rest);
  const auto unit = plain.substr(0, plain.size() - rest.size());
  return unit.empty() ? "" : " " + unit;
}

std::optional<Mark> box_at(std::string_view text, std::size_t at) {
  auto rest = text.substr(at, max_mark_bytes);
  const auto size = rest.size();
  take(rest, "\\");
  take_while(rest, is_letter);
  take_blanks(rest);
  std::string_view content;
  if (peek(rest) == '{') {
    const auto end = closing_brace(rest);
    if (end == npos) return std::nullopt;
    content = take_bytes(rest, end + 1).substr(1, end - 1);
  } else if (text[at] == '\\') {
    content = take_while(rest, is_alphanumeric);
  }
  if (trim(content).empty()) return std::nullopt;
  return Mark{.text = std::string(content) + unit_after(content, rest),
              .start = at,
              .end = at + size - rest.size()};
}

// `<answer>…</answer>` or `[ANSWER]…[/ANSWER]`, given where the word "answer" is.
std::optional<Mark> tags_at(std::string_view text, std::string_view lowered, std::size_t at) {
  const auto before = lowered.substr(0, at);
  const auto start = at - (before.ends_with("final_") || before.ends_with("final ") ? 7 : 1);
  const char opener = peek(text, start);
  if ((opener != '<' && opener != '[') || peek(text, at + 6) != (opener == '<' ? '>' : ']'))
    return {};
  const auto closer = fmt::format("{}/{}", opener, lowered.substr(start + 1, at + 6 - start));
  const auto content = text.substr(at + 7, lowered.substr(at + 7, max_mark_bytes).find(closer));
  return Mark{.text = std::string(content.substr(0, max_mark_bytes)),
              .start = start,
              .end = at + 7 + content.size() + closer.size()};
}

// Whether a line such as "The maximum height is:" only announces the answer below it.
bool leads_in(std::string_view line) {
  take_any(line, "*_");
  line = line.substr(0, line.find_last_not_of("*_ \r") + 1);
  const bool has_colon = line.ends_with(':');
  if (has_colon) line.remove_suffix(1);
  if (sentences(line).size() > 1 ||
      has_phrase(line, ", and|, where|because|since|reason|reasons|why"))
    return false;
  constexpr std::string_view verbs =
      "given by|equal to|is|are|was|be|equals|becomes|approximately|as follows";
  if (!ends_with_phrase(line, verbs))
    return has_colon && starts_with_phrase(line, "for|at|with|using|substituting") &&
           !has_phrase(line, "is|are");
  const bool gives_value = is_digit(peek(line, std::min(line.find(" is "), line.size()) + 4));
  return !gives_value && starts_with_phrase(line, "the|its|therefore|thus|so|hence|for|at");
}

// Takes what may lie between a cue and its answer: blanks, a rule, and the mark of a quotation.
bool take_to_answer(std::string_view& text) {
  const bool on_next_line = take_any(text, " \t\r\n:").contains('\n');
  if (on_next_line && take(text, "---")) {
    take_any(text, "-");
    take_any(text, " \r\n");
  }
  if (on_next_line) take(text, "> ");
  return on_next_line;
}

// The mark for a cue that starts at `at` in `text`, and that `rest` follows. None where a lead-in
// begins a calculation, whose conclusion is then the answer.
std::optional<Mark> following(Mark::Kind kind, std::string_view text, std::size_t at,
                              std::string_view rest) {
  Mark mark{.kind = kind, .start = at, .end = text.size() - rest.size()};
  rest = rest.substr(0, max_mark_bytes);
  bool on_next_line = take_to_answer(rest);
  const auto line_end = rest.find('\n');
  const bool is_led_in = line_end < max_lead_in_bytes && leads_in(rest.substr(0, line_end)) &&
                         !trim(rest.substr(line_end)).empty();
  if (is_led_in) {
    rest.remove_prefix(line_end);
    on_next_line = take_to_answer(rest);
  }
  // Display mathematics and a block of code count as one line.
  const std::string_view closer = take(rest, "\\[")   ? "\\]"
                                  : take(rest, "$$")  ? "$$"
                                  : take(rest, "```") ? "```"
                                                      : "";
  if (closer == "```" && rest.substr(0, rest.find(closer)).contains('\n'))
    take_while(rest, is_lower);
  const auto block = take_bytes(
      rest, closer.empty()
                ? std::min({rest.find("\n\n"), rest.find("\r\n\r\n"), max_paragraph_bytes})
                : rest.find(closer));
  mark.text = closer.empty() ? std::string(block) : collapse_space(block);
  mark.on_next_line = closer.empty() && on_next_line;
  if (!is_led_in) return mark;
  if (block.starts_with("1. ") || std::ranges::any_of(rest, is_digit)) return std::nullopt;
  if (block.contains('=') && !block.starts_with("- "))
    mark.text = replace_all(trim(mark.text), "\n", ", ");
  return mark;
}

// "Answer:", "the answer is" and the like, given where the word "answer" is.
std::optional<Mark> cue_at(std::string_view text, std::size_t at) {
  auto before = tail(text.substr(0, at), 200);
  before.remove_prefix(before.find_last_of("\n.?!") + 1);
  if (is_letter(peek(text, at - 1)) ||
      has_phrase(tail(before, 32),
                 "don't think|not think|not sure|doubt|wrong to say|cannot say") ||
      ends_with_phrase(before,
                       "wrong|incorrect|tempting|common|previous|earlier|initial|first|other|"
                       "remaining|alternative|distractor|second-best|checking the|verifying "
                       "the|confidence in|confidence in the")) {
    return std::nullopt;
  }
  auto rest = text.substr(at + 6);
  if (!take(rest, "s")) take(rest, "(s)");
  take_phrase(rest, "choices|choice|options|option|letter");
  if (starts_with_phrase(rest, "to|for|here|that|which|among|from|based|in|(|, ")) {
    // "The answer to the question is"
    const auto clause = rest.substr(0, std::min<std::size_t>(rest.find_first_of("\n."), 80));
    const auto verb = find_phrase(clause, "is|are|would be|:");
    if (verb != npos) rest.remove_prefix(verb);
  }
  take_any(rest, "*_} ");
  const bool colon = take(rest, ":") || take(rest, "：") || take(rest, "=") || take(rest, "- ") ||
                     take(rest, "–") || take(rest, "—") || take(rest, "→");
  const bool heading = (peek(rest) == '\n' || peek(rest) == '\r') && before.size() < 16 &&
                       !has_phrase(before, "the|an|to|this|your|we|i");
  const bool supposed = take_phrase(rest, "would be|could be|might be|may be|would have been");
  const bool verb = take_phrase(rest,
                                "is|are|should be|must be|will be|has to be|seems to be|"
                                "appears to be|remains|becomes");
  if (!colon && !heading && !supposed && !verb) return std::nullopt;
  // The end of the emphasis that the cue is in, unless it is the start of the answer's own.
  if (auto ahead = rest; !take_any(ahead, ":*_}").empty() && peek(ahead) <= ' ') rest = ahead;

  auto kind = colon || heading || ends_with_phrase(before, "final") ? Mark::Kind::Label
                                                                    : Mark::Kind::Phrase;
  const bool is_others_view =
      ends_with_phrase(before, "think the|believe the|assume the|say the") &&
      has_phrase(before, "students|people|many|some|might|may");
  if (supposed || (kind == Mark::Kind::Phrase &&
                   (is_others_view || has_phrase(before, "if|otherwise|whether|think that")))) {
    kind = Mark::Kind::Aside;
  }
  return following(kind, text, at, rest);
}

// `\boxed{A}` or `\boxed{B}` is one statement, not an answer and its correction.
void join_neighbours(std::string_view text, std::vector<Mark>& marks) {
  for (std::size_t i = marks.size(); i-- > 1;) {
    auto& earlier = marks[i];
    auto& later = marks[i - 1];
    if (earlier.kind != Mark::Kind::Enclosure || later.kind != Mark::Kind::Enclosure ||
        earlier.end > later.start || later.start - earlier.end > 40 || earlier.text == later.text) {
      continue;
    }
    const auto between = plain_notation(text.substr(earlier.end, later.start - earlier.end));
    const bool either = ends_with_phrase(between, "or|or maybe|or possibly|or perhaps");
    if (!either && between != "," && !ends_with_phrase(between, "and")) continue;
    later.text = earlier.text + (either ? " or " : ", ") + later.text;
  }
}

}  // namespace

std::string without_thinking(std::string_view reply) {
  auto text =
      replace_all(replace_all(reply, "<|begin_of_box|>", "\\boxed{"), "<|end_of_box|>", "}");
  for (const auto& [opener, closer] : thinking) {
    std::string_view rest = text;
    // A chat template may have supplied the opening tag.
    if (const auto end = rest.find(closer); end != npos && rest.find(opener) > end) {
      rest.remove_prefix(end + closer.size());
    }
    std::string kept;
    while (!rest.empty()) {
      kept += take_bytes(rest, rest.find(opener));
      take_bytes(rest, rest.find(closer));
      if (take(rest, closer)) kept += '\n';
    }
    text = std::move(kept);
  }
  return text;
}

Said what_is_said(std::string_view reply) {
  auto text = without_thinking(reply);
  if (auto field = answer_field(text)) return {std::move(*field), true};
  return {std::move(text)};
}

std::vector<Mark> find_marks(std::string_view text) {
  const auto lowered = lower(text);
  std::vector<Mark> marks;
  const auto each = [&](std::string_view word, auto read) {
    std::size_t found = 0;
    auto at = find_last(lowered, word);
    for (std::size_t tries = 0; at != npos && found < max_marks && tries < 8 * max_marks; ++tries) {
      if (auto mark = read(at)) {
        // A limit of length may have cut a character.
        mark->text.resize(valid_utf8_prefix(mark->text).size());
        marks.push_back(std::move(*mark));
        ++found;
      }
      at = find_last(std::string_view(lowered).substr(0, at + word.size() - 1), word);
    }
  };
  // A JSON parser turns the "\b" of `\boxed` into a backspace.
  each("oxed",
       [&](std::size_t at) { return box_at(text, peek(text, at - 2) == '\\' ? at - 2 : at); });
  each("\\fbox", [&](std::size_t at) { return box_at(text, at); });
  each("answer", [&](std::size_t at) {
    auto mark = tags_at(text, lowered, at);
    return mark ? mark : cue_at(text, at);
  });
  each("答案", [&](std::size_t at) -> std::optional<Mark> {
    auto rest = text.substr(at + std::string_view("答案").size());
    const bool verb = take(rest, "是") || take(rest, "为");
    if (!take(rest, "：") && !take(rest, ":") && !verb) return std::nullopt;
    return following(Mark::Kind::Label, text, at, rest);
  });
  std::ranges::sort(marks, std::greater(), &Mark::start);
  join_neighbours(text, marks);
  std::ranges::stable_partition(marks,
                                [](const Mark& mark) { return mark.kind != Mark::Kind::Aside; });
  return marks;
}

}  // namespace orrery::grading
