#pragma once

#include "evaluation/evaluate.hpp"
#include "policies/method.hpp"
#include "search/search.hpp"
#include "training/training.hpp"

// SciOrch's outer loop (arXiv 2606.15872): search with the policy, train it on what was found,
// validate it, and again. Round 0 is the policy that the others start from, after any warm-up.
namespace orrery {

struct LoopOptions {
  Objective objective = Objective::ReinforcePlusPlus;
  SearchOptions search;
  int rounds = 3;
  int questions = 50;  // searched in a round
  int warm_up = 0;     // questions on which the format is shown first

  // Its part of a run's settings. More rounds only continue a run, so their number is not in it.
  JsonObject settings() const;
};

// The questions in the order of the seed, whatever their order in the file.
struct QuestionSplit {
  Dataset training;
  Dataset validation;
};
// By default a fifth, and at most 200, are held out.
QuestionSplit split_questions(Dataset dataset, std::optional<std::int64_t> held_out,
                              std::int64_t seed);

// What the policy is trained among.
struct Surroundings {
  Store& store;
  Gateway::Options calls;  // its budget is that of all rounds together
  std::size_t threads = 1;
  const Prompts& prompts;
  const Grader& grader;
  const Method& method;
  const std::vector<ModelPointer>& experts;
  const Toolbox& toolbox;
};

// Each search and validation is a run of its own in the store, which names the training run in its
// settings. `spent` grows by what this process pays, also if it throws.
void train_orchestrator(Training& training, const Surroundings& surroundings,
                        const QuestionSplit& questions, const LoopOptions& options, Money& spent);

}  // namespace orrery
