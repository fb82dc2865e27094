#include <memory>

#include "cli/benchmark.hpp"
#include "cli/commands.hpp"

namespace orrery {

void add_profile(const CommandLine& program) {
  const auto options = std::make_shared<BenchmarkOptions>();
  // A vote puts every question to every expert, and its replies serve later baselines for free.
  options->method.name = "vote";
  const auto command =
      program.command("profile", "Put every question to every expert, and compare them",
                      [options] { return run_benchmark("profile", *options); });
  options->add_to(command);
  options->spread.add_to(command);
}

}  // namespace orrery
