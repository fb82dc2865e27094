#pragma once

#include <cstddef>

#include "base/registry.hpp"
#include "episode/episode.hpp"
#include "grading/grade.hpp"

namespace orrery {

struct MethodKind;

// A policy as the user names it, with the options of all methods.
struct Method {
  std::string name = "orchestrator";
  int max_steps = 8;
  int max_rounds = 50;
  bool text_tools = false;
  int samples = 5;
  bool merge = false;
  int agents = 3;
  int rounds = 2;
  std::string policy_file;
  double tolerance = GradingOptions().tolerance;  // within which votes agree

  const MethodKind& kind() const;
  // The agent is the model in the orchestrator's seat. Only such a model uses tools.
  bool has_orchestrator() const;
  // How many of the listed experts it calls.
  std::size_t experts_used(std::size_t listed) const;
  // Refuses a method that lacks an option which it cannot do without.
  void check_options() const;

  // A roster that does not suit it is bad input.
  Policy policy(const Roster& roster) const;
  // Refuses models that would have to answer without seeing the figures, and tells the user of any
  // that the orchestrator will work around.
  void check_figures(const Roster& roster) const;
  // Its part of a run's settings: its own options, its models and its prompts.
  JsonObject settings(const Roster& roster, const Prompts& prompts) const;
};

// What one episode asks of one model, for a dry run.
struct Load {
  struct Calls {
    double count = 1;
    double replies_read = 0;  // by a mean call
  };
  Calls usual;
  Calls most = usual;
  std::size_t briefing_bytes = 0;  // of an orchestrator's rules and tools
};

// All that the program knows of a method. The policy's file ends with a Registered<MethodKind>.
struct MethodKind {
  // Of the model in the orchestrator's seat.
  struct Lead {
    std::size_t tools_shown;
    Load (*load)(const Method&, const ModelSpec&, const std::vector<const Tool*>&, const Prompts&);
  };

  std::string_view name;
  std::vector<std::string_view> flags;  // of the options that it reads
  Policy (*policy)(const Method&, const Roster&);
  // The options that decide its results.
  JsonObject (*settings)(const Method&, const Roster&) = [](const Method&, const Roster&) {
    return JsonObject();
  };
  // The most experts that it calls.
  std::size_t (*most_experts)(const Method&) = [](const Method&) { return std::size_t{SIZE_MAX}; };
  Load (*expert_load)(const Method&, std::size_t index, std::size_t experts) =
      [](const Method&, std::size_t, std::size_t) { return Load(); };
  std::optional<Lead> lead;
  bool needs_live_experts = false;
};

}  // namespace orrery
