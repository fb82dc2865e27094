#pragma once

#include <string>
#include <vector>

#include "questions/dataset.hpp"
#include "store/runs.hpp"

// Which of a dataset's questions a run is about. Whatever is left out is reported.
namespace orrery {

// Leaves out questions whose gold answer cannot be graded against, and returns their ids.
std::vector<std::string> drop_unreadable_golds(Dataset& dataset);

// SciOrch's quality gate: leaves out the questions that no expert of a finished profile got right.
// Those that the profile does not cover stay. Returns its part of the run's settings.
Json apply_gate(Dataset& dataset, Store& store, const Run& profile);

// Puts the questions in an order drawn by the seed and their ids.
void shuffle(Dataset& dataset, std::int64_t seed);

// The dataset's part of a run's settings: its hash, and that of the ids kept, in their order.
Json describe(const Dataset& dataset);

}  // namespace orrery
