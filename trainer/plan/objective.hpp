#pragma once

#include <cstdint>
#include <vector>

#include "plan/job.hpp"
#include "plan/samples.hpp"

// Which samples a step trains on, and what each token's loss is. docs/trainer.md has the formulas.
namespace orrery::trainer {

struct Member {
  const Sample* sample = nullptr;
  double advantage = 0;
  double weight = 1;  // of each of its targets in the step's loss
};

using Batch = std::vector<Member>;

// Refers to the samples that it was made from.
struct Lessons {
  Batch members;             // all that are trained on; their weights are not yet a step's
  std::vector<Batch> steps;  // of all epochs
  std::int64_t unscored = 0, tied = 0, too_long = 0;  // samples left out
  double tied_group_share = 0;
};

Lessons plan_lessons(const Job& job, const Samples& samples);

// A target's log-probability under three policies.
struct Likelihood {
  double now = 0, old = 0, reference = 0;
};

struct TokenLoss {
  double loss = 0;
  double slope = 0;  // of the loss, along Likelihood::now
  double kl = 0;
  bool clipped = false;
};

TokenLoss token_loss(const Job& job, double advantage, Likelihood likelihood);

}  // namespace orrery::trainer
