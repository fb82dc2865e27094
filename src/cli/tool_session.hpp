#pragma once

#include "cli/tool_flags.hpp"

namespace orrery {

// The options of a command that uses tools without a model. It needs no store, and Ctrl-C simply
// ends it, which ends its workers.
struct ToolSession {
  Options options;
  ToolFlags tools;
  FileFlags files;

  void add_toolbox_flags(const CommandLine& command);
  void add_instance_flags(const CommandLine& command);

  Toolbox open_toolbox();
  Instance open_instance();
};

}  // namespace orrery
