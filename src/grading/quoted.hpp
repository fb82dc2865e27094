#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// JSON as models write it, which may hold LaTeX with single backslashes or use Python's quotes.
namespace orrery::grading {

// The length of the quoted string or the bracketed group that `text` starts with; npos if it is not
// closed. Brackets of any kind close each other.
std::size_t enclosed_length(std::string_view text);

// The text between the quotes of a string. `\frac` and `\nu` stay LaTeX.
std::string unquoted(std::string_view string);

}  // namespace orrery::grading
