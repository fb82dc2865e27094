#pragma once

#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

namespace orrery {

// The finite number that is the whole of `text`, if `Number` can hold it.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

}  // namespace orrery
