#include <algorithm>
#include <memory>

#include "base/console.hpp"
#include "cli/benchmark.hpp"
#include "cli/commands.hpp"
#include "cli/search_flags.hpp"
#include "search/export.hpp"
#include "search/signal.hpp"

namespace orrery {
namespace {

struct SearchCommand {
  BenchmarkOptions benchmark;
  SearchFlags search;
  std::string out;
};

void fill_defaults(SearchCommand& flags) {
  flags.benchmark.data.options.usual_split = "train";
  Options configured = flags.benchmark.common;
  configured.read_configuration();
  auto& method = flags.benchmark.method.name;
  if (method == "orchestrator" && configured.orchestrator.empty() && !configured.recorded.empty()) {
    notice("no --orchestrator is named, so the random policy explores the recorded experts");
    method = "random";
  }
}

void search_and_report(const SearchCommand& flags, const Evaluation& evaluation,
                       std::span<const Item> items, const Player& player, const Spread& spread) {
  Gateway& gateway = evaluation.gateway;
  const Reporter report = [&](const Run& run, const std::vector<EpisodeRow>& rows) {
    Report result = report_search(run, rows);
    if (integer_at(result.json, "/unscored_leaves") > 0 && !result.json.contains("failure") &&
        !evaluation.grader.judge) {
      notice("some answers could not be graded, and have no reward; --judge MODEL may settle them");
    }
    if (integer_at(result.json, "/samples") > 0 &&
        integer_at(result.json, "/informative_samples") == 0) {
      notice(
          "all siblings tied, so there is nothing to learn; a policy that varies more, or other "
          "questions, may help");
    }
    return result;
  };
  SearchOptions options = flags.search.options();
  options.budget = spread.budget();
  const auto write_samples = [&] {
    if (flags.out.empty() || spread.order()) return;
    export_search(gateway.store(), gateway.run(), ExportFormat::JsonLines, flags.out, items.size());
    notice("wrote the samples of the finished trees to " + flags.out);
  };
  try {
    work_and_report(
        gateway, flags.benchmark.common.json, [&] { search(evaluation, items, player, options); },
        [&](const EpisodeRow& row) { return row.position < std::ssize(items); }, report, spread);
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::Stopped) write_samples();
    throw;
  }
  write_samples();
}

int run_search(SearchCommand& flags) {
  fill_defaults(flags);
  if (!flags.out.empty()) flags.benchmark.data.check_output(flags.out);
  return run_benchmark("search", flags.benchmark,
                       {{{"search", flags.search.options().settings()}},
                        std::bind_front(search_and_report, std::cref(flags))});
}

}  // namespace

void add_search(const CommandLine& program) {
  const auto flags = std::make_shared<SearchCommand>();
  const auto command = program.command("search", "Grow trees of episodes, for samples to train on",
                                       [flags] { return run_search(*flags); });
  BenchmarkOptions& benchmark = flags->benchmark;
  benchmark.data.limit_samples = true;
  benchmark.data.add_to(command);
  command.add("--out FILE", flags->out, "Write the samples here, as JSON lines");
  flags->search.add_to(command);
  benchmark.common.add_expert_flags(command);
  benchmark.common.add_method_flags(command, benchmark.method);
  benchmark.tools.add_to(command);
  benchmark.grading.add_to(command);
  benchmark.common.add_call_flags(command, 10);
  benchmark.common.add_concurrency_flag(command);
  benchmark.spread.add_to(command);
  command.footer(
      "A folder gives its train split, if it has one.\n\n"
      "Examples:\n"
      "  orrery search questions.jsonl --orchestrator local/my-model --budget 5 --out "
      "samples.jsonl\n"
      "  orrery search recording --recorded recording --method random --limit 20");
}

}  // namespace orrery
