#pragma once

#include <stop_token>

#include "training/planner.hpp"

namespace orrery::routing {

// Refuses what is too small or too large to fit a router to, before any reply is bought.
void check_training_size(const Roster& roster, std::size_t questions);

// Fits routers to one book, at any number of caps.
class RouterFitter {
 public:
  // The book must outlive it. A stop throws interrupted().
  RouterFitter(const Casebook& book, std::stop_token stop);

  // With their accuracy and cost on the book.
  const std::vector<RoutedExpert>& experts() const { return beliefs_.router().experts; }
  // The most accurate first. A near tie goes to the cheaper, as it does between plans.
  std::vector<std::size_t> ranked_experts() const;
  std::size_t best_expert() const { return ranked_experts().front(); }
  // The lowest cap that lets it always ask `expert`, and no other.
  double cap_for(std::size_t expert);

  struct Fit {
    Router router;  // just as its file will give it
    double cost_usd = 0;
  };
  // The most accurate router whose mean cost should stay within the cap on new questions. A cap
  // that none can meet is bad input.
  Fit fit(double max_cost_usd, int max_calls = max_routed_experts);

 private:
  struct Space {
    Planner planner;
    Graph graph;  // every plan worth considering
  };
  Space& space(int max_calls, bool only_free);
  std::optional<Plan> best_plan(Space& within, double max_cost_usd) const;

  Beliefs beliefs_;
  std::stop_token stop_;
  std::map<std::pair<int, bool>, Space> spaces_;
};

// How the whole fitting does on questions that it has not seen, from four folds. Nothing if a fold
// has too little to fit on or cannot meet the cap.
std::optional<Score> cross_validate(const Casebook& book, double max_cost_usd, int max_calls,
                                    const std::stop_token& stop);

}  // namespace orrery::routing
