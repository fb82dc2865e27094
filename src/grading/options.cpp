#include <algorithm>

#include "base/text.hpp"
#include "grading/choice.hpp"
#include "grading/comparison.hpp"
#include "grading/phrases.hpp"
#include "units/notation.hpp"
#include "units/scan.hpp"

namespace orrery::grading {
namespace {

using namespace scan;

constexpr std::string_view fillers =
    "options|option|choices|choice|letters|letter|answer|statements|statement|the letter|"
    "the option|definitely|clearly|certainly|most likely|likely|probably|obviously|therefore|thus|"
    "hence|then|indeed|actually|still|simply|just|only|both|either|approximately|about|closest to|"
    "i think|i believe|i would say|it is|of course|given by|best represented by|represented "
    "by|:|,|≈|#|>";
constexpr std::string_view alternatives =
    "and/or|or|/|vs.|vs|versus|but maybe|but possibly|but could be|but it could be|but it could "
    "also be|maybe|"
    "possibly|perhaps";
constexpr std::string_view connectives =
    "because|since|as|and|or|but|which|with|for|is|are|due|given|based|only|not|in";
constexpr std::string_view verbs =
    "is|are|was|were|would|does|do|has|have|can|cannot|may|being|both are|fails|ignores";

bool is_ignored(char c) { return std::string_view(" \n\t*_^()\"'\\").contains(c); }

bool ends_clause(std::string_view rest) {
  take_any(rest, " *_)]\"'");
  if (is_digit(peek(rest, 1)) && (peek(rest) == '.' || peek(rest) == ',')) return false;
  return rest.empty() || std::string_view(".,;:!\n(").contains(rest[0]) || rest.starts_with("- ") ||
         starts_with_phrase(rest, "because|since|as|which|due|or|and|is the|is correct|—");
}

bool is_known(const Question& question, char letter) {
  return letter >= 'A' && letter < option_letter(question.options.size());
}

}  // namespace

std::string_view OptionReader::plain_option(std::size_t option) const {
  if (plain_options_.empty()) {
    for (const auto& one : question_.options) {
      plain_options_.emplace_back(undecorated(plain_notation(one)));
    }
  }
  return plain_options_[option];
}

// How much of `text` spells the option, up to spacing and marks; 0 if it does not.
std::size_t OptionReader::length_of_text(std::size_t option, std::string_view text) const {
  auto wanted = plain_option(option);
  const bool any_case = has_prose(wanted) || starts_with_phrase(wanted, "yes|no|all|one|two|red");
  auto rest = text;
  if (any_case) {
    take_phrase(wanted, "the |an |a ");
    take_phrase(rest, "the |an |a ");
  }
  bool matched = false;
  for (const char c : wanted) {
    if (c == ')') take(rest, ")");
    if (is_ignored(c)) continue;
    take_while(rest, is_ignored);
    const char given = peek(rest);
    const bool other_case = is_letter(c) && (given ^ c) == ' ';
    if (given != c && (!any_case || !other_case)) {
      // "3 x 10^8" for "3 × 10^8"
      if (c == 'x' && given == '1') continue;
      if (!take(rest, "x ") || peek(rest) != c) return 0;
    }
    rest.remove_prefix(1);
    matched = true;
  }
  return matched && !is_alphanumeric(peek(rest)) ? text.size() - rest.size() : 0;
}

// The longest option that the text spells out and does not go on from, if only one does.
std::optional<OptionReader::Named> OptionReader::take_option_text(std::string_view& text) const {
  std::size_t longest = 0;
  std::vector<std::size_t> best;
  for (std::size_t option = 0; option < question_.options.size(); ++option) {
    const auto length = length_of_text(option, text);
    if (length == 0 || length < longest || !ends_clause(text.substr(length))) continue;
    if (length > longest) best.clear();
    longest = length;
    best.push_back(option);
  }
  // Options that differ only in case or in marks must be spelled exactly.
  if (best.size() > 1) {
    std::erase_if(
        best, [&](std::size_t one) { return plain_option(one) != trim(text.substr(0, longest)); });
  }
  if (best.size() != 1) return std::nullopt;
  text.remove_prefix(longest);
  return Named{.letter = option_letter(best[0]), .with_text = true};
}

std::optional<OptionReader::Named> OptionReader::take_letter(std::string_view& text,
                                                             bool first) const {
  auto rest = text;
  const auto opened = take_any(rest, " ([{<*_\"'");
  const char written = peek(rest);
  if (!is_letter(written)) return std::nullopt;
  rest.remove_prefix(1);
  const char next = peek(rest);
  const bool in_word = is_alphanumeric(next) || starts_with_accent(rest) || next == '^' ||
                       (std::string_view("-'_.").contains(next) && is_alphanumeric(peek(rest, 1)) &&
                        (next != '.' || is_lower(written) || peek(rest, 2) == '.'));
  if (in_word || starts_with_phrase(rest, "=|≈|+")) return std::nullopt;
  const auto closed = take_any(rest, ")]}>*_\"'");
  if (closed.ends_with('"') && peek(rest) == ':') return std::nullopt;  // a key in JSON
  const bool bracketed = closed.find_first_of(")]") != std::string_view::npos;
  if (opened.contains('(') && !bracketed && !starts_with_phrase(rest, ".|,|:|and|or")) return {};

  Named named{.letter = is_lower(written) ? static_cast<char>(written - ' ') : written,
              .by_letter = true};
  auto after = rest;
  const bool punctuated =
      take_any(after, " .:-)*(\"").find_first_not_of(' ') != std::string_view::npos;
  const auto length =
      is_known(question_, named.letter) ? length_of_text(named.letter - 'A', after) : 0;
  if (length > 0) {
    named.with_text = true;
    rest = after.substr(length);
    take_any(rest, ")*\"");
  } else if (const bool word_follows =
                 closed.empty() && !punctuated && is_alphanumeric(peek(after));
             is_lower(written)) {
    // "a catalyst", and the "(a) 988 lines" of a question in parts
    if (!ends_clause(rest) || rest.starts_with(" ((") || (word_follows && written == 'a'))
      return std::nullopt;
  } else if (word_follows && (written == 'A' || written == 'I' || !first)) {
    const bool another_letter = is_upper(after[0]) && !is_letter(peek(after, 1));
    if (!starts_with_phrase(after, connectives) && !another_letter) return std::nullopt;
  }
  // In "C, and A is wrong", A is not picked.
  if (!first && starts_with_phrase(rest, verbs) &&
      !has_phrase(rest.substr(0, 20), "correct|true|right")) {
    return std::nullopt;
  }
  if (!first && has_phrase(rest.substr(0, 12), "is not|are not")) return std::nullopt;
  text = rest;
  return named;
}

std::optional<OptionReader::Named> OptionReader::take_option(std::string_view& text,
                                                             bool first) const {
  for (auto rest = text;;) {
    auto by_letter = rest;
    const auto letter = take_letter(by_letter, first);
    const bool known = letter && is_known(question_, letter->letter);
    // A lone letter is a letter, even where the options are letters too.
    if (known && (letter->with_text || undecorated(by_letter).empty())) {
      text = by_letter;
      return letter;
    }
    auto by_text = rest;
    const auto spelled = take_option_text(by_text);
    if (spelled && (!known || by_text.size() < by_letter.size())) {
      text = by_text;
      take(text, std::string{' ', '(', spelled->letter, ')'});
      return spelled;
    }
    if (letter) {
      text = by_letter;
      return letter;
    }
    take_any(rest, " *");
    if (!take_phrase(rest, fillers) && !take(rest, "- ")) return std::nullopt;
  }
}

// "BDE"
std::optional<std::string> OptionReader::take_letter_run(std::string_view& text) const {
  auto rest = text;
  take_any(rest, " ([*\"'");
  const auto run = take_while(rest, is_letter);
  const auto known = [&](char letter) { return is_known(question_, letter); };
  if (run.size() < 2 || !std::ranges::all_of(run, known) || !ends_clause(rest)) return std::nullopt;
  if (auto spelled = text; take_option_text(spelled)) return std::nullopt;
  text = rest;
  return std::string(run);
}

// "not B", "not B but C", "not among the options", "none of these"
Pick OptionReader::read_negation(std::string_view text) const {
  take_any(text, " (*");
  if (!take_phrase(text, "not|definitely not|clearly not|neither")) {
    const bool refuses = starts_with_phrase(text,
                                            "none|cannot|can't|unknown|unclear|undetermined|"
                                            "i do not|i don't|i cannot|no option|no correct");
    return {refuses ? Pick::Kind::Refused : Pick::Kind::Nothing};
  }
  const auto denied = take_option(text, true);
  if (!denied) {
    const bool absent =
        starts_with_phrase(text, "among|listed|in|provided|one of|available|given|present");
    return {absent ? Pick::Kind::Refused : Pick::Kind::Nothing};
  }
  take_any(text, ",;");
  const auto instead =
      take_phrase(text, "but rather|but|it is|it's") ? take_option(text, true) : std::nullopt;
  if (!instead || !is_known(question_, instead->letter))
    return {Pick::Kind::Denied, {denied->letter}};
  return {Pick::Kind::Letters, {instead->letter}, instead->by_letter, instead->with_text, text};
}

Pick OptionReader::read_value(std::string_view text) const {
  if (kind_of_value(text) == AnswerKind::Text) return {};
  const Context context({}, {.tolerance = 0});
  Pick pick{.kind = Pick::Kind::Letters, .with_text = true};
  for (std::size_t option = 0; option < question_.options.size(); ++option) {
    const auto plain = plain_option(option);
    if (kind_of_value(plain) != AnswerKind::Text &&
        compare_values(text, plain, {}, context).agreement == Agreement::Same) {
      pick.letters += option_letter(option);
    }
  }
  return pick.letters.size() == 1 ? pick : Pick{};
}

Pick OptionReader::read(std::string_view text, bool across_lines) const {
  Pick pick{.kind = Pick::Kind::Letters};
  if (const auto run = take_letter_run(text)) {
    pick.letters = *run;
    pick.by_letter = true;
  } else if (const auto first = take_option(text, true)) {
    pick = {pick.kind, {first->letter}, first->by_letter, first->with_text};
  } else {
    return read_negation(text);
  }

  while (pick.letters.size() <= max_options) {
    auto rest = text;
    // The remark in "A (antiplatelet) and C"
    if (question_.multiple && rest.starts_with(" (") && has_prose(rest.substr(0, rest.find(')'))) &&
        !starts_with_phrase(rest.substr(2), alternatives)) {
      take_bytes(rest, std::min(rest.find(')'), rest.size()) + 1);
    }
    if (across_lines && rest.contains('\n')) rest.remove_prefix(rest.find('\n'));
    const auto gap = take_any(rest, across_lines ? " ,;?(\n" : " ,;?(");
    const bool hedges = take_phrase(rest, alternatives);
    while (hedges && take_phrase(rest, "maybe|possibly|perhaps|alternatively|else")) {
    }
    const bool joined = hedges || take_phrase(rest, "and|&|+|as well as|plus");
    if (!joined && gap.empty()) break;
    if (!joined && !question_.multiple && gap.find_first_of(",;\n") == std::string_view::npos)
      break;
    const auto next = take_option(rest, false);
    if (!next || !is_known(question_, next->letter)) break;
    if (hedges && !pick.letters.contains(next->letter)) return {Pick::Kind::Refused};
    pick.letters += next->letter;
    text = rest;
  }
  std::ranges::sort(pick.letters);
  pick.letters.erase(std::ranges::unique(pick.letters).begin(), pick.letters.end());
  if (!is_known(question_, pick.letters.back()) ||
      (pick.letters.size() > 1 && !question_.multiple)) {
    return {Pick::Kind::Refused};
  }
  pick.rest = text;
  return pick;
}

}  // namespace orrery::grading
