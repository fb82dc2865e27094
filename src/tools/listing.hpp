#pragma once

#include "tools/tool.hpp"

// A tool as an entry of MCP's tools/list. docs/mcp.md gives the format.
namespace orrery {

JsonObject to_listing(const Tool& tool);

// Takes whatever a server wrote. The name is not yet made fit for providers, and the schema is
// widened: where a port has a type, it also takes text, for "2.5 eV" and references.
Tool from_listing(const Json& entry);

}  // namespace orrery
