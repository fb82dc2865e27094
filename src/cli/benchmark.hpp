#pragma once

#include <functional>
#include <string>

#include "cli/dataset_flags.hpp"
#include "cli/grading_flags.hpp"
#include "evaluation/report.hpp"
#include "evaluation/task_tools.hpp"

// What eval and profile share.
namespace orrery {

struct BenchmarkOptions {
  Options common;
  Method method;
  DatasetFlags data;
  GradingFlags grading;
  ToolFlags tools;
  std::optional<Track> track;
  std::string gate;
  int epochs = 1;
  bool dry_run = false;

  // All but the method, its tools, --epochs and --gate.
  void add_to(const CommandLine& command);
};

int run_benchmark(const std::string& command, const BenchmarkOptions& options);

// Does `work`, and prints the report on the run's rows that `wanted` keeps, also if the work stops
// resumably. It throws unless they are all finished.
void work_and_report(Gateway& gateway, bool as_json, const std::function<void()>& work,
                     const std::function<bool(const EpisodeRow&)>& wanted);

void print_report(const Report& report, bool as_json);

}  // namespace orrery
