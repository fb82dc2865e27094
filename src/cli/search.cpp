#include "search/search.hpp"

#include <algorithm>
#include <memory>

#include "base/console.hpp"
#include "cli/benchmark.hpp"
#include "cli/commands.hpp"
#include "search/export.hpp"
#include "search/signal.hpp"

namespace orrery {
namespace {

constexpr int default_rollouts = 8;

struct SearchFlags {
  BenchmarkOptions benchmark;
  SearchOptions search;
  std::optional<std::int64_t> leaves;
  std::optional<double> cost_weight;
  std::string out;
};

void fill_defaults(SearchFlags& flags) {
  Strategy& strategy = flags.search.strategy;
  if (strategy.kind == Strategy::Kind::Rollouts) strategy.leaves = default_rollouts;
  strategy.leaves = static_cast<int>(flags.leaves.value_or(strategy.leaves));
  flags.search.cost_weight = flags.cost_weight.value_or(0);

  flags.benchmark.data.options.usual_split = "train";
  Options configured = flags.benchmark.common;
  configured.read_configuration();
  auto& method = flags.benchmark.method.kind;
  if (method == Method::Kind::Orchestrator && configured.orchestrator.empty() &&
      !configured.recorded.empty()) {
    notice("no --orchestrator is named, so the random policy explores the recorded experts");
    method = Method::Kind::Random;
  }
}

void search_and_report(const SearchFlags& flags, const Evaluation& evaluation,
                       std::span<const Item> items, const Player& player) {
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
  work_and_report(
      gateway, flags.benchmark.common.json,
      [&] { search(evaluation, items, player, flags.search); },
      [&](const EpisodeRow& row) { return row.position < std::ssize(items); }, report);
  if (flags.out.empty()) return;
  export_search(gateway.store(), gateway.run(), ExportFormat::JsonLines, flags.out, items.size());
  notice("wrote " + flags.out);
}

int run_search(SearchFlags& flags) {
  fill_defaults(flags);
  if (!flags.out.empty()) FileWriter{flags.out};  // A bad path fails before anything is bought.
  return run_benchmark("search", flags.benchmark,
                       {{{"search", flags.search.settings()}},
                        std::bind_front(search_and_report, std::cref(flags))});
}

}  // namespace

void add_search(const CommandLine& program) {
  const auto flags = std::make_shared<SearchFlags>();
  const auto command = program.command("search", "Grow trees of episodes, for samples to train on",
                                       [flags] { return run_search(*flags); });
  BenchmarkOptions& benchmark = flags->benchmark;
  Strategy& strategy = flags->search.strategy;
  benchmark.data.add_to(command);
  command.add("--out FILE", flags->out, "Write the samples here, as JSON lines");
  const auto search = command.group("SEARCH");
  search.add_choice("--strategy NAME", strategy.kind,
                    "How to grow a tree; the first is the default");
  search.add("--leaves N", flags->leaves, 2, 4096,
             "Leaves of a tree (default 64; for rollouts, 8)");
  search.add(
      "--cost-weight W", flags->cost_weight, 0, 1e6,
      "Reward lost for each dollar that an episode costs; a right answer earns 1 (default 0)");
  search.add("--candidates N", strategy.candidates, 1, 64, "A node draws twice as many actions");
  search.add("--purchases N", strategy.purchases, 1, 4096,
             "thrifty: the most delegations that a tree pays for");
  search.add("--keep N", strategy.keep, 2, 4096, "paper: the children that pruning leaves a node");
  search.add_choice(
      "--pruning RULE", strategy.pruning,
      "paper: keep the best, as in the paper (the default), or a spread, as in its code");
  search.add("--embedder MODEL", flags->search.embedder,
             "paper: a hub id or folder (default sentence-transformers/all-MiniLM-L6-v2)");
  benchmark.common.add_expert_flags(command);
  benchmark.common.add_method_flags(command, benchmark.method);
  benchmark.tools.add_to(command);
  benchmark.grading.add_to(command);
  benchmark.common.add_call_flags(command, 10);
  benchmark.common.add_concurrency_flag(command);
  command.footer(
      "A folder gives its train split, if it has one.\n\n"
      "Examples:\n"
      "  orrery search questions.jsonl --orchestrator local/my-model --budget 5 --out "
      "samples.jsonl\n"
      "  orrery search recording --recorded recording --strategy paper --limit 20");
}

}  // namespace orrery
