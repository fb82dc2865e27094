#pragma once

#include "cli/spread.hpp"
#include "forge/forge.hpp"

namespace orrery {

// A set to be made, with the tools at hand.
struct Forging {
  Path out;
  std::vector<Path> shards;  // folders to merge, if any
  forge::SetOptions set;
  const forge::Repertoire& repertoire;
  const Prompts& prompts;
  forge::Workers& workers;
  Stops stops;
  std::function<Gateway()> open_gateway;  // if there is a writer
};

// Does this process's part of it, and returns the tallies.
JsonObject forge_part(Forging forging, const Spread& spread);

}  // namespace orrery
