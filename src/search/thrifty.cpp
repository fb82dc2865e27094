// Gets all that it can from a reply before it buys another.
//  - Every distinct move that the policy draws is played if it is free: an ending, a tool call, or
//    a request whose reply the tree has bought already. So each node is valued by its own endings.
//  - Replies are bought two at a time, as siblings, at one node of each depth in turn.
//  - Buying stops after the first pair if every ending is solved, and after a later one if any is.
// The node is picked at random and not by its reward: going on only from wrong answers would teach
// the policy that going on always pays.

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "search/growth.hpp"

namespace orrery {
namespace {

constexpr int bought_together = 2;

class Thrifty {
 public:
  Thrifty(Growth& growth, const Strategy& strategy)
      : growth_(growth), tree_(growth.tree), strategy_(strategy) {}

  void grow() {
    play_free_moves({0});
    for (int depth = 0; purchases_left() > 0 && room() > 0; ++depth) {
      const auto purchases = choose_purchases(depth);
      if (purchases.empty()) break;
      play_free_moves(growth_.play(purchases));
      const auto solved =
          std::ranges::count_if(tree_, [](const Node& node) { return node.consequence.solved; });
      if (solved > 0 && (depth > 0 || solved == count_leaves(tree_))) break;
    }
    back_up(tree_, Backup::Children);
  }

 private:
  int purchases_left() const { return strategy_.purchases - static_cast<int>(bought_.size()); }

  // For more leaves. Every childless node is one, or is going to have one.
  int room() const {
    const auto childless = [](const Node& node) { return node.children.empty(); };
    return strategy_.leaves - static_cast<int>(std::ranges::count_if(tree_, childless));
  }

  bool is_free(const Candidate& wish) const {
    return wish.move.purchase.empty() || bought_.contains(wish.move.purchase);
  }

  // The last draw at a node must end, and counts only if no other did.
  void draw_wishes(const std::vector<int>& nodes) {
    std::vector<Prompting> promptings;
    for (const int node : nodes) {
      promptings.insert(promptings.end(), std::size_t{2} * strategy_.candidates, {node});
      promptings.back().offer.must_end = true;
    }
    auto drawn = growth_.draw(promptings);
    for (std::size_t i = 0; i < drawn.size(); ++i) {
      auto& wishes = wishes_[drawn[i].node];
      const auto ends = [](const Candidate& wish) { return wish.move.ends; };
      if (promptings[i].offer.must_end && std::ranges::any_of(wishes, ends)) continue;
      const auto same = std::ranges::find(wishes, drawn[i].move.meaning,
                                          [](const Candidate& wish) { return wish.move.meaning; });
      if (same == wishes.end()) {
        wishes.push_back(std::move(drawn[i]));
      } else {
        ++same->times_drawn;
      }
    }
  }

  // Endings first, then the oldest nodes' moves. Room is kept for what may still be bought.
  std::vector<Candidate> take_free_wishes() {
    std::vector<Candidate> taken;
    std::set<int> served;
    int spare = room() - purchases_left();
    for (const bool ends : {true, false}) {
      for (auto& [node, wishes] : wishes_) {
        std::erase_if(wishes, [&](const Candidate& wish) {
          if (wish.move.ends != ends || !is_free(wish)) return false;
          const bool is_first = tree_[node].children.empty() && served.insert(node).second;
          if (!is_first && spare-- <= 0) return false;
          taken.push_back(wish);
          return true;
        });
      }
    }
    return taken;
  }

  void play_free_moves(std::vector<int> open) {
    do {
      open.append_range(growth_.play(take_free_wishes()));
      draw_wishes(open);
      open = growth_.play(take_free_wishes());
    } while (!open.empty());
  }

  // At a node as near to `depth` as any that wants something.
  std::vector<Candidate> choose_purchases(int depth) {
    std::map<int, std::vector<int>> by_distance;
    const auto is_paid = [&](const Candidate& wish) { return !is_free(wish); };
    for (const auto& [node, wishes] : wishes_) {
      if (std::ranges::any_of(wishes, is_paid)) {
        by_distance[std::abs(tree_[node].depth - depth)].push_back(node);
      }
    }
    if (by_distance.empty()) return {};
    const auto& nearest = by_distance.begin()->second;
    std::vector<Candidate> purchases;
    const int count = std::min({bought_together, purchases_left(), room()});
    std::erase_if(wishes_[nearest[growth_.random_below(nearest.size())]],
                  [&](const Candidate& wish) {
                    if (!is_paid(wish) || std::ssize(purchases) == count) return false;
                    bought_.insert(wish.move.purchase);
                    purchases.push_back(wish);
                    return true;
                  });
    return purchases;
  }

  Growth& growth_;
  Tree& tree_;
  const Strategy& strategy_;
  std::map<int, std::vector<Candidate>> wishes_;  // by node: drawn, and not played
  std::set<std::string> bought_;
};

}  // namespace

void grow_thriftily(Growth& growth, const Strategy& strategy) { Thrifty(growth, strategy).grow(); }

}  // namespace orrery
