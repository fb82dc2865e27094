// SciOrch's search (arXiv 2606.15872).
//  1. Diverse rollout. A node is prompted with two disjoint pools of experts, and gets one child
//     from each: of the candidates that go on, the two whose texts are least alike.
//  2. Signal-driven expansion. Until there are enough leaves, rollout begins again at the node with
//     the highest (gap between its children's returns) - 0.5 depth.
//  3. Pruning, after which the returns are worked out again.

#include <algorithm>
#include <limits>
#include <numeric>
#include <span>

#include "search/growth.hpp"

namespace orrery {
namespace {

constexpr int branching = 2;
constexpr std::size_t pool_size = 4;
constexpr double depth_penalty = 0.5;

// With fewer than eight experts the pools are smaller. A lone expert leaves the second empty, which
// offers all.
std::array<Offer, branching> deal_pools(Growth& growth, bool must_end) {
  std::vector<std::size_t> deck(growth.problem.experts());
  std::iota(deck.begin(), deck.end(), 0);
  std::array<Offer, branching> offers{{{{}, must_end}, {{}, must_end}}};
  for (std::size_t dealt = 0; dealt < branching * pool_size && !deck.empty(); ++dealt) {
    std::swap(deck[growth.random_below(deck.size())], deck.back());
    offers.at(dealt % branching).pool.push_back(deck.back());
    deck.pop_back();
  }
  return offers;
}

double likeness(Problem& problem, const std::string& a, const std::string& b) {
  if (a == b) return 1;
  return a.empty() || b.empty() ? 0 : problem.similarity(a, b);
}

// The first candidate of each prompt, unless both have some that go on.
std::array<Candidate, branching> farthest_pair(Problem& problem, std::span<const Candidate> drawn) {
  const auto first = drawn.first(drawn.size() / 2), second = drawn.last(drawn.size() / 2);
  std::array pair{first.front(), second.front()};
  if (drawn.size() == branching) return pair;
  double least = std::numeric_limits<double>::infinity();
  for (const auto& a : first) {
    for (const auto& b : second) {
      if (a.move.ends || b.move.ends) continue;
      if (const double cosine = likeness(problem, a.move.text, b.move.text); cosine < least) {
        least = cosine;
        pair = {a, b};
      }
    }
  }
  return pair;
}

// A node must end once its children could take the tree past its leaves. So all that is bought
// gets a return.
void roll_out(Growth& growth, const Strategy& strategy, int from) {
  for (std::vector open{from}; !open.empty();) {
    auto foreseen = count_leaves(growth.tree) + branching * std::ssize(open);
    std::vector<Prompting> promptings;
    for (const int node : open) {
      foreseen += branching;
      const bool must_end = foreseen > strategy.leaves;
      for (const Offer& offer : deal_pools(growth, must_end)) {
        promptings.insert(promptings.end(), must_end ? 1 : strategy.candidates, {node, offer});
      }
    }
    const auto drawn = growth.draw(promptings);
    std::vector<Candidate> chosen;
    for (std::size_t at = 0; at < drawn.size();) {
      const bool must_end = promptings[at].offer.must_end;
      const std::size_t count = must_end ? branching : branching * strategy.candidates;
      const auto pair = farthest_pair(growth.problem, std::span(drawn).subspan(at, count));
      chosen.push_back(pair[0]);
      // A policy that cannot end yet goes on without branching.
      if (!must_end || pair[0].move.ends || pair[1].move.ends) chosen.push_back(pair[1]);
      at += count;
    }
    open = growth.play(chosen);
  }
  back_up(growth.tree, Backup::Leaves);
}

double signal_at(const Tree& tree, const Node& node) {
  std::vector<double> returns;
  for (const int child : node.children) {
    if (const auto& value = tree[child].value) returns.push_back(*value);
  }
  if (returns.empty()) return -std::numeric_limits<double>::infinity();
  const auto [least, most] = std::ranges::minmax(returns);
  return most - least - depth_penalty * node.depth;
}

}  // namespace

void grow_as_in_paper(Growth& growth, const Strategy& strategy) {
  Tree& tree = growth.tree;
  roll_out(growth, strategy, 0);
  while (tree.front().value && count_leaves(tree) < strategy.leaves) {
    const auto best =
        std::ranges::max_element(tree, {}, [&](const Node& node) { return signal_at(tree, node); });
    roll_out(growth, strategy, static_cast<int>(best - tree.begin()));
  }
  prune(tree, strategy.pruning, strategy.keep);
  back_up(tree, Backup::Leaves);
}

}  // namespace orrery
