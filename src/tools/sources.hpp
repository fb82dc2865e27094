#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "tools/configuration.hpp"
#include "tools/mcp/client.hpp"

namespace orrery {

// What a worker is started with. The workspace is made only for a worker that asks for it.
struct Placement {
  std::function<const Workspace&()> workspace;
  std::uint32_t seed = 0;
  std::stop_token stop;
};

// Our native worker, a Python file or an MCP server.
struct Source {
  enum class Kind { Native, Python, Server };

  Kind kind;
  std::string name;
  std::function<std::unique_ptr<mcp::Channel>(const Placement&)> connect;  // thread-safe
  mcp::Revision revision = mcp::Revision::Stateless;
  JsonArray listing;
  std::string identity;  // changes with its code and data
  bool is_ours = false;
  std::string refusal;  // why a Python file lists nothing: what its import raised

  mcp::Client client(const Placement& placement) const;
};

// In the order in which they claim names: the user's functions, ours, then others' servers. Only
// the user's toolkits and servers are started to learn their tools; one that fails is bad input,
// unless it has a refusal.
std::vector<Source> open_sources(const ToolConfiguration& configuration, bool built_in,
                                 const std::stop_token& stop);

}  // namespace orrery
