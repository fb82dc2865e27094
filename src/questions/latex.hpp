#pragma once

#include <string>
#include <string_view>

// LaTeX that has been through JSON with the wrong number of backslashes.
namespace orrery {

// Unescaping once too often turns \boxed into a backspace and "oxed", and \frac into a form feed.
bool has_lost_backslashes(std::string_view text);

// Puts those back, and halves the backslashes of text that has every command as \\frac.
std::string mended_latex(std::string_view written);

}  // namespace orrery
