#pragma once

#include "base/json.hpp"

namespace orrery {

// JSON as a model meant it: LaTeX written with single backslashes (\frac, \nu) stays LaTeX, and a
// raw line break inside a string is allowed.
std::expected<Json, std::string> parse_loose_json(std::string_view text);

}  // namespace orrery
