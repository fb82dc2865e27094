#include "cli/commands.hpp"

namespace orrery {

void add_train(const CommandLine& program) {
  const auto train = program.command("train", "Fit a policy to your questions and experts");
  add_train_router(train);
  add_train_orchestrator(train);
  add_train_agent(train);
}

}  // namespace orrery
