#include "cli/benchmark.hpp"

#include <algorithm>

#include "base/console.hpp"
#include "evaluation/estimate.hpp"
#include "evaluation/evaluate.hpp"
#include "evaluation/profile.hpp"
#include "evaluation/selection.hpp"

namespace orrery {
namespace {

// Unset where there is no choice: the tasks come with no tools, or none are used.
std::optional<Track> choose_track(const BenchmarkOptions& options, const Dataset& dataset) {
  if (dataset.toolkits_hash.empty() && options.grading.scoring == Scoring::Authors) {
    throw bad_input("--scoring authors is for SciAgentBench, which {} is not", options.data.name);
  }
  if (dataset.toolkits_hash.empty() || options.tools.no_tools ||
      !options.method.has_orchestrator()) {
    if (!options.track) return std::nullopt;
    throw bad_input("--track needs SciAgentBench, and the agent or the orchestrator with tools");
  }
  const Track track = options.track.value_or(Track::Authors);
  if (track == Track::Authors && !options.tools.toolkits.empty()) {
    throw bad_input("each task has its own tools; to offer yours and ours, add --track general");
  }
  return track;
}

// "last" is the last profile, so that the command can be repeated.
Run find_profile(Store& store, const std::string& name) {
  for (Run& run : list_runs(store, name == "last" ? -1 : 0)) {
    if (run.command == "profile") return std::move(run);
  }
  return find_run(store, name);
}

}  // namespace

void BenchmarkOptions::add_to(const CommandLine& command) {
  data.add_to(command);
  common.add_expert_flags(command);
  grading.add_to(command);
  grading.add_episode_flags(command);
  common.add_call_flags(command, 10);
  common.add_concurrency_flag(command);
  command.group("CALLS").add("--dry-run", dry_run,
                             "Check the data and estimate the bill; call nothing");
}

void print_report(const Report& report, bool as_json) {
  print_line(Stream::Out, as_json ? dump_json(report.json) : to_text(report.tables));
}

void work_and_report(Gateway& gateway, bool as_json, const std::function<void()>& work,
                     const std::function<bool(const EpisodeRow&)>& wanted, const Reporter& reporter,
                     const Spread& spread) {
  const auto paid = [&] { return paid_by_run(gateway.store(), gateway.run().id); };
  const Money paid_before = paid();
  std::exception_ptr stop;
  try {
    spread.play(work);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::Stopped) throw;
    stop = std::current_exception();
  }
  auto rows = list_episodes(gateway.store(), gateway.run().id);
  const Shard shard = spread.part().value_or(Shard{});
  std::erase_if(rows, [&](const auto& row) { return !wanted(row) || !shard.has(row.position); });
  Report report = reporter(gateway.run(), rows);
  spread.label(report);
  const Money spent = paid() - paid_before;
  report.json["spent_usd"] = spent.usd();
  report.tables.front().rows.push_back({"Paid now", format_as(spent)});
  print_report(report, as_json);
  if (const auto lost = integer_at(report.json["failed_calls"], "")) {
    notice(fmt::format(
        "{} calls failed and were routed around, so this is not the result of the whole pool",
        lost));
  }
  if (stop) std::rethrow_exception(stop);
  if (const auto open = std::ranges::count_if(rows, is_open, &EpisodeRow::outcome)) {
    throw stopped("{} of {} {} failed or are unfinished; repeat the command to retry those", open,
                  rows.size(), is_search(gateway.run()) ? "trees" : "episodes");
  }
}

int run_benchmark(const std::string& command, const BenchmarkOptions& options,
                  const OtherWork& other) {
  Method method = options.method;
  method.tolerance = options.grading.rules().tolerance;
  const bool is_profile = command == "profile";
  Spread spread(options.spread);
  Workbench bench(spread.adjust(options.common), Interrupts::PaidCalls::Await);
  bench.check_method(method);
  if (is_profile && bench.models.experts().size() > max_profiled_experts) {
    throw bad_input("a profile takes at most {} experts", max_profiled_experts);
  }
  Dataset dataset = options.data.load(bench.interrupts.stops().drain);
  const auto track = choose_track(options, dataset);
  const auto left_out = drop_unreadable_golds(dataset);
  const Json gate = options.gate.empty()
                        ? Json()
                        : apply_gate(dataset, bench.store, find_profile(bench.store, options.gate));
  const auto count =
      std::min<std::int64_t>(options.data.limit.value_or(max_questions), std::ssize(dataset.items));
  // The order is part of the run. With no limit, a router is fitted on the run of `profile`.
  if (options.data.limit_samples && (options.data.limit || !is_profile))
    shuffle(dataset, bench.options.seed.value_or(0));
  const auto items = std::span<const Item>(dataset.items).first(count);
  spread.require_share_of(count);
  const bool has_own_tools = track == Track::Authors;
  const Toolbox toolbox = has_own_tools ? Toolbox() : bench.open_toolbox(method, options.tools);
  if (options.dry_run) {
    if (!options.grading.judge.empty()) bench.models.resolve(options.grading.judge);
    print_report(estimate_bill(items, options.epochs, method, bench.models, bench.prompts,
                               has_own_tools ? nullptr : &toolbox),
                 bench.options.json);
    return 0;
  }

  Grader grader = options.grading.open_grader(bench);
  grader.grades_each_expert = is_profile;
  std::optional<DeclaredTools> declared;
  if (has_own_tools) {
    declared.emplace(dataset, options.tools.sources(bench.options), bench.interrupts.stops().drain);
  }

  const Roster roster = bench.open_roster(method);
  const Policy policy = method.policy(roster);
  if (std::ranges::any_of(items, [](const Item& item) { return !item.figures.empty(); })) {
    method.check_figures(roster);
  }
  JsonObject settings = method.settings(roster, bench.prompts);
  settings["tools"] = declared ? declared->identity() : toolbox.identity();
  if (track) settings["track"] = name_of(*track);
  settings["dataset"] = describe(dataset);
  settings["gate"] = gate;
  settings["no_figures"] = options.data.no_figures;
  settings["left_out"] = JsonArray(left_out.begin(), left_out.end());
  settings["grading"] = grader.settings(bench.prompts);
  settings.insert(other.settings.begin(), other.settings.end());
  std::vector<std::string> ids;
  for (const Item& item : items) ids.push_back(item.question.id);
  Gateway gateway = spread.open_gateway(
      bench, bench.open_run(command, options.data.name, std::move(settings)), std::move(ids));

  const Evaluation evaluation{gateway, bench.prompts, grader, bench.options.threads(),
                              spread.own()};
  const Player player{
      policy, roster,
      [&](const Item& item) { return declared ? declared->open(item) : TaskTools{toolbox}; },
      declared && method.name == "agent"};
  if (other.work) {
    other.work(evaluation, items, player, spread);
    return 0;
  }
  work_and_report(
      gateway, bench.options.json, [&] { evaluate(evaluation, items, options.epochs, player); },
      [&](const EpisodeRow& row) { return row.position < count && row.epoch < options.epochs; },
      report_run, spread);
  return 0;
}

}  // namespace orrery
