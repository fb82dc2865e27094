#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

// Values as files hold them: a list may be real, or spelt out in a cell.
namespace orrery {

// as_text(), trimmed, with "\n" for line breaks and blanks for no-break spaces.
std::string cell_text(const Json& value);

// The list or dictionary that `text` spells in JSON or as Python and NumPy print it.
std::optional<Json> parse_literal(std::string_view text);

// The elements of a list, real or spelt out; the lines of other text; anything else alone.
// Blank elements at the end are left out.
JsonArray as_list(const Json& value);

// true, yes, 1 and their opposites, in any letter case.
std::optional<bool> as_flag(const Json& value);

// `text` after the label of option `index`, written as "B.", "B)", "B:", "(B)" or "[b]".
std::optional<std::string_view> without_label(std::string_view text, std::size_t index);

// The texts of options given as a list or keyed by letter, without labels that all of them carry.
std::vector<std::string> as_options(const Json& value);

}  // namespace orrery
