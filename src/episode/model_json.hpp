#pragma once

#include <optional>
#include <string_view>

#include "base/json.hpp"

namespace orrery {

// The last JSON object in `text` that has one of `keys` (if any are given), wherever it stands
// among prose and code fences. It is read as the model meant it: LaTeX written with single
// backslashes (\frac, \nu) stays LaTeX, and a raw line break inside a string is allowed. Linear in
// the length of `text`.
std::optional<Json> find_json_object(std::string_view text,
                                     std::initializer_list<std::string_view> keys);

}  // namespace orrery
