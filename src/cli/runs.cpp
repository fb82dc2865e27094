#include <algorithm>
#include <memory>

#include "base/text.hpp"
#include "cli/benchmark.hpp"
#include "cli/commands.hpp"
#include "cli/transcript.hpp"
#include "evaluation/compare.hpp"
#include "evaluation/evaluate.hpp"
#include "evaluation/export.hpp"
#include "search/export.hpp"
#include "search/outline.hpp"
#include "search/signal.hpp"
#include "server/viewer_export.hpp"
#include "training/training_log.hpp"

namespace orrery {
namespace {

struct RunsOptions {
  Options common;
  GradingFlags grading;
  std::string run;
  std::vector<std::string> others;
  std::string question;
  std::optional<ExportFormat> format;
  std::string out;
  std::optional<std::int64_t> limit;

  Store open_store() {
    common.read_configuration();
    return Store(common.store_folder());
  }
};

int list(RunsOptions& options) {
  Store store = options.open_store();
  JsonArray json;
  Table table{"", {"run", "begun", "command", "on", "method", "done", "correct", "cost"}, {}, 5};
  for (const auto& run : list_runs(store, options.limit.value_or(-1))) {
    const RunTotals totals = run_totals(store, run.id);
    const auto method = text_at(run.settings, "/method");
    json.push_back(JsonObject{{"run", run.id},
                              {"created_at", run.created_at},
                              {"command", run.command},
                              {"title", run.title},
                              {"method", method},
                              {"episodes", totals.episodes},
                              {"open", totals.open},
                              {"correct", totals.correct},
                              {"cost_usd", totals.cost.usd()}});
    table.rows.push_back({run.id, replace_all(run.created_at.substr(0, 16), "T", " "), run.command,
                          clip(run.title, 40), std::string(method),
                          fmt::format("{}/{}", totals.episodes - totals.open, totals.episodes),
                          has_golds(run) ? fmt::to_string(totals.correct) : "-",
                          format_as(totals.cost)});
  }
  print_line(Stream::Out, options.common.json ? dump_json(json) : to_text({table}));
  return 0;
}

void print_episode(const Json& episode) {
  const State state = state_from_json(episode);
  print_line(Stream::Out, printable(state.question.text) + '\n');
  for (int number = 1; number <= state.size(); ++number) {
    print_action(Stream::Out, number, state.step(number).action);
    print_finding(Stream::Out, number, state.step(number));
  }
  print_line(Stream::Out, "");
  if (state.submission()) print_conclusion(state);
  Table table;
  for (const std::string_view pointer :
       {"/outcome", "/gold/answer", "/grading/reason", "/grading/judged", "/cost_usd"}) {
    auto text = as_text(json_at(episode, pointer));
    if (!text.empty()) table.rows.push_back({replace_all(pointer, "/", " "), std::move(text)});
  }
  print_line(Stream::Out, to_text({table}));
}

int show(RunsOptions& options) {
  Store store = options.open_store();
  const Run run = find_run(store, options.run);
  auto rows = list_episodes(store, run.id);
  if (is_training(run) || ((has_golds(run) || is_search(run)) && options.question.empty())) {
    Report report = is_training(run) ? report_training(run, rows)
                    : is_search(run) ? report_search(run, rows)
                                     : report_run(run, rows);
    report.json["settings"] = run.settings;
    report.json["version"] = run.version;
    report.json["created_at"] = run.created_at;
    print_report(report, options.common.json);
    return 0;
  }
  if (!options.question.empty()) {
    std::erase_if(rows, [&](const EpisodeRow& row) { return row.question_id != options.question; });
  }
  if (rows.empty()) throw bad_input("run {} has no such episode", run.id);
  if (is_search(run)) {
    const auto tree = load_tree(store, run.id, rows.front());
    if (!tree) throw bad_input("run {} has not begun that question's tree", run.id);
    print_line(Stream::Out, options.common.json ? json_text(*tree) : outline(*tree));
    return 0;
  }
  for (const auto& row : rows) {
    const Json episode = episode_json(store, run, row);
    options.common.json ? print_line(Stream::Out, dump_json(episode)) : print_episode(episode);
  }
  return 0;
}

int compare(RunsOptions& options) {
  Store store = options.open_store();
  std::vector<Run> runs{find_run(store, options.run)};
  for (const auto& name : options.others) runs.push_back(find_run(store, name));
  print_report(compare_runs(store, runs), options.common.json);
  return 0;
}

ExportFormat format_for(const Path& out) {
  const auto extension = lower(out.extension().string());
  if (out.empty() || extension == ".jsonl") return ExportFormat::JsonLines;
  if (extension == ".csv") return ExportFormat::Csv;
  if (extension == ".md") return ExportFormat::Markdown;
  if (extension == ".html") return ExportFormat::Html;
  if (extension.empty()) return ExportFormat::Recorded;
  throw bad_input("the name {} tells no format; give --format", out.string());
}

int write_out(RunsOptions& options) {
  Store store = options.open_store();
  const auto format = options.format ? *options.format : format_for(options.out);
  const Run run = find_run(store, options.run);
  refuse_replacing(run.title, options.out);
  format == ExportFormat::Html ? server::export_page(store, run, options.out)
  : is_search(run)             ? export_search(store, run, format, options.out)
                               : export_run(store, run, format, options.out);
  if (!options.out.empty()) notice("wrote " + options.out);
  return 0;
}

int regrade(RunsOptions& options) {
  Workbench bench(options.common, Interrupts::PaidCalls::Await);
  const Run original = find_run(bench.store, options.run);
  require_golds(original);
  if (options.common.fresh || options.common.seed)
    throw bad_input("a regraded run keeps its draws; --fresh and --seed do not apply");
  if (!options.grading.tolerance)
    options.grading.tolerance = number_at(original.settings, "/grading/tolerance");
  if (!options.grading.scoring) {
    options.grading.scoring = from_name<Scoring>(text_at(original.settings, "/grading/scoring"));
  }
  if (options.grading.judge.empty()) {
    options.grading.judge = text_at(original.settings, "/grading/judge/name");
    options.grading.score_reasoning |= flag_at(original.settings, "/grading/scores_reasoning");
  }
  bench.options.seed = integer_at(original.settings, "/seed");
  Grader grader = options.grading.open_grader(bench);
  grader.grades_each_expert = original.command == "profile";
  Json settings = original.settings;
  settings.as_object()["grading"] = grader.settings(bench.prompts);
  Gateway gateway = bench.open_gateway(
      open_run(bench.store, original.command, original.title, settings, original.salt), true);
  const Evaluation evaluation{gateway, bench.prompts, grader, bench.options.threads()};
  work_and_report(
      gateway, bench.options.json, [&] { regrade(evaluation, original); },
      [](const EpisodeRow&) { return true; });
  return 0;
}

}  // namespace

void add_runs(const CommandLine& program) {
  const auto options = std::make_shared<RunsOptions>();
  const auto runs =
      program.command("runs", "List, show, compare, regrade, export and merge stored runs");
  const auto add = [&](const std::string& name, const std::string& summary,
                       int (*action)(RunsOptions&)) {
    auto command = runs.command(name, summary, [options, action] { return action(*options); });
    if (name != "list") command.add("RUN", options->run, "The start of a run's id, or last");
    if (name != "regrade") options->common.add_store_flags(command);
    return command;
  };
  add("list", "The runs in the store, newest first", list)
      .add("--limit N", options->limit, 1, max_questions, "Only the newest N");
  add("show", "A run's report, or one of its episodes; --json adds its settings and prompts", show)
      .add("--question ID", options->question,
           "Show this question's episodes step by step, or its tree");
  add("compare", "Paired differences from the first run, with their significance", compare)
      .add("OTHER", options->others, "The runs to compare with it");

  const auto exporting = add("export", "Write a run out", write_out);
  exporting.add("--out PATH", options->out, "A file or folder (default: standard output)");
  exporting.add_choice("--format FORMAT", options->format,
                       "By default, what the name of --out tells");

  add_runs_merge(runs);

  const auto regrading = add("regrade", "Grade a run's answers again, asking no expert", regrade);
  options->grading.add_to(regrading);
  options->grading.add_episode_flags(regrading);
  options->common.add_call_flags(regrading, 10);
  options->common.add_concurrency_flag(regrading);
}

}  // namespace orrery
