#pragma once

#include "grading/grade.hpp"

namespace orrery {

// How SciAgentBench's released runner scores an answer in JSON, for comparison with its authors'
// figures only: it takes any two numbers below 0.005 for equal, and ignores letter case.
//
// A leaf g of the gold is matched by a if both round to the same two decimals, or
// |a - g| <= tolerance * max(|g|, 1), or their texts are equal in lower case. The runner shows
// every other leaf to a judge; here the strict rules settle those that they can. A missing key, or
// a list of another length, fails all that is below it. Four fifths of the leaves make the whole
// correct.
Verdict grade_leniently(const Json& answer, const Question& question, const Json& gold,
                        const GradingOptions& options);

}  // namespace orrery
