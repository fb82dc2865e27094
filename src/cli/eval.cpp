#include <memory>

#include "cli/benchmark.hpp"
#include "cli/commands.hpp"

namespace orrery {

void add_eval(const CommandLine& program) {
  const auto options = std::make_shared<BenchmarkOptions>();
  const auto command = program.command("eval", "Measure a method's accuracy and cost on a dataset",
                                       [options] { return run_benchmark("eval", *options); });
  options->add_to(command);
  options->common.add_method_flags(command, options->method);
  options->tools.add_to(command);
  command.group("TOOLS").add_choice(
      "--track TRACK", options->track,
      "On SciAgentBench: each task's own tools (authors, the default), or ours (general)");
  const auto data = command.group("DATA");
  data.add("--epochs N", options->epochs, 1, 1000, "Independent attempts at each question");
  data.add("--gate RUN", options->gate, "Leave out what no expert of this profile got right");
  options->spread.add_to(command);
  command.footer(
      "Examples:\n"
      "  orrery eval questions.jsonl --dry-run\n"
      "  orrery eval questions.jsonl --method single --expert openai/gpt-5.4 --budget 5\n"
      "  orrery eval recording --recorded recording --method vote");
}

}  // namespace orrery
