#pragma once

#include <cstdint>
#include <string_view>

#include "plan/files.hpp"

namespace orrery::trainer {

// A new TensorBoard event file in `folder`.
class EventLog {
 public:
  explicit EventLog(const Path& folder);

  // TensorBoard forgets what earlier files said from `step` on: those steps will be done again.
  void restart_at(std::int64_t step);
  void add(std::int64_t step, std::string_view tag, double value);

 private:
  void write_event(std::int64_t step, std::string_view content);

  File file_;
};

}  // namespace orrery::trainer
