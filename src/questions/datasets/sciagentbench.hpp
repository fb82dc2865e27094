#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "questions/dataset.hpp"

namespace orrery {

// SciAgentBench (arXiv 2602.12984), if `name` is a checkout of its repository, that checkout's
// dataset folder, or one of the two files there. Each case gives an original task and, where it
// has one, a refined task. The dataset's `hash` is left to the caller.
std::optional<Dataset> load_sciagentbench(const std::string& name, const DatasetOptions& options,
                                          const std::stop_token& stop);

}  // namespace orrery
