#pragma once

#include "training/beliefs.hpp"

// Fits a router's gates by backward induction over sets of experts. From the largest sets down, the
// gain of asking one more expert is regressed on what is known before asking; its target is what
// the later gates really obtain on each training question, as in Longstaff and Schwartz (2001).
namespace orrery::routing {

// For each set of experts asked, who may be asked next. A set that is not there submits.
using Graph = std::map<ExpertSet, ExpertSet>;

struct Plan {
  std::map<ExpertSet, Stage> stages;
  // How many training questions went from a set to an expert.
  std::map<std::pair<ExpertSet, std::size_t>, int> traffic;
  double accuracy = 0;  // by hindsight
  double cost_usd = 0;
  // With 95% confidence, the mean over a thousand new questions is no more than this.
  double cost_bound_usd = 0;
};

class Planner {
 public:
  // `base` is the beliefs' router with its limits set. The beliefs must outlive the planner.
  Planner(const Beliefs& beliefs, Router base);

  const Router& base() const { return base_; }

  // The best plan within `graph`, where a dollar is worth `rate` right answers.
  Plan solve(const Graph& graph, double rate);

  // Frees what it has cached.
  void forget() { nodes_.clear(); }

 private:
  struct Value {
    float accuracy = 0;
    float cost_usd = 0;  // from here on

    double worth(double rate) const { return accuracy - rate * cost_usd; }
  };
  // One question, after one set of experts.
  struct Spot {
    std::int8_t next = 0;  // -1 to submit
    Standing standing;
    Value submitting;
    Value best;
  };
  struct Node {
    Weights belief;
    std::vector<Spot> spots;                       // by case
    std::map<std::size_t, Weights> inverse_grams;  // by the expert asked next
  };
  // A gate, and what it predicts.
  struct Option {
    Gate gate;
    const Node* there = nullptr;
    std::vector<double> gains;  // by case
    double promise = 0;         // their sum, where it would be taken
  };

  Node& node(ExpertSet asked);
  ExpertSet heard(std::size_t index, ExpertSet planned) const;
  Value value_of_reserves(std::size_t index, ExpertSet asked) const;
  double cost_of(std::size_t index, std::size_t expert) const;
  const Weights& inverse_gram(ExpertSet asked, std::size_t expert);
  Value value_of_asking(std::size_t index, const Node& there, std::size_t expert) const;
  Option fit_gate(ExpertSet asked, std::size_t expert, double rate);
  std::vector<Gate> choose(ExpertSet asked, std::vector<Option> options);
  void measure(Plan& plan);

  const Beliefs& beliefs_;
  const std::vector<Case>& cases_;
  Router base_;
  std::vector<std::size_t> reserves_;
  std::map<ExpertSet, Node> nodes_;
};

}  // namespace orrery::routing
