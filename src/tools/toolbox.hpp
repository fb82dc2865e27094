#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "base/setting.hpp"
#include "tools/tool.hpp"

namespace orrery {

// A plain Python file whose functions become tools.
struct PythonToolkit {
  Path file;
  std::vector<std::string> functions;  // if empty, all of its public ones
};

// Where tools come from.
struct ToolSources {
  bool built_in = true;  // our native tools and the primitives
  std::vector<PythonToolkit> python;
  // The configuration's [tools] table: MCP servers, databases, limits and grants of the network.
  Setting configuration{.value = JsonObject()};
  Path configuration_folder;  // that its paths are relative to
  bool local_only = false;    // refuses a server on another machine, and grants of the network
  // If set, it may reword each tool. Arguments are still checked against the tool's own schema.
  std::function<void(Tool&)> describe;
  // If set, a Python file that fails on import is no error. This is told its stem, and why.
  std::function<void(const std::string& name, const std::string& why)> on_broken;
};

// The tools of a run or of one task. Cheap to copy, and thread-safe.
class Toolbox {
 public:
  Toolbox();  // empty
  Toolbox(const ToolSources& sources, const std::stop_token& stop);

  const std::vector<Tool>& tools() const;
  // Those of the user's own toolkits and servers.
  std::vector<const Tool*> users_tools() const;
  // Null if there is none of that name.
  const Tool* find(std::string_view name) const;
  // Says that there is no tool of that name, and which are nearest to it.
  std::string unknown(std::string_view name) const;
  // At most `count` tools that suit `query`, the best first. Deterministic.
  std::vector<const Tool*> search(std::string_view query, std::size_t count) const;
  // Differs whenever the tools or their code do.
  const std::string& identity() const;

  struct Contents;

 private:
  friend class Instance;
  std::shared_ptr<const Contents> contents_;
};

}  // namespace orrery
