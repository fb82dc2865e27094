#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "base/error.hpp"

namespace orrery {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// Throws interrupted() as soon as a stop is requested.
inline void sleep_for(Seconds duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  if (stop.stop_requested()) throw interrupted();
}

}  // namespace orrery
