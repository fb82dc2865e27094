#pragma once

#include <stop_token>
#include <thread>

#include "models/gateway.hpp"

namespace orrery {

// Turns Ctrl-C and SIGTERM into stop requests. Make it before any other thread.
// One signal more than it takes to abandon the calls ends the process on the spot.
class Interrupts {
 public:
  enum class PaidCalls { Abandon, Await };  // on the first signal

  explicit Interrupts(PaidCalls paid_calls);
  ~Interrupts();
  Stops stops() const { return {drain_.get_token(), abort_.get_token()}; }

 private:
  std::stop_source drain_;
  std::stop_source abort_;
  std::jthread listener_;
};

}  // namespace orrery
