#pragma once

#include <map>

#include <mutex>
#include <set>
#include <stdexcept>

#include "models/local/embedder.hpp"
#include "search/search.hpp"
#include "search/signal.hpp"

namespace orrery {

// A call failed that may yet succeed. To grow on without it would pay for a tree of another shape
// than the one that a retry grows.
struct TreeSetback : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// One question as a problem to search: a state is an episode so far, and a move is a decision.
class EpisodeProblem final : public Problem {
 public:
  EpisodeProblem(const Evaluation& evaluation, const Player& player, const Item& item,
                 Caller& caller, Embedder& embedder, double cost_weight);

  std::size_t experts() const override { return player_.roster.experts.size(); }
  Move propose(DrawId state, const Offer& offer, DrawId draw) override;
  Consequence play(DrawId draw) override;
  double similarity(const std::string& a, const std::string& b) override {
    return embedder_.cosine(a, b, caller_.stop());
  }

  // For when no call is running.
  SearchTree take_tree(Tree nodes);
  const Bill& bill() const { return bill_; }

 private:
  struct Drawn {
    DrawId from = start_state;
    Decision decision;  // until it is played
    NodeTurn turn;
  };
  struct Grade {
    std::mutex mutex;
    std::optional<Outcome> outcome;
  };

  Drawn& drawn(DrawId draw);
  State state_after(DrawId draw);
  Context context(Instance& tools) const;
  void carry_out(State& state, Decision decision);
  Outcome outcome_of(const State& state);
  void account_for(const Call& call, int& count);

  const Evaluation& evaluation_;
  const Player& player_;
  const Gold& gold_;
  const Question question_;
  const Toolbox toolbox_;
  Caller& caller_;
  Embedder& embedder_;
  const double cost_weight_;
  std::mutex mutex_;
  std::map<DrawId, Drawn> drawn_;
  std::map<std::string, Grade> grades_;  // by what was submitted
  std::set<std::string> billed_;
  Bill bill_;
};

}  // namespace orrery
