#pragma once

#include <span>

#include "evaluation/grader.hpp"
#include "evaluation/shard.hpp"
#include "evaluation/task_tools.hpp"

namespace orrery {

// What a run's episodes are played and graded with.
struct Evaluation {
  Gateway& gateway;
  const Prompts& prompts;
  const Grader& grader;
  std::size_t threads = 1;
  Shard shard;  // the questions to play; the others are only planned
};

// What answers the questions.
struct Player {
  const Policy& policy;
  const Roster& roster;
  std::function<TaskTools(const Item&)> tools;  // called from many threads
  bool repeats_failed_calls = false;
};

// Plays each item `epochs` times, but for what earlier invocations finished. Every episode has its
// row from the start, so that it counts whatever becomes of it.
void evaluate(const Evaluation& evaluation, std::span<const Item> items, int epochs,
              const Player& player);

// Grades the episodes of `original` again, into the gateway's run. Only a judge is called.
void regrade(const Evaluation& evaluation, const Run& original);

}  // namespace orrery
