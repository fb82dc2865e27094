#pragma once

#include <vector>

#include "search/search_tree.hpp"
#include "training/sample_file.hpp"
#include "training/trainer.hpp"

namespace orrery {

// What `objective` learns from in a tree that the trainee grew. REINFORCE++: every node, against
// its siblings. GRPO: every episode, against the tree's. SFT: the right episode with the best
// reward.
std::vector<Example> examples_of(Store& store, const SearchTree& tree, Objective objective);

// Every reply in an episode of demonstration_policy.
Example example_of(Store& store, const State& episode);

}  // namespace orrery
