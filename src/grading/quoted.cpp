#include "grading/quoted.hpp"

#include "base/loose_json.hpp"
#include "base/text.hpp"
#include "units/scan.hpp"

namespace orrery::grading {
namespace {

using namespace scan;

std::size_t string_length(std::string_view text) {
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == text[0]) return i + 1;
    if (text[i] == '\\') ++i;
  }
  return std::string_view::npos;
}

}  // namespace

std::size_t enclosed_length(std::string_view text) {
  if (peek(text) == '"' || peek(text) == '\'') return string_length(text);
  std::size_t depth = 0;
  char previous = '\0';
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    // Elsewhere a quote is a prime or an apostrophe.
    if ((c == '"' || c == '\'') && std::string_view("{[(,:").contains(previous)) {
      const auto length = string_length(text.substr(i));
      if (length == std::string_view::npos) return length;
      i += length - 1;
    } else if (c == '{' || c == '[' || c == '(') {
      ++depth;
    } else if ((c == '}' || c == ']' || c == ')') && --depth == 0) {
      return i + 1;
    }
    if (c > ' ' || !is_ascii(c)) previous = c;
  }
  return std::string_view::npos;
}

std::string unquoted(std::string_view string) {
  const auto inner = string.substr(1, string.size() - 2);
  const auto escaped = string[0] == '"' ? std::string(inner) : replace_all(inner, "\"", "\\\"");
  const auto parsed = parse_loose_json('"' + escaped + '"');
  return parsed ? as_text(*parsed) : std::string(inner);
}

}  // namespace orrery::grading
