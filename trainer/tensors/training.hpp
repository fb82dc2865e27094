#pragma once

#include "plan/files.hpp"

namespace orrery::trainer {

// Runs the job, from its checkpoint if it has one. SIGINT and SIGTERM stop it.
void train(const Path& job_file);

// Refuses what `train` would refuse before it reads the weights' values.
void check(const Path& job_file);

// Writes what the job's next step computes, for comparison with other trainers: `loss`,
// `gradient.NAME` for each trained tensor, and `logits.LINE` at each sample's trained tokens.
void probe(const Path& job_file, const Path& result);

}  // namespace orrery::trainer
