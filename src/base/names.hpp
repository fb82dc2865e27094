#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>

// Text names of enumerators. An enum opts in by declaring, beside itself, its names in order:
//   constexpr auto names(Colour) { return std::array{"red", "green"}; }
namespace orrery {

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return names(Enum{}).at(static_cast<std::size_t>(value));
}

template <class Enum>
constexpr std::optional<Enum> from_name(std::string_view name) {
  const auto all = names(Enum{});
  const auto found = std::find(all.begin(), all.end(), name);
  if (found == all.end()) return std::nullopt;
  return static_cast<Enum>(found - all.begin());
}

}  // namespace orrery
