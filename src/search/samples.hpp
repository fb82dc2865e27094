#pragma once

#include <vector>

#include "search/search_tree.hpp"

// What there is to learn from in a finished tree. Pointers refer into it.
namespace orrery {

// One node. Samples with the same `group` in one tree are siblings.
struct Sample {
  int node = 0;
  int group = 0;     // its parent
  double value = 0;  // its return
  double advantage = 0;
  const Call* call = nullptr;  // whose reply is the action; null for a policy with no model
};

// In order of group. Nodes that are pruned, have no return, or were chosen by rule give none.
std::vector<Sample> samples_of(const SearchTree& tree);

// One episode, from the root to a leaf that has a reward. Pruning does not touch these.
struct Trajectory {
  std::vector<int> nodes;
  std::vector<const Call*> calls;  // the policy's, one for each node that was its own choice
  bool correct = false;
  double reward = 0;
  double advantage = 0;  // against the mean of the tree's trajectories
};
std::vector<Trajectory> trajectories_of(const SearchTree& tree);

// Just what the model was sent, figures included.
Request request_of(Store& store, const Call& call);

}  // namespace orrery
