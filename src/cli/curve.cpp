#include "training/curve.hpp"

#include <memory>
#include <set>

#include "base/console.hpp"
#include "base/hash.hpp"
#include "cli/commands.hpp"
#include "cli/profiling.hpp"

namespace orrery {
namespace {

struct CurveFlags {
  BenchmarkOptions benchmark;
  std::string out;
};

// Leaves no question on both sides. Of a dataset without splits, a third is held out.
void separate(routing::Casebook& train, routing::Casebook& test, std::int64_t seed) {
  std::set<std::string> held_out;
  for (const routing::Case& question : test.cases) held_out.insert(question.id);
  const auto is_held_out = [&](const routing::Case& question) {
    return held_out.contains(question.id);
  };
  if (std::ranges::all_of(train.cases, is_held_out)) {
    notice("there is no separate train split, so a third of the questions are held out");
    std::erase_if(held_out, [&](const std::string& id) {
      return digest_prefix(sha256(fmt::format("{} {}", seed, id))) % 3 != 0;
    });
  }
  std::erase_if(train.cases, is_held_out);
  std::erase_if(test.cases, std::not_fn(is_held_out));
  if (train.cases.empty() || test.cases.empty()) {
    throw bad_input("there are too few questions to fit on some and score others");
  }
}

void write_curve(const routing::Curve& curve, const CurveFlags& flags) {
  const Report report = report_curve(curve);
  const Path folder = flags.out;
  write_file(folder / "curve.svg", to_svg(curve));
  write_file(folder / "curve.md", to_markdown(report.tables));
  write_file(folder / "curve.json", dump_json(report.json) + '\n');
  print_report(report, flags.benchmark.common.json);
  notice(fmt::format("wrote curve.svg, curve.md and curve.json in {}", flags.out));
}

int draw_curve(const CurveFlags& flags) {
  const BenchmarkOptions& options = flags.benchmark;
  if (flags.out.empty()) throw bad_input("name a folder for the table and the picture with --out");
  if (options.common.recorded.empty()) {
    throw bad_input(
        "the curve needs --recorded DIR; `orrery profile` and then `orrery runs export last "
        "--format recorded` make one");
  }
  make_folder(flags.out);

  std::optional<routing::Casebook> train;
  BenchmarkOptions training = options;
  training.data.options.split = "";
  training.data.options.usual_split = "train";
  // The two splits are two runs, under one budget.
  BenchmarkOptions testing = options;
  profile_experts(training, [&](Profiled& done, const Evaluation& evaluation, auto&) {
    train = std::move(done.book);
    Store& store = evaluation.gateway.store();
    const Money used = paid_by_run(store, done.run) + held_by_run(store, done.run);
    Options configured = options.common;
    configured.read_configuration();
    testing.common.budget = std::max(0.0, configured.budget_usd() - used.usd());
  });
  std::map<std::string, State> profiled;
  const auto trace = [&](Profiled& test, const Evaluation& evaluation, const Roster& roster) {
    separate(*train, test.book, options.common.seed.value_or(0));
    Caller caller(evaluation.gateway, "", 0);
    Instance no_tools = open_instance({}, caller);
    routing::Curve curve =
        trace_curve(*train, test.book, profiled, {roster, evaluation.prompts, caller, no_tools});
    curve.dataset =
        (absolute(Path(options.data.name)) / "").lexically_normal().parent_path().filename();
    write_curve(curve, flags);
  };
  profile_experts(testing, trace, [&](const State& state) { profiled[state.question.id] = state; });
  return 0;
}

}  // namespace

void add_curve(const CommandLine& program) {
  const auto flags = std::make_shared<CurveFlags>();
  const auto command = program.command("curve", "Chart the accuracy and cost of every method",
                                       [flags] { return draw_curve(*flags); });
  command.add("--out DIR", flags->out, "Where to write curve.svg, curve.md and curve.json");
  BenchmarkOptions& benchmark = flags->benchmark;
  benchmark.data.limit_samples = true;
  benchmark.data.add_to(command);
  benchmark.common.add_expert_flags(command);
  command.group("GRADING").add("--tolerance SHARE", benchmark.grading.tolerance, 0, 1,
                               "Relative, for quantities (default 0.05)");
  benchmark.common.add_call_flags(command, 10);
  benchmark.common.add_concurrency_flag(command);
  command.footer(
      "Of a dataset without splits, --seed picks a third to hold out.\n\n"
      "Example:\n  orrery curve recording --recorded recording --out curve");
}

}  // namespace orrery
