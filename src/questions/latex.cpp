#include "questions/latex.hpp"

#include <utility>

#include "base/text.hpp"

namespace orrery {
namespace {

bool is_escaped_twice(std::string_view text) {
  bool doubled = false;
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i - 1] != '\\' || text[i] < 'a' || text[i] > 'z') continue;
    if (i < 2 || text[i - 2] != '\\') return false;
    doubled = true;
  }
  return doubled;
}

}  // namespace

bool has_lost_backslashes(std::string_view text) {
  return text.contains('\b') || text.contains('\f');
}

std::string mended_latex(std::string_view written) {
  const bool has_lost = has_lost_backslashes(written);
  if (!has_lost && !is_escaped_twice(written)) return std::string(written);
  auto text = replace_all(written, "\\\\", "\\");
  // A tab or a return is suspect only beside a sure sign.
  if (!has_lost) return text;
  text = replace_all(text, "\r\n", "\n");
  for (const auto& [control, command] :
       {std::pair{"\b", "\\b"}, {"\f", "\\f"}, {"\t", "\\t"}, {"\r", "\\r"}}) {
    text = replace_all(replace_all(text, std::string("\\") + control, command), control, command);
  }
  return text;
}

}  // namespace orrery
