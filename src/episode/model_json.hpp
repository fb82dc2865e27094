#pragma once

#include <optional>
#include <string_view>

#include "base/json.hpp"

namespace orrery {

// The last JSON object in `text` that has one of `keys` (if any are given), wherever it stands
// among prose and code fences, as parse_loose_json reads it. Linear in the length of `text`.
std::optional<Json> find_json_object(std::string_view text,
                                     std::initializer_list<std::string_view> keys);

}  // namespace orrery
