#include <memory>
#include <set>

#include "cli/commands.hpp"
#include "cli/profiling.hpp"
#include "evaluation/selection.hpp"
#include "policies/router_file.hpp"
#include "training/fit_router.hpp"

namespace orrery {
namespace {

struct RouterFlags {
  BenchmarkOptions benchmark;
  std::string out;
  std::string search;
  std::optional<double> max_cost_usd;
  int max_calls = routing::max_routed_experts;
};

Table describe_experts(const routing::Router& router, JsonObject& json) {
  routing::ExpertSet planned = 0;
  for (const auto& [asked, stage] : router.stages) planned |= asked;
  Table table{.title = "Experts",
              .header = {"expert", "asked", "accuracy", "per 1,000"},
              .text_columns = 2};
  JsonArray experts;
  for (std::size_t i = 0; i < router.experts.size(); ++i) {
    const routing::RoutedExpert& expert = router.experts[i];
    const std::string role = router.stages.contains(routing::only_expert(i)) ? "first"
                             : routing::holds(planned, i)                    ? "later"
                                                                             : "in reserve";
    table.rows.push_back(
        {expert.name, role, percent(expert.accuracy), per_thousand(expert.cost_usd)});
    experts.push_back(JsonObject{{"name", expert.name},
                                 {"asked", role},
                                 {"accuracy", expert.accuracy},
                                 {"mean_cost_usd", expert.cost_usd}});
  }
  json["experts"] = std::move(experts);
  return table;
}

void fit_and_report(const RouterFlags& flags, const Profiled& profiled,
                    const std::stop_token& stop) {
  const routing::Casebook& book = profiled.book;
  routing::RouterFitter fitter(book, stop);
  const double cap = flags.max_cost_usd.value_or(fitter.cap_for(fitter.best_expert()));
  const auto [router, cost_usd] = fitter.fit(cap, flags.max_calls);
  const auto text = dump_json(to_json(router)) + '\n';
  write_file(flags.out, text);

  Report report{.json = {{"out", flags.out},
                         {"bytes", text.size()},
                         {"run", profiled.run},
                         {"questions", book.cases.size()},
                         {"max_cost_usd", cap},
                         {"mean_cost_usd", cost_usd},
                         {"cross_validation", nullptr},
                         {"spent_usd", profiled.spent.usd()}}};
  const auto why =
      flags.max_cost_usd
          ? ""
          : fmt::format(", which pays for the best expert, {}; --max-cost sets another",
                        book.experts[fitter.best_expert()].name);
  Table summary{.title = fmt::format("Wrote {} ({} bytes)", flags.out, text.size()),
                .rows = {{"Fitted on",
                          fmt::format("{} questions of run {}", book.cases.size(), profiled.run)},
                         {"Cap", fmt::format("{} per 1,000 questions{}", per_thousand(cap), why)},
                         {"Cost", per_thousand(cost_usd) + " per 1,000 of those questions"}}};
  // A search leaves gaps, and what fills them is no test.
  const auto held_out =
      flags.search.empty() ? cross_validate(book, cap, flags.max_calls, stop) : std::nullopt;
  if (held_out) {
    report.json["cross_validation"] = to_json(*held_out);
    summary.rows.push_back(
        {"Cross-validated",
         fmt::format("{} (95% interval {}) at {} per 1,000, with {:.1f} calls a question",
                     percent(held_out->accuracy),
                     percent(wilson_interval(held_out->accuracy, held_out->questions)),
                     per_thousand(held_out->cost_usd), held_out->calls)});
  }
  summary.rows.push_back({"Paid now", format_as(profiled.spent)});
  report.tables = {std::move(summary), describe_experts(router, report.json)};
  print_report(report, flags.benchmark.common.json);
}

void fit_to_search(const RouterFlags& flags) {
  const BenchmarkOptions& options = flags.benchmark;
  if (options.dry_run || !options.grading.judge.empty()) {
    throw bad_input("--search calls no model, so it takes neither --dry-run nor --judge");
  }
  Workbench bench(options.common, Interrupts::PaidCalls::Await);
  const auto stop = bench.interrupts.stops().drain;
  Dataset dataset = options.data.load(stop);
  drop_unreadable_golds(dataset);
  const Run run = find_run(bench.store, flags.search);
  std::set<std::string> grown;
  for (const auto& row : list_episodes(bench.store, run.id)) {
    if (!is_open(row.outcome)) grown.insert(row.question_id);
  }
  std::erase_if(dataset.items, [&](const Item& item) { return !grown.contains(item.question.id); });
  const auto count =
      std::min<std::int64_t>(options.data.limit.value_or(max_questions), std::ssize(dataset.items));
  if (options.data.limit) shuffle(dataset, bench.options.seed.value_or(0));
  const Roster roster = bench.open_roster({"vote"});
  routing::check_training_size(roster, count);
  Profiled searched{{roster, options.grading.rules().tolerance}, run.id};
  add_search_cases(searched.book, bench.store, run, std::span(dataset.items).first(count));
  fit_and_report(flags, searched, stop);
}

int train_router(const RouterFlags& flags) {
  if (flags.out.empty()) throw bad_input("name the router's file with --out");
  flags.benchmark.data.check_output(flags.out);
  if (!flags.search.empty()) {
    fit_to_search(flags);
    return 0;
  }
  profile_experts(flags.benchmark, [&](Profiled& profiled, const Evaluation& evaluation, auto&) {
    fit_and_report(flags, profiled, Caller(evaluation.gateway, "", 0).stop());
  });
  return 0;
}

}  // namespace

void add_train_router(const CommandLine& train) {
  const auto flags = std::make_shared<RouterFlags>();
  const auto command = train.command("router", "Learn whom to ask, and when to stop, for a price",
                                     [flags] { return train_router(*flags); });
  command.add("--out FILE", flags->out, "Where to write the router");
  command.add("--max-cost USD", flags->max_cost_usd, 0, 1e6,
              "Cap on the mean cost of a question (default: that of the best expert)");
  command.add("--max-calls N", flags->max_calls, 1, routing::max_routed_experts,
              "The most replies for a question; 1 gives one-shot routing");
  command.add("--search RUN", flags->search,
              "Fit on the replies that this search bought; buy none");
  flags->benchmark.data.options.usual_split = "train";
  flags->benchmark.data.limit_samples = true;
  flags->benchmark.add_to(command);
  command.footer(
      "Examples:\n"
      "  orrery train router questions.jsonl --out router.json --budget 20\n"
      "  orrery train router recording --recorded recording --max-cost 0.004 --out router.json\n"
      "  orrery eval recording --recorded recording --method router --policy router.json");
}

}  // namespace orrery
