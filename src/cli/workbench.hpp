#pragma once

#include <string>

#include "cli/interrupts.hpp"
#include "cli/options.hpp"
#include "cli/tool_flags.hpp"
#include "episode/prompts.hpp"
#include "models/choice.hpp"
#include "models/gateway.hpp"
#include "policies/method.hpp"

namespace orrery {

// What a command that calls models sets up from its options.
struct Workbench {
  Workbench(Options given, Interrupts::PaidCalls on_interrupt);

  // Refuses the flags of other methods, and tells the user of models that it leaves out.
  void check_method(const Method& method) const;
  Roster open_roster(const Method& method);
  // Empty for a method that uses no tools.
  Toolbox open_toolbox(const Method& method, const ToolFlags& flags) const;
  // Adds the seed to `settings`, and honours --fresh.
  Run open_run(const std::string& command, const std::string& title, JsonObject settings);
  Gateway::Options call_options(bool needs_every_model) const;
  Gateway open_gateway(Run run, bool needs_every_model);

  Options options;
  const Catalogue catalogue;
  const Prompts prompts;
  const Interrupts interrupts;
  ModelOpener models;
  Store store;
};

}  // namespace orrery
