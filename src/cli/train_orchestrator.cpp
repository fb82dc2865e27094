#include <algorithm>
#include <memory>

#include "cli/commands.hpp"
#include "cli/dataset_flags.hpp"
#include "cli/grading_flags.hpp"
#include "cli/search_flags.hpp"
#include "cli/train_flags.hpp"
#include "evaluation/selection.hpp"
#include "training/loop.hpp"

namespace orrery {
namespace {

struct OrchestratorFlags {
  Options common;
  TrainFlags train;
  DatasetFlags data;
  GradingFlags grading;
  ToolFlags tools;
  SearchFlags search;
  Method method;
  LoopOptions loop;
  std::optional<std::int64_t> validation;
};

LoopOptions loop_options(const OrchestratorFlags& flags) {
  LoopOptions loop = flags.loop;
  if (loop.rounds == 0 && loop.warm_up == 0) throw bad_input("--rounds 0 needs --warm-up N");
  const bool is_grpo = loop.objective == Objective::Grpo;
  loop.search = flags.search.options(is_grpo ? Strategy::Kind::Rollouts : Strategy::Kind::Thrifty);
  if (is_grpo && loop.search.strategy.kind != Strategy::Kind::Rollouts) {
    throw bad_input("grpo compares independent episodes, so its --strategy is rollouts");
  }
  return loop;
}

QuestionSplit load_questions(const OrchestratorFlags& flags, const Workbench& bench) {
  Dataset dataset = flags.data.load(bench.interrupts.stops().drain);
  drop_unreadable_golds(dataset);
  if (flags.data.limit && *flags.data.limit < std::ssize(dataset.items)) {
    dataset.items.resize(*flags.data.limit);
  }
  return split_questions(std::move(dataset), flags.validation, bench.options.seed.value_or(0));
}

int train(const OrchestratorFlags& flags) {
  const LoopOptions loop = loop_options(flags);
  const Method& method = flags.method;
  Workbench bench(flags.train.seat_model(flags.common), Interrupts::PaidCalls::Await);
  const QuestionSplit questions = load_questions(flags, bench);
  const Grader grader = flags.grading.open_grader(bench);
  const Toolbox toolbox = bench.open_toolbox(method, flags.tools);
  const auto experts = bench.models.open_roster(bench.models.experts().size(), false).experts;
  const Trainee trainee = flags.train.open_trainee(bench);
  trainee.check_server();

  JsonObject settings = loop.settings();
  {
    const Roster roster{trainee.serve(trainee.start()).model, experts};
    if (!std::ranges::all_of(questions.training.items, &std::vector<Figure>::empty,
                             &Item::figures)) {
      method.check_figures(roster);
    }
    settings["method"] = method.settings(roster, bench.prompts);
  }
  settings["tools"] = toolbox.identity();
  settings["dataset"] = describe(questions.training);
  settings["validation"] = describe(questions.validation);
  settings["no_figures"] = flags.data.no_figures;
  settings["grading"] = grader.settings(bench.prompts);
  Training training =
      flags.train.open_training(bench, trainee, method.name, flags.data.name, std::move(settings));

  const Surroundings surroundings{bench.store,
                                  bench.call_options(true),
                                  bench.options.threads(),
                                  bench.prompts,
                                  grader,
                                  method,
                                  experts,
                                  toolbox};
  std::string usage = flags.tools.no_tools ? " --no-tools" : "";
  if (method.max_steps != Method().max_steps)
    usage += fmt::format(" --max-steps {}", method.max_steps);
  Money spent;
  flags.train.work_and_report(training, bench.options.json, usage, spent, [&] {
    train_orchestrator(training, surroundings, questions, loop, spent);
  });
  return 0;
}

}  // namespace

void add_train_orchestrator(const CommandLine& train_command) {
  const auto flags = std::make_shared<OrchestratorFlags>();
  const auto command =
      train_command.command("orchestrator", "Teach a language model to lead your experts",
                            [flags] { return train(*flags); });
  flags->data.options.usual_split = "train";
  flags->data.add_to(command);
  flags->train.add_to(command);
  const auto loop = command.group("LOOP");
  loop.add_choice("--objective NAME", flags->loop.objective, "The first is the default");
  loop.add("--rounds N", flags->loop.rounds, 0, 10'000,
           "Of search and training; raise it to go on");
  loop.add("--questions N", flags->loop.questions, 1, max_questions, "Searched in a round");
  loop.add("--validation N", flags->validation, 0, max_questions,
           "Questions held out to choose the best round by (default: a fifth, at most 200)");
  loop.add("--warm-up N", flags->loop.warm_up, 0, max_questions,
           "First show the format on N questions: ask a random expert, and copy its answer");
  loop.add("--max-steps N", flags->method.max_steps, 2, 64, "The step that must submit");
  flags->search.add_to(command);
  flags->common.add_expert_flags(command);
  flags->tools.add_to(command);
  flags->grading.add_to(command);
  flags->common.add_call_flags(command, 10);
  flags->common.add_concurrency_flag(command);
  command.footer(
      "A folder gives its train split, if it has one. Repeating the command resumes it.\n\n"
      "Examples:\n"
      "  orrery train orchestrator questions.jsonl --model Qwen/Qwen3-4B-Instruct-2507 --out lead\n"
      "  orrery ask \"...\" --orchestrator local/lead");
}

}  // namespace orrery
