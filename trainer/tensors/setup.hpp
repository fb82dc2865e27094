#pragma once

#include "plan/memory.hpp"
#include "plan/objective.hpp"
#include "tensors/output.hpp"
#include "tensors/ranks.hpp"

namespace orrery::trainer {

// All that is settled before a weight is read. Making it prints the `plan` line, and refuses a job
// that has nothing to learn from or does not fit in memory.
struct Setup {
  explicit Setup(const Path& job_file);

  std::vector<PackMembers> own_packs(const Batch& batch) const {
    return divide(batch, method.pack_tokens, ranks.share());
  }
  // A line of progress, if this rank leads.
  void report(const Json& event) const;

  std::FILE* const progress;
  const Job job;
  const Architecture shape;
  const Samples samples;
  const Lessons lessons;
  Output output;
  Method method;
  Ranks ranks;
};

}  // namespace orrery::trainer
