#include "cli/tool_session.hpp"

#include <limits>

namespace orrery {

void ToolSession::add_toolbox_flags(const CommandLine& command) {
  options.add_store_flags(command);
  tools.add_to(command);
  command.group("TOOLS").add("--local-only", options.local_only,
                             "Refuse any tool that can reach another machine");
}

void ToolSession::add_instance_flags(const CommandLine& command) {
  files.add_to(command);
  command.group("TOOLS").add("--seed N", options.seed, 0, std::numeric_limits<std::uint32_t>::max(),
                             "For tools that draw random numbers (default 0)");
}

Toolbox ToolSession::open_toolbox(const std::stop_token& stop) {
  options.read_configuration();
  return {tools.sources(options), stop};
}

Instance ToolSession::open_instance(const std::stop_token& stop) {
  auto inputs = files.read();
  Toolbox toolbox = open_toolbox(stop);
  const auto seed = static_cast<std::uint32_t>(options.seed.value_or(0));
  return {std::move(toolbox), {.seed = seed, .files = std::move(inputs), .stop = stop}};
}

}  // namespace orrery
