#pragma once

#include <condition_variable>
#include <mutex>

#include "models/gateway.hpp"
#include "models/roster.hpp"
#include "search/strategy.hpp"

namespace orrery {

// Lets trees begin in order, each once what is left of the budget should see it and those begun to
// their end. A tree gives no sample until it ends, and may take hundreds of calls, where the
// gateway's own rule expects the few of an episode. A tree is expected to cost as much as the
// dearest so far, and more while few have ended; before that, the most that the prices allow.
// Thread-safe.
class Funding {
 public:
  Funding(Gateway& gateway, Money budget, const Roster& roster, const Strategy& strategy);

  // Waits for the turn of a tree, counted from 0. False once the search has been closed.
  [[nodiscard]] bool begin(std::size_t turn);
  // `paid` is what the run paid for the tree if it was finished, and otherwise nothing.
  void end(Money paid);
  void close();

 private:
  bool has_room() const;

  const Gateway& gateway_;
  const Money left_at_start_;
  const double most_for_a_tree_usd_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t begun_ = 0;
  std::size_t growing_ = 0;
  std::size_t paid_trees_ = 0;
  Money dearest_tree_;
  bool closed_ = false;
};

}  // namespace orrery
