#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "episode/episode.hpp"
#include "grading/grade.hpp"

namespace orrery {

// A model that grades what the rules cannot, for one episode.
class Judge {
 public:
  Judge(Model& model, const Prompts& prompts, Caller& caller)
      : model_(model), prompts_(prompts), caller_(caller) {}

  // Turns an undecided verdict into Correct or Wrong, and says whether it did. Of a structure, only
  // the undecided fields are shown to the model.
  bool settle(Verdict& verdict, const Question& question, const Gold& gold, double tolerance);

  // From 0 to 1, against gold.steps.
  std::optional<double> score_reasoning(std::string_view reasoning, const Question& question,
                                        const Gold& gold);

  Money cost() const { return cost_; }
  // Why a call to it failed, if one did.
  const std::optional<Failure>& failure() const { return failure_; }

 private:
  // The reply's JSON object with `field`; null if there is none.
  Json ask(std::string rules, std::string material, std::string_view field, std::string_view type);

  Model& model_;
  const Prompts& prompts_;
  Caller& caller_;
  std::set<std::string> calls_;  // equal answers are judged by one call
  Money cost_;
  std::optional<Failure> failure_;
};

}  // namespace orrery
