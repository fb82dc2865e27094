#include "cli/search_flags.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace orrery {

void SearchFlags::add_to(const CommandLine& command) {
  const auto search = command.group("SEARCH").noting(given_flags);
  search.add_choice("--strategy NAME", kind, "How to grow a tree; the first is the default");
  search.add("--leaves N", leaves, 2, 4096, "Leaves of a tree (default 64; for rollouts, 8)");
  search.add(
      "--cost-weight W", cost_weight, 0, 1e6,
      "Reward lost for each dollar that an episode costs; a right answer earns 1 (default 0)");
  search.add("--candidates N", given.strategy.candidates, 1, 64,
             "A node draws twice as many actions");
  search.add("--purchases N", given.strategy.purchases, 1, 4096,
             "thrifty: the most delegations that a tree pays for");
  search.add("--keep N", given.strategy.keep, 2, 4096,
             "paper: the children that pruning leaves a node");
  search.add_choice(
      "--pruning RULE", given.strategy.pruning,
      "paper: keep the best, as in the paper (the default), or a spread, as in its code");
  search.add("--embedder MODEL", given.embedder,
             "paper: a hub id or folder (default sentence-transformers/all-MiniLM-L6-v2)");
}

SearchOptions SearchFlags::options(Strategy::Kind usual) const {
  constexpr int default_rollouts = 8;
  SearchOptions all = given;
  Strategy& strategy = all.strategy;
  strategy.kind = kind.value_or(usual);
  if (strategy.kind == Strategy::Kind::Rollouts) strategy.leaves = default_rollouts;
  strategy.leaves = static_cast<int>(leaves.value_or(strategy.leaves));
  all.cost_weight = cost_weight.value_or(0);
  const JsonObject used = all.settings();
  for (const auto& flag : given_flags) {
    if (used.contains(replace_all(flag.substr(2), "-", "_"))) continue;
    throw bad_input("{} does not apply to --strategy {}", flag, name_of(strategy.kind));
  }
  return all;
}

}  // namespace orrery
