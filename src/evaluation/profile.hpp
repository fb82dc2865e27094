#pragma once

#include <cstddef>

#include "evaluation/report.hpp"

namespace orrery {

// The best pool of each size is found among all 2^n subsets.
inline constexpr std::size_t max_profiled_experts = 24;

// Adds each expert's accuracy and cost, overall and by discipline; which questions pairs of them
// both get right; and oracle coverage, the share of questions that some member of a pool gets
// right.
std::unique_ptr<Analysis> profile_analysis(const Run& run);

}  // namespace orrery
