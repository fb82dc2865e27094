#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

// Finding words in prose. `phrases` are alternatives in lower case, such as "so|that is|=". They
// match in any case, and never inside a word.
namespace orrery::grading {

// Takes blanks and then the first phrase that fits, or takes nothing.
bool take_phrase(std::string_view& text, std::string_view phrases);

inline bool starts_with_phrase(std::string_view text, std::string_view phrases) {
  return take_phrase(text, phrases);
}

bool ends_with_phrase(std::string_view text, std::string_view phrases);

// Where the earliest phrase starts, or npos.
std::size_t find_phrase(std::string_view text, std::string_view phrases);

inline bool has_phrase(std::string_view text, std::string_view phrases) {
  return find_phrase(text, phrases) != std::string_view::npos;
}

// Without the quotes, emphasis and closing full stop around it.
std::string_view undecorated(std::string_view text);

// The sentences of each line, without empty ones.
std::vector<std::string_view> sentences(std::string_view text);

std::string_view first_sentence(std::string_view text);

// At most the last `bytes` of `text`, cut between characters.
std::string_view tail(std::string_view text, std::size_t bytes);

// Whether plain notation holds an ordinary word, as no formula does.
bool has_prose(std::string_view plain);

inline constexpr std::string_view corrections =
    "wait|actually|correction|my mistake|on reflection|on second thought|take that back";
inline constexpr std::string_view no_value =
    "does not exist|doesn't exist|undefined|diverges for|diverges as|diverges when|diverges if";
inline constexpr std::string_view negations =
    "not|no|never|neither|nor|cannot|can't|isn't|aren't|doesn't|don't|none|rather than|instead of";

}  // namespace orrery::grading
