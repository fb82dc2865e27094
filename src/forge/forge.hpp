#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "episode/prompts.hpp"
#include "forge/cells.hpp"
#include "forge/repertoire.hpp"
#include "forge/shards.hpp"
#include "models/gateway.hpp"

// Sets of tasks and traces. docs/forge.md has the files' format.
namespace orrery::forge {

struct SetOptions {
  std::size_t count = 0;
  std::int64_t seed = 0;
  Shares levels{{"L1", 21}, {"L2", 49}, {"L3", 30}};
  Shares disciplines{{"physics", 42}, {"chemistry", 31}, {"materials", 14}, {"life", 12}};
  double test = 0.1;       // the share of shapes that is held out
  double recovery = 0.25;  // of traces with a failed call
  double choices = 0;      // of tasks with options
  // If set, it rewords each question.
  Model* writer = nullptr;
  Gateway* gateway = nullptr;
};

// Writes tasks.jsonl and traces.jsonl whole or not at all, and returns their tallies. The same
// options give the same bytes, on any number of workers, and from `shards` too. Shares that cannot
// be met are bad input.
JsonObject forge_set(const Path& folder, const SetOptions& options, const Repertoire& repertoire,
                     const Prompts& prompts, Workers& workers, ShardReader* shards = nullptr);

// Writes the shard's file, and returns its number of drafts.
std::size_t forge_shard(const Path& folder, Shard shard, const SetOptions& options,
                        const Repertoire& repertoire, const Prompts& prompts, Workers& workers);

// What the shards of one set agree in.
JsonObject settings_of(const SetOptions& options, const Repertoire& repertoire,
                       const Prompts& prompts);

std::string task_id(std::int64_t seed, std::size_t index);

struct Verification {
  std::size_t traces = 0;
  std::vector<std::string> faults;  // each with its line
};

Verification verify_set(const Path& folder, Workers& workers);

}  // namespace orrery::forge
