#pragma once

#include <functional>
#include <string>

#include "cli/dataset_flags.hpp"
#include "cli/grading_flags.hpp"
#include "cli/spread.hpp"
#include "evaluation/evaluate.hpp"
#include "evaluation/report.hpp"
#include "evaluation/task_tools.hpp"

// What eval, profile and search share.
namespace orrery {

struct BenchmarkOptions {
  Options common;
  Method method;
  DatasetFlags data;
  GradingFlags grading;
  ToolFlags tools;
  SpreadFlags spread;
  std::optional<Track> track;
  std::string gate;
  int epochs = 1;
  bool dry_run = false;

  // All but the method, its tools, --epochs, --gate and `spread`.
  void add_to(const CommandLine& command);
};

// What a command does with the questions, if it does not evaluate them.
struct OtherWork {
  JsonObject settings;  // join the run's
  std::function<void(const Evaluation&, std::span<const Item>, const Player&, const Spread&)> work;
};

int run_benchmark(const std::string& command, const BenchmarkOptions& options,
                  const OtherWork& other = {});

using Reporter = std::function<Report(const Run&, const std::vector<EpisodeRow>&)>;

// Does `work`, and prints the report on the run's rows that `wanted` keeps, also if the work stops
// resumably. It throws unless they are all finished.
void work_and_report(Gateway& gateway, bool as_json, const std::function<void()>& work,
                     const std::function<bool(const EpisodeRow&)>& wanted,
                     const Reporter& reporter = report_run, const Spread& spread = {});

void print_report(const Report& report, bool as_json);

}  // namespace orrery
