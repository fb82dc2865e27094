#pragma once

#include <optional>
#include <string_view>

#include "base/error.hpp"

namespace orrery::toolkits {

// Tells the model what is wrong unless `holds`.
template <class... Args>
void require(bool holds, fmt::format_string<Args...> message, Args&&... args) {
  if (!holds) throw bad_input(message, std::forward<Args>(args)...);
}

// For a relation that is solved for whichever inputs are left out: `names` is "a, b and c".
template <class... Values>
void require_given(int count, std::string_view names, const std::optional<Values>&... values) {
  require((int{values.has_value()} + ...) == count, "give exactly {} of {}", count, names);
}

}  // namespace orrery::toolkits
