#include <memory>

#include "cli/commands.hpp"
#include "cli/train_flags.hpp"
#include "training/train_agent.hpp"

namespace orrery {
namespace {

struct AgentFlags {
  Options common;
  TrainFlags train;
  std::string traces;
  std::optional<std::int64_t> limit;
  bool text_tools = false;
};

int train(const AgentFlags& flags) {
  Workbench bench(flags.train.seat_model(flags.common), Interrupts::PaidCalls::Abandon);
  const TraceSource source(flags.traces, bench.store, bench.prompts, flags.limit,
                           bench.interrupts.stops().drain);
  const Trainee trainee = flags.train.open_trainee(bench);
  const ModelSpec spec = trainee.serve(trainee.start()).model->spec();
  const bool text_tools = flags.text_tools || source.has_text_tools() || !spec.function_calling;
  Training training = flags.train.open_training(bench, trainee, "agent", flags.traces,
                                                {{"objective", name_of(Objective::Sft)},
                                                 {"traces", source.identity()},
                                                 {"text_tools", text_tools}});
  const auto* usage =
      text_tools && spec.function_calling ? " --method agent --text-tools" : " --method agent";
  flags.train.work_and_report(training, bench.options.json, usage, {},
                              [&] { train_agent(training, source, bench.prompts, text_tools); });
  return 0;
}

}  // namespace

void add_train_agent(const CommandLine& train_command) {
  const auto flags = std::make_shared<AgentFlags>();
  const auto command =
      train_command.command("agent", "Teach a language model to use tools, from traces",
                            [flags] { return train(*flags); });
  command.add("TRACES", flags->traces,
              "A folder that forge wrote, a JSON Lines file of chats, or an eval run of the agent");
  flags->train.add_to(command);
  command.add("--limit N", flags->limit, 1, max_questions, "Only the first N traces");
  command.add("--text-tools", flags->text_tools,
              "Teach calls in text, even if the model has function calling");
  command.add("--prompts DIR", flags->common.prompts,
              "Prompt files that override the built-in ones");
  command.add("--seed N", flags->common.seed, 0, std::numeric_limits<std::int64_t>::max(),
              "For the adapter's first values and the order of samples (default 0)");
  flags->common.add_store_flags(command);
  command.footer(
      "Repeating the command resumes it.\n\n"
      "Examples:\n"
      "  orrery train agent forged --model Qwen/Qwen3-4B-Instruct-2507 --out agent\n"
      "  orrery eval questions.jsonl --method agent --orchestrator local/agent");
}

}  // namespace orrery
