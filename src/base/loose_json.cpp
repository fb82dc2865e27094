#include "base/loose_json.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/embedded.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_hex(char c) { return std::string_view("0123456789abcdefABCDEF").contains(c); }

enum class Escape { Json, Latex, Either };

// What the backslash before `rest` begins.
Escape classify(std::string_view rest) {
  static const auto commands = split(embedded_files().at("data/latex-commands.txt"), '\n');
  if (rest.empty()) return Escape::Latex;
  const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, is_letter));
  switch (rest.front()) {
    case '"':
    case '\\':
    case '/':
      return Escape::Json;
    case 'u':
      return rest.size() > 4 && std::ranges::all_of(rest.substr(1, 4), is_hex) ? Escape::Json
                                                                               : Escape::Latex;
    case 'n':
    case 'r':
    case 't':
      if (!std::ranges::contains(commands, word)) return Escape::Json;
      // "\nu = 3" may be a new line that begins with u.
      return word.size() == 2 ? Escape::Either : Escape::Latex;
    default:  // Nobody means a backspace or a form feed.
      return Escape::Latex;
  }
}

// Whether the writer doubled the backslash of some LaTeX command, and never failed to.
bool escapes_latex(std::string_view text) {
  bool doubled = false;
  for (auto at = text.find('\\'); at != std::string_view::npos; at = text.find('\\', at + 2)) {
    const auto rest = text.substr(at + 1);
    if (classify(rest) == Escape::Latex) return false;
    doubled |= rest.size() > 1 && rest[0] == '\\' && is_letter(rest[1]);
  }
  return doubled;
}

std::string repaired(std::string_view text) {
  const bool careful = escapes_latex(text);
  std::string result;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (in_string && c >= 0 && c < ' ') {
      result += fmt::format("\\u{:04x}", int{c});
      continue;
    }
    result += c;
    if (c == '"') in_string = !in_string;
    if (c != '\\' || !in_string) continue;
    const Escape escape = classify(text.substr(i + 1));
    const bool is_json = escape == Escape::Json || (escape == Escape::Either && careful);
    result += is_json ? text[++i] : '\\';
  }
  return result;
}

}  // namespace

std::expected<Json, std::string> parse_loose_json(std::string_view text) {
  return parse_json(repaired(text));
}

}  // namespace orrery
