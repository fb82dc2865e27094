#pragma once

#include <string>
#include <string_view>

namespace orrery {

// One spelling for what LaTeX, Markdown and Unicode write in many, so that parsers need know only
// this one. `\frac{a}{b}` is "((a)/(b))", `x^{2}` and x² are "x^(2)", `\sqrt{x}` is "sqrt(x)", any
// product sign is "*", `\mu` is "μ", and a matrix is "[[a, b], [c, d]]". Fonts, spacing and the
// marks around mathematics go. Unknown commands stay. Takes any bytes, in linear time.
std::string plain_notation(std::string_view text);

// Whether plain_notation knows the LaTeX command `name`, given without its backslash.
bool is_latex_command(std::string_view name);

// The letter that "omega" or "hbar" names, or nothing.
std::string_view letter_named(std::string_view name);

}  // namespace orrery
