#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/lookups.hpp"
#include "tools/sandbox/python_host.hpp"
#include "tools/toolbox.hpp"

namespace orrery {

// Somebody's MCP server: a program to start, or a URL.
struct McpServerSettings {
  std::string name;
  std::vector<std::string> command;
  Grants grants;
  std::string url;
  std::map<std::string, std::string> headers;  // their values are secret
};

// The configuration's [tools] table, with the toolkits that flags name. docs/tools.md has the keys.
struct ToolConfiguration {
  // Bad input, with the place, for anything wrong in the table.
  explicit ToolConfiguration(const ToolSources& sources);

  Limits limits;
  std::vector<PythonSource> python;
  std::vector<McpServerSettings> servers;
  std::map<std::string, Path> databases;
  LookupSettings lookups;
};

}  // namespace orrery
