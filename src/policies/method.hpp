#pragma once

#include <array>
#include <cstddef>

#include "episode/episode.hpp"
#include "grading/grade.hpp"

namespace orrery {

// A policy as the user names it.
struct Method {
  enum class Kind {
    Orchestrator,
    Agent,
    Single,
    Vote,
    Cascade,
    SelfConsistency,
    Debate,
    Random,
    Router
  };

  Kind kind = Kind::Orchestrator;
  int max_steps = 8;
  int max_rounds = 50;
  bool text_tools = false;
  int samples = 5;
  bool merge = false;
  int agents = 3;
  int rounds = 2;
  std::string policy_file;
  double tolerance = GradingOptions().tolerance;  // within which votes agree

  // The agent is the model in the orchestrator's seat. These two are also the ones that use tools.
  bool has_orchestrator() const { return kind == Kind::Orchestrator || kind == Kind::Agent; }
  // Refuses options that do not go together.
  void check_options() const;
  // How many of the listed experts it calls.
  std::size_t experts_used(std::size_t listed) const;

  // How many calls an episode makes to one of `experts` experts, usually and at most.
  struct Calls {
    double usual = 0;
    double most = 0;
  };
  Calls calls_to_expert(std::size_t index, std::size_t experts) const;
  Calls calls_to_orchestrator() const;

  // A roster that does not suit it is bad input.
  Policy policy(const Roster& roster) const;
  // Refuses models that would have to answer without seeing the figures, and tells the user of any
  // that the orchestrator will work around.
  void check_figures(const Roster& roster) const;
  // Its part of a run's settings: its own options, its models and its prompts.
  JsonObject settings(const Roster& roster, const Prompts& prompts) const;
};

constexpr auto names(Method::Kind) {
  return std::array{"orchestrator",     "agent",  "single", "vote",  "cascade",
                    "self-consistency", "debate", "random", "router"};
}

}  // namespace orrery
