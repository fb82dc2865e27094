#pragma once

#include <string>
#include <string_view>

#include "base/console.hpp"
#include "base/text.hpp"

namespace orrery {

// On one line, and with nothing left that Markdown would take for markup.
inline std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char c : printable(collapse_space(text))) {
    if (std::string_view("\\`*_[]<>|&$~").contains(c)) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace orrery
