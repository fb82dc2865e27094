#include "models/throttle.hpp"

#include <algorithm>

namespace orrery {

Throttle::Slot::Slot(Throttle& throttle, const std::stop_token& stop) : throttle_(throttle) {
  std::unique_lock lock(throttle.mutex_);
  const auto has_room = [&] { return throttle.in_flight_ + 1 <= throttle.limit_; };
  while (true) {
    if (!throttle.freed_.wait(lock, stop, has_room) || stop.stop_requested()) throw interrupted();
    const Seconds pause = throttle.paused_until_ - Clock::now();
    if (pause <= Seconds(0)) break;
    lock.unlock();
    sleep_for(pause, stop);
    lock.lock();
  }
  ++throttle.in_flight_;
  cuts_before_ = throttle.cuts_;
  if (has_room()) throttle.freed_.notify_one();
}

void Throttle::Slot::back_off(Seconds pause) {
  const std::scoped_lock lock(throttle_.mutex_);
  limited_ = true;
  throttle_.paused_until_ = std::max(
      throttle_.paused_until_, Clock::now() + std::chrono::duration_cast<Clock::duration>(pause));
  // Calls that left before the last cut tell nothing about the present limit.
  if (cuts_before_ != throttle_.cuts_) return;
  ++throttle_.cuts_;
  throttle_.limit_ = std::max(1.0, throttle_.in_flight_ / 2.0);
}

Throttle::Slot::~Slot() {
  const std::scoped_lock lock(throttle_.mutex_);
  --throttle_.in_flight_;
  if (!limited_) throttle_.limit_ += 0.1;
  throttle_.freed_.notify_one();
}

}  // namespace orrery
