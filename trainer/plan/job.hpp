#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "plan/files.hpp"

namespace orrery::trainer {

enum class Objective { Reinforce, Grpo, Sft };

struct AdapterShape {
  std::int64_t rank = 0;
  double alpha = 0;
};

// The job file, as docs/trainer.md describes it. What is optional here depends on the machine or
// the model if it is not given.
struct Job {
  Path model, samples, output, log;
  Path start, reference;  // empty: the initial model
  Objective objective = Objective::Sft;
  bool full_tuning = false;
  AdapterShape adapter;
  std::int64_t epochs = 0, batch_size = 0, seed = 0;
  double learning_rate = 0, warmup = 0, beta1 = 0, beta2 = 0, weight_decay = 0, max_grad_norm = 0;
  double clip = 0, kl = 0;
  std::optional<std::int64_t> max_tokens, pack_tokens;
  std::optional<bool> gradient_checkpointing, bf16, cuda;
  double checkpoint_seconds = 0;
  // Of the settings that decide the result. The others may change when a job is resumed.
  std::uint32_t checksum = 0;
};

Job read_job(const Path& file);

// Of the PEFT adapter in `folder`. Refuses all but plain LoRA.
AdapterShape read_adapter_shape(const Path& folder);

// Linear warm-up, then cosine decay. No step, counted from 0, has a rate of zero.
double learning_rate_at(const Job& job, std::int64_t step, std::int64_t steps);

}  // namespace orrery::trainer
