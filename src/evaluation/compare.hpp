#pragma once

#include "evaluation/report.hpp"

namespace orrery {

// Each later run against the first, paired on the questions that the two share.
Report compare_runs(Store& store, const std::vector<Run>& runs);

}  // namespace orrery
