#pragma once

#include <condition_variable>
#include <cstdint>
#include <limits>
#include <mutex>
#include <stop_token>

#include "base/clock.hpp"

namespace orrery {

// How many calls one provider gets at once: any number until it says 429, then half of those in
// flight, and one more for every ten that succeed. Thread-safe.
class Throttle {
 public:
  // One call in flight.
  class Slot {
   public:
    // Waits for its turn. Throws interrupted() on a stop.
    Slot(Throttle& throttle, const std::stop_token& stop);
    Slot(const Slot&) = delete;
    Slot& operator=(const Slot&) = delete;
    ~Slot();

    // The call was rate-limited: nobody calls this provider until `pause` is over.
    void back_off(Seconds pause);

   private:
    Throttle& throttle_;
    std::int64_t cuts_before_ = 0;
    bool limited_ = false;
  };

 private:
  std::mutex mutex_;
  std::condition_variable_any freed_;
  double limit_ = std::numeric_limits<double>::infinity();
  int in_flight_ = 0;
  std::int64_t cuts_ = 0;
  Clock::time_point paused_until_;
};

}  // namespace orrery
