#pragma once

#include <optional>
#include <string>

#include "cli/workbench.hpp"
#include "evaluation/grader.hpp"

namespace orrery {

struct GradingFlags {
  std::optional<double> tolerance;
  std::optional<Scoring> scoring;
  std::string judge;
  bool score_reasoning = false;

  void add_to(const CommandLine& command);
  // For commands that grade whole episodes.
  void add_episode_flags(const CommandLine& command);
  GradingOptions rules() const;
  Grader open_grader(Workbench& bench) const;
};

}  // namespace orrery
