#pragma once

#include "training/cases.hpp"

// Fits a router's first two layers. Each is fitted to everything at once, and then to one expert or
// one set of experts with that as its prior, so that few questions give a plain model and many a
// detailed one.
namespace orrery::routing {

class Beliefs {
 public:
  // The book must outlive it. One in which no answer is right is bad input.
  explicit Beliefs(const Casebook& book);

  const Casebook& book() const { return book_; }
  // With its experts and its general belief, and no stages or limits.
  const Router& router() const { return router_; }
  const Assessment& assessment(std::size_t index) const { return assessments_[index]; }

  // Stage::belief for `set`. Experts that err together get less weight each.
  Weights fit_stage(ExpertSet set) const;

  // The chance that an expert's answer to a case is right, in the light of all the replies to it.
  // Plans are compared by this, which varies far less than the answer's grade. The more questions
  // there are, the more of the grade is mixed in, so that an error of the model cannot last.
  double hindsight(std::size_t index, std::size_t expert) const {
    return hindsight_[index][expert];
  }

 private:
  void fit_reliabilities();
  void fit_general_belief();

  const Casebook& book_;
  Router router_;
  std::vector<Assessment> assessments_;
  std::vector<std::vector<double>> hindsight_;
};

}  // namespace orrery::routing
