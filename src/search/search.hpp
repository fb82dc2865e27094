#pragma once

#include <cmath>
#include <span>
#include <string>

#include "evaluation/evaluate.hpp"
#include "search/strategy.hpp"

namespace orrery {

struct SearchOptions {
  Strategy strategy;
  // A leaf's reward is 1 if it is right and 0 if not, less this much for each dollar on its path.
  double cost_weight = 0;
  // A hub id or a folder. It is opened only once the paper strategy has two texts to compare.
  std::string embedder = "sentence-transformers/all-MiniLM-L6-v2";
  // The gateway's, for a search that it may cut short: see Funding. It is no setting of the run.
  Money budget = Money::from_usd(HUGE_VAL);

  // Its part of a run's settings, which belongs under "search".
  JsonObject settings() const;
};

// Grows and stores a tree for each item, `evaluation.threads` at once, but for those that earlier
// invocations finished. A run holds one tree for each position, so other items or another
// orchestrator need another run. A tree whose calls failed stays open: see list_episodes. It throws
// when the gateway halts. Read the trees with for_each_tree, and then samples.hpp.
void search(const Evaluation& evaluation, std::span<const Item> items, const Player& player,
            const SearchOptions& options);

}  // namespace orrery
