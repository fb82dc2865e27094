#pragma once

#include <optional>
#include <string>

#include "base/json.hpp"
#include "base/process.hpp"

namespace orrery {

// python/orrery/ray_driver.py, on the user's own Python. That file lists the messages.
class RayDriver {
 public:
  // Its workers run this process's command line. Orders come and go through `folder`.
  RayDriver(const std::string& address, const Path& folder);

  void send(const JsonObject& message);
  // Null if nothing comes within a moment. Throws if the driver has ended.
  Json receive();

 private:
  std::optional<Descriptor> socket_;
  std::optional<Child> child_;
  std::string unread_;
};

}  // namespace orrery
