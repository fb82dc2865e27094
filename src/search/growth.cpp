#include "search/growth.hpp"

#include "base/parallel.hpp"

namespace orrery {

std::vector<Candidate> Growth::draw(const std::vector<Prompting>& promptings) {
  std::vector<Candidate> candidates;
  candidates.reserve(promptings.size());
  for (const auto& prompting : promptings) candidates.push_back({prompting.node, ++last_draw_});
  parallel_for(candidates.size(), threads_, [&](std::size_t i) {
    Candidate& candidate = candidates[i];
    candidate.move =
        problem.propose(tree[candidate.node].draw, promptings[i].offer, candidate.draw);
  });
  return candidates;
}

std::vector<int> Growth::play(const std::vector<Candidate>& candidates) {
  std::vector<Consequence> consequences(candidates.size());
  parallel_for(candidates.size(), threads_,
               [&](std::size_t i) { consequences[i] = problem.play(candidates[i].draw); });
  std::vector<int> open;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const Candidate& candidate = candidates[i];
    const auto node = static_cast<int>(tree.size());
    tree.push_back({.parent = candidate.node,
                    .depth = tree[candidate.node].depth + 1,
                    .draw = candidate.draw,
                    .times_drawn = candidate.times_drawn,
                    .by_rule = candidate.move.by_rule,
                    .consequence = consequences[i]});
    tree[candidate.node].children.push_back(node);
    if (!consequences[i].ends) open.push_back(node);
  }
  return open;
}

}  // namespace orrery
