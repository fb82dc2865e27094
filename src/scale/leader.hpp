#pragma once

#include <functional>
#include <string>

#include "models/gateway.hpp"
#include "scale/order.hpp"
#include "scale/purse.hpp"

namespace orrery {

struct RayJob {
  std::string address;
  Stops stops;
  std::int64_t size = 0;         // questions or tasks
  const Purse* purse = nullptr;  // if models are called; this process has the run's gateway
  std::function<bool(Shard)> is_open;
  std::function<void(const Order&)> collect;  // optional: takes a finished shard's output
};

// Has Ray's workers do the open shards, and merges each one's store into the purse's as it comes
// back. Returns the number of shards, and throws as the work would on one machine.
//
// Each attempt at a shard gets a grant, which the store holds like a call in flight until the
// worker's own journal replaces it. So the budget is kept whoever dies, and whenever.
std::int64_t lead(const RayJob& job);

}  // namespace orrery
