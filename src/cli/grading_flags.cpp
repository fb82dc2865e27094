#include "cli/grading_flags.hpp"

namespace orrery {

void GradingFlags::add_to(const CommandLine& command) {
  const auto grading = command.group("GRADING");
  grading.add("--tolerance SHARE", tolerance, 0, 1, "Relative, for quantities (default 0.05)");
  grading.add("--judge MODEL", judge, "Grades the answers that the rules cannot settle");
}

void GradingFlags::add_episode_flags(const CommandLine& command) {
  command.group("GRADING").add(
      "--score-reasoning", score_reasoning,
      "The judge also scores the reasoning, where there are reference steps");
  command.group("GRADING").add_choice(
      "--scoring RULES", scoring,
      "authors: SciAgentBench's own looser rules for its refined tasks (default strict)");
}

GradingOptions GradingFlags::rules() const {
  return {.tolerance = tolerance.value_or(GradingOptions().tolerance)};
}

Grader GradingFlags::open_grader(Workbench& bench) const {
  if (score_reasoning && judge.empty()) throw bad_input("--score-reasoning needs --judge MODEL");
  return {rules(), scoring.value_or(Scoring::Strict),
          judge.empty() ? nullptr : bench.models.open(judge), score_reasoning};
}

}  // namespace orrery
