#pragma once

#include <array>
#include <optional>
#include <vector>

#include "search/problem.hpp"

namespace orrery {

// A move and what came of it.
struct Node {
  int parent = -1;
  int depth = 0;
  std::vector<int> children;
  DrawId draw = start_state;
  int times_drawn = 1;
  bool by_rule = false;
  Consequence consequence;

  std::optional<double> value;  // its return; missing if no ending under it has a reward
  int scored_leaves = 0;
  bool pruned = false;
  // Its return less the mean of its siblings', itself included. Set for just the nodes that are
  // samples: those with a return that are neither pruned nor chosen by rule.
  std::optional<double> advantage;
};

// The root is first, and a parent comes before its children.
using Tree = std::vector<Node>;

int count_leaves(const Tree& tree);
// From the root's child down to `node`.
std::vector<int> path_to(const Tree& tree, int node);

enum class Backup {
  Leaves,    // the mean reward of the endings under a node
  Children,  // the mean of its children's returns, each as often as it was drawn
};
// Sets every return, from the nodes that are not pruned.
void back_up(Tree& tree, Backup backup);

enum class Pruning {
  Top,     // the `keep` children with the greatest returns
  Spread,  // `keep` to twice as many, the more the more they vary, spread over the returns
};
constexpr auto names(Pruning) { return std::array{"top", "spread"}; }
void prune(Tree& tree, Pruning pruning, int keep);

// The returns less their mean; exactly 0 where they are all equal.
std::vector<double> centred(std::vector<double> returns);
void set_advantages(Tree& tree);

}  // namespace orrery
