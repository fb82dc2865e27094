#pragma once

#include <cstddef>
#include <mutex>
#include <optional>

#include "base/clock.hpp"
#include "models/gateway.hpp"
#include "store/episodes.hpp"

namespace orrery {

// Shows how far a run is: a bar on a terminal, and otherwise a line every half minute. Thread-safe.
class Progress {
 public:
  // `done` of `total` episodes, `correct` of them right, were finished by earlier invocations.
  // Trees are neither right nor wrong.
  Progress(const Gateway& gateway, std::size_t total, std::size_t done,
           std::optional<std::size_t> correct);
  ~Progress();

  void add(Outcome outcome);

 private:
  void show();

  const Gateway& gateway_;
  const bool on_terminal_;
  const std::size_t total_;
  const std::size_t done_before_;
  const Clock::time_point started_ = Clock::now();
  std::mutex mutex_;
  Clock::time_point shown_ = started_;
  std::size_t done_;
  std::optional<std::size_t> correct_;
  std::size_t failed_ = 0;
};

}  // namespace orrery
