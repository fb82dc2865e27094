#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>

namespace orrery {

// Every `count`-th question or task of a run, so that each shard is a fair sample of a sorted file.
struct Shard {
  std::int64_t number = 1;  // from 1; shard 0 has nothing
  std::int64_t count = 1;

  bool has(std::int64_t position) const { return position % count + 1 == number; }
};

inline std::string format_as(Shard shard) {
  return fmt::format("{}/{}", shard.number, shard.count);
}

}  // namespace orrery
