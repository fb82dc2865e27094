#include "cli/interrupts.hpp"

#include <pthread.h>
#include <unistd.h>

#include <csignal>

#include "base/clock.hpp"
#include "base/console.hpp"

namespace orrery {

Interrupts::Interrupts(PaidCalls paid_calls) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  listener_ = std::jthread([this, signals, paid_calls](const std::stop_token& closing) {
    Clock::time_point previous;
    for (int signal = 0; sigwait(&signals, &signal) == 0 && !closing.stop_requested();) {
      // `timeout` and some shells signal both the process and its group.
      const auto now = Clock::now();
      if (now - std::exchange(previous, now) < Seconds(0.1)) continue;
      if (abort_.stop_requested()) _exit(static_cast<int>(Error::Kind::Stopped));
      if (drain_.request_stop() && paid_calls == PaidCalls::Await) {
        notice("stopping once paid calls in flight are stored; press Ctrl-C again to abandon them");
      } else {
        abort_.request_stop();
      }
    }
  });
}

Interrupts::~Interrupts() {
  listener_.request_stop();
  pthread_kill(listener_.native_handle(), SIGINT);
}

}  // namespace orrery
