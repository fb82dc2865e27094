#pragma once

#include <optional>
#include <string>

#include "base/files.hpp"
#include "base/money.hpp"
#include "evaluation/shard.hpp"

namespace orrery {

// A Ray worker runs the user's own command line, with ORRERY_RAY_ORDER naming a folder that holds
// this. It works in that folder, and the whole of it goes back to the leader.
struct Order {
  Path folder;
  Shard shard;
  std::string run;  // empty if no model is called
  Money grant;      // the most that the worker may spend

  Path store() const { return folder / "store"; }
  Path output() const { return folder / "output"; }
  void write() const;

  // A worker that did all that it could says so. One that the grant cut short names its next call.
  void write_receipt(const std::string& unfunded_call) const;
  std::optional<std::string> read_receipt() const;
};

// Nothing unless this process is a worker. A worker ends when the Ray task that began it does.
std::optional<Order> take_order();

}  // namespace orrery
