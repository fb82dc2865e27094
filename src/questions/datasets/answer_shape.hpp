#pragma once

#include "base/json.hpp"

namespace orrery {

// `gold` with its keys, and placeholders such as "<number>" for its values. A list gives away its
// length, since lists are graded by position.
Json answer_shape(const Json& gold);

}  // namespace orrery
