#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

// Steps for reading text from its front. Each `take` removes what it matched from `text`.
namespace orrery::scan {

constexpr auto npos = std::string_view::npos;

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
inline bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
inline bool is_letter(char c) { return is_lower(c) || is_upper(c); }
inline bool is_alphanumeric(char c) { return is_letter(c) || is_digit(c); }
inline bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

// The byte at `index`, or zero outside the text.
inline char peek(std::string_view text, std::size_t index = 0) {
  return index < text.size() ? text[index] : '\0';
}

inline bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline std::string_view take_bytes(std::string_view& text, std::size_t count) {
  const auto taken = text.substr(0, count);
  text.remove_prefix(taken.size());
  return taken;
}

template <class Predicate>
std::string_view take_while(std::string_view& text, Predicate wanted) {
  return take_bytes(text, std::ranges::find_if_not(text, wanted) - text.begin());
}

inline std::string_view take_any(std::string_view& text, std::string_view bytes) {
  return take_bytes(text, text.find_first_not_of(bytes));
}

inline bool take_blanks(std::string_view& text) { return !take_any(text, " ").empty(); }

// One character of UTF-8.
inline std::string_view take_character(std::string_view& text) {
  std::size_t size = 1;
  while (size < 4 && (peek(text, size) & 0xC0) == 0x80) ++size;
  return take_bytes(text, size);
}

inline bool starts_with_greek(std::string_view text) {
  return peek(text) == '\xCE' || peek(text) == '\xCF';
}

// The combining mark that follows a letter, as in x̂.
inline bool starts_with_accent(std::string_view text) { return peek(text) == '\xCC'; }

}  // namespace orrery::scan
