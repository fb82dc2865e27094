#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "tools/mcp/channel.hpp"
#include "tools/sandbox/worker.hpp"

// The built-in tools that ask public databases. A worker of their own runs them, since no other
// tool may have the network. docs/lookups.md describes them.
namespace orrery {

inline constexpr std::array<std::string_view, 2> lookup_tools{"pdb_fetch", "pubchem_lookup"};

struct LookupSettings {
  bool allowed = false;
  std::string pubchem_url = "https://pubchem.ncbi.nlm.nih.gov/rest/pug";
  std::string pdb_url = "https://files.rcsb.org/download";
};

Grants lookup_grants(const LookupSettings& settings);

// Keeps all of this process's tasks within the services' rate limits, and repeats a call after a
// transient failure. No failure that it gives is one to store.
std::unique_ptr<mcp::Channel> paced_channel(std::unique_ptr<mcp::Channel> worker);

}  // namespace orrery
