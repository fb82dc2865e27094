#pragma once

#include "cli/tool_flags.hpp"

namespace orrery {

// The options of a command that uses tools without a model. It needs no store.
struct ToolSession {
  Options options;
  ToolFlags tools;
  FileFlags files;

  void add_toolbox_flags(const CommandLine& command);
  void add_instance_flags(const CommandLine& command);

  Toolbox open_toolbox(const std::stop_token& stop = {});
  Instance open_instance(const std::stop_token& stop = {});
};

}  // namespace orrery
