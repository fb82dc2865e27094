#pragma once

#include <cstddef>

#include "base/clock.hpp"

namespace orrery {

// What one task's tools may use.
struct Limits {
  Seconds time{30};                            // A call.
  std::size_t memory = std::size_t{4} << 30;   // A worker with all its processes.
  std::size_t processes = 128;                 // A worker; threads count.
  std::size_t disk = std::size_t{512} << 20;   // The workspace, and again a worker's /tmp.
  std::size_t files = 4096;                    // Files and folders in the workspace.
  std::size_t output = std::size_t{16} << 20;  // A line from a worker.
};

}  // namespace orrery
