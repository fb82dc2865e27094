#include "grading/phrases.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "units/notation.hpp"
#include "units/scan.hpp"

namespace orrery::grading {
namespace {

using namespace scan;

bool matches_at(std::string_view text, std::size_t at, std::string_view phrase) {
  if (at > text.size() || text.size() - at < phrase.size()) return false;
  const auto same = [](char a, char b) { return (is_upper(a) ? a + ('a' - 'A') : a) == b; };
  return std::ranges::equal(text.substr(at, phrase.size()), phrase, same) &&
         !(is_letter(phrase.front()) && is_letter(peek(text, at - 1))) &&
         !(is_letter(phrase.back()) && is_letter(peek(text, at + phrase.size())));
}

std::string_view next_phrase(std::string_view& phrases) {
  const auto phrase = take_bytes(phrases, phrases.find('|'));
  take(phrases, "|");
  return phrase;
}

}  // namespace

bool take_phrase(std::string_view& text, std::string_view phrases) {
  const auto at = text.find_first_not_of(' ');
  while (!phrases.empty()) {
    const auto phrase = next_phrase(phrases);
    if (!matches_at(text, at, phrase)) continue;
    text.remove_prefix(at + phrase.size());
    return true;
  }
  return false;
}

bool ends_with_phrase(std::string_view text, std::string_view phrases) {
  text = trim(text);
  while (!phrases.empty()) {
    const auto phrase = next_phrase(phrases);
    if (matches_at(text, text.size() - phrase.size(), phrase)) return true;
  }
  return false;
}

std::size_t find_phrase(std::string_view text, std::string_view phrases) {
  const auto lowered = lower(text);
  auto earliest = std::string_view::npos;
  while (!phrases.empty()) {
    const auto phrase = next_phrase(phrases);
    for (auto at = lowered.find(phrase); at < earliest; at = lowered.find(phrase, at + 1)) {
      if (matches_at(text, at, phrase)) earliest = at;
    }
  }
  return earliest;
}

std::string_view undecorated(std::string_view text) {
  take_any(text, " \t\r\n:");
  const auto end = [&](std::string_view marks) {
    text = text.substr(0, text.find_last_not_of(marks) + 1);
  };
  end(" \t\r\n.,;");
  // Only marks in pairs, for the star of "π*" and the prime of "3'" mean something.
  while (text.size() > 1 && text.front() == text.back() &&
         std::string_view("*_\"'`").contains(text.front())) {
    text = trim(text.substr(1, text.size() - 2));
    end(".,;");
  }
  return text;
}

std::vector<std::string_view> sentences(std::string_view text) {
  std::vector<std::string_view> all;
  std::size_t start = 0;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    const bool stop = std::string_view(".?!").contains(peek(text, i - 1)) && peek(text, i) == ' ' &&
                      (is_upper(peek(text, i + 1)) || peek(text, i + 1) == ' ');
    // An initial or a label, as in "E. Coli" and "B. Mitosis", ends no sentence.
    const bool initial = is_upper(peek(text, i - 2)) && i - 2 <= start + 1;
    if (i < text.size() && text[i] != '\n' && (!stop || initial)) continue;
    if (const auto one = trim(text.substr(start, i - start)); !one.empty()) all.push_back(one);
    start = i;
  }
  return all;
}

std::string_view first_sentence(std::string_view text) {
  const auto all = sentences(text);
  return all.empty() ? "" : all.front();
}

std::string_view tail(std::string_view text, std::size_t bytes) {
  if (text.size() > bytes) text.remove_prefix(text.size() - bytes);
  while ((peek(text) & 0xC0) == 0x80) text.remove_prefix(1);
  return text;
}

bool has_prose(std::string_view plain) {
  while (!plain.empty()) {
    const bool subscript = take(plain, "_");
    if (subscript) take(plain, "(");
    const auto word = take_while(plain, is_letter);
    if (word.empty() && !subscript) plain.remove_prefix(1);
    if (subscript || word.size() < 4 || !std::ranges::all_of(word.substr(1), is_lower)) continue;
    const auto holds = [&](std::string_view name) { return word.ends_with(name); };
    const bool function =
        word.size() <= 8 && !is_letter(peek(trim(plain.substr(0, 2)))) && !plain.empty() &&
        std::ranges::any_of(std::array{"sqrt", "sin", "cos", "tan", "exp"}, holds);
    const bool pronounceable = word.find_first_of("aeiou") != std::string_view::npos;
    if (pronounceable && !function && !is_latex_command(word) && word != "binomial") return true;
  }
  return false;
}

}  // namespace orrery::grading
