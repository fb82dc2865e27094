#pragma once

#include <string>
#include <vector>

#include "cli/options.hpp"
#include "tools/instance.hpp"

namespace orrery {

// Which tools a command has.
struct ToolFlags {
  std::vector<std::string> toolkits;
  bool no_tools = false;
  bool allow_lookups = false;

  // --toolkit, --no-tools, --allow-lookups
  void add_to(const CommandLine& command);
  // For `options` whose configuration has been read.
  ToolSources sources(const Options& options) const;
};

// What goes into a task's workspace, and where what it makes comes out.
struct FileFlags {
  std::vector<std::string> files;
  std::string out;

  // --file, --out
  void add_to(const CommandLine& command);
  // Each under its own name. Also makes the folder of --out, so that a bad one fails before work.
  std::vector<InputFile> read() const;
  // If --out was given, saves the outputs and names each on standard error.
  void save(Instance& instance) const;
};

}  // namespace orrery
