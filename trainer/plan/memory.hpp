#pragma once

#include <cstdint>

#include "plan/architecture.hpp"
#include "plan/job.hpp"
#include "plan/samples.hpp"

namespace orrery::trainer {

// How a job is computed on this machine.
struct Method {
  bool cuda = false, bf16 = false, gradient_checkpointing = false;
  std::int64_t pack_tokens = 0;
  std::int64_t logit_rows = 0;  // computed at once
};

// Estimates, in bytes.
struct MemoryNeed {
  double device = 0;
  double host = 0;  // images' features
};

// `rows` is the most that a pack has.
MemoryNeed memory_need(const Job& job, const Architecture& shape, const Samples& samples,
                       const Method& method, std::int64_t rows);

// What the machine has free, or its container's limit if that is less.
double free_host_memory();

}  // namespace orrery::trainer
