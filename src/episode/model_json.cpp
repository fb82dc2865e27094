#include "episode/model_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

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

// The length of the balanced object that `text` begins with, or 0.
std::size_t object_length(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') in_string = !in_string;
    if (in_string) continue;
    if (c == '{') ++depth;
    if (c == '}' && --depth == 0) return i + 1;
  }
  return 0;
}

}  // namespace

std::optional<Json> find_json_object(std::string_view text,
                                     std::initializer_list<std::string_view> keys) {
  std::optional<Json> last;
  // A false start may read to the end of the text, so only so many are followed.
  int false_starts = 0;
  for (auto at = text.find('{'); at != std::string_view::npos && false_starts < 16;
       at = text.find('{')) {
    text.remove_prefix(at);
    const auto key = text.find_first_not_of(" \t\r\n", 1);
    std::size_t length = 1;
    if (key != std::string_view::npos && text[key] == '"') {
      const auto candidate = text.substr(0, object_length(text));
      if (auto json = parse_json(repaired(candidate))) {
        length = candidate.size();
        const auto has = [&](std::string_view name) { return json->as_object().contains(name); };
        if (keys.size() == 0 || std::ranges::any_of(keys, has)) last = std::move(*json);
      } else {
        ++false_starts;
      }
    }
    text.remove_prefix(length);
  }
  return last;
}

}  // namespace orrery
