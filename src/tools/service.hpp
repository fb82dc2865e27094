#pragma once

#include "tools/instance.hpp"
#include "tools/mcp/server.hpp"

namespace orrery {

// Offers the tools of `instance`, which must outlive the service, to an MCP client.
mcp::Service tool_service(Instance& instance);

}  // namespace orrery
