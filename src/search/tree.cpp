#include "search/tree.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <tuple>

namespace orrery {
namespace {

// Means of equal returns differ by no more than this.
constexpr double rounding = 1e-12;

double mean(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

std::vector<double> returns_of(const Tree& tree, const std::vector<int>& nodes) {
  std::vector<double> returns;
  returns.reserve(nodes.size());
  for (const int node : nodes) returns.push_back(tree[node].value.value());
  return returns;
}

// The best and the worst, then each time the one whose return is farthest from those kept.
std::vector<int> spread_out(const Tree& tree, std::vector<int> ranked, int least) {
  auto squares = centred(returns_of(tree, ranked));
  for (double& deviation : squares) deviation *= deviation;
  const int most = std::min(2 * least, static_cast<int>(ranked.size()));
  const auto count =
      least + std::lrint((most - least) * std::min(1.0, std::sqrt(mean(squares)) / 0.5));

  std::vector kept{ranked.front(), ranked.back()};
  ranked = {ranked.begin() + 1, ranked.end() - 1};
  while (std::ssize(kept) < count) {
    const auto farthest = std::ranges::max_element(ranked, {}, [&](int node) {
      auto distances = returns_of(tree, kept);
      for (double& other : distances) other = std::abs(other - tree[node].value.value());
      return std::pair(std::ranges::min(distances), mean(distances));
    });
    kept.push_back(*farthest);
    ranked.erase(farthest);
  }
  return kept;
}

}  // namespace

int count_leaves(const Tree& tree) {
  return static_cast<int>(
      std::ranges::count_if(tree, [](const Node& node) { return node.consequence.ends; }));
}

std::vector<int> path_to(const Tree& tree, int node) {
  std::vector<int> path;
  for (; node > 0; node = tree[node].parent) path.push_back(node);
  std::ranges::reverse(path);
  return path;
}

void back_up(Tree& tree, Backup backup) {
  for (Node& node : tree | std::views::reverse) {
    if (node.pruned) continue;
    node.value = node.consequence.reward;
    node.scored_leaves = node.value ? 1 : 0;
    double sum = 0, weights = 0;
    for (const int index : node.children) {
      const Node& child = tree[index];
      if (child.pruned || !child.value) continue;
      const int weight = backup == Backup::Leaves ? child.scored_leaves : child.times_drawn;
      sum += weight * *child.value;
      weights += weight;
      node.scored_leaves += child.scored_leaves;
    }
    if (weights > 0) node.value = sum / weights;
  }
}

void prune(Tree& tree, Pruning pruning, int keep) {
  for (Node& node : tree) {
    if (node.parent >= 0 && tree[node.parent].pruned) node.pruned = true;
    auto ranked = node.children;
    std::erase_if(ranked, [&](int child) { return !tree[child].value; });
    if (std::ssize(ranked) <= keep) continue;
    std::ranges::stable_sort(ranked, std::greater{}, [&](int child) {
      return std::pair(tree[child].value, tree[child].scored_leaves);
    });
    const auto kept = pruning == Pruning::Spread
                          ? spread_out(tree, ranked, keep)
                          : std::vector(ranked.begin(), ranked.begin() + keep);
    for (const int child : ranked) tree[child].pruned = !std::ranges::contains(kept, child);
  }
}

std::vector<double> centred(std::vector<double> returns) {
  const double baseline = returns.empty() ? 0 : mean(returns);
  for (double& value : returns)
    value = std::abs(value - baseline) < rounding ? 0 : value - baseline;
  return returns;
}

void set_advantages(Tree& tree) {
  for (const Node& parent : tree) {
    auto group = parent.children;
    std::erase_if(group, [&](int child) {
      return !tree[child].value || tree[child].pruned || tree[child].by_rule;
    });
    const auto advantages = centred(returns_of(tree, group));
    for (std::size_t i = 0; i < group.size(); ++i) tree[group[i]].advantage = advantages[i];
  }
}

}  // namespace orrery
