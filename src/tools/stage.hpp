#pragma once

#include <array>

namespace orrery {

// In the order in which a workflow passes through them.
enum class Stage { Query, Computation, Analysis, Visualization };
constexpr auto names(Stage) {
  return std::array{"query", "computation", "analysis", "visualization"};
}

}  // namespace orrery
