#pragma once

#include <optional>
#include <string>
#include <vector>

#include "episode/state.hpp"

// How far the experts bear each other out, judged from their replies and not from a policy's word.
// Two findings are opinions on one matter if one was asked as a check of the other, or both had the
// same instruction, or their answers are the same.
namespace orrery {

// The numbers of the steps that gave an answer.
std::vector<int> usable_steps(const State& state);

// Two opinions that differ, on a matter that has had no third.
struct Conflict {
  int first = 0;
  int second = 0;
};
std::optional<Conflict> open_conflict(const State& state);

struct CrossCheck {
  bool done = false;  // two sources agree on a cited finding, and it fits the answer
  std::string summary;
};

// For the steps that the ended episode's submit cites.
CrossCheck cross_check(const State& state);

}  // namespace orrery
