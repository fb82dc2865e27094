#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace orrery::trainer {

// Ends the program with a message for the user. Any other exception is a failure.
struct Refusal : std::runtime_error {
  enum Status { BadInput = 2, Stopped = 3 };

  Refusal(Status why, const std::string& message) : std::runtime_error(message), status(why) {}
  Status status;
};

template <class... Args>
Refusal refuse(fmt::format_string<Args...> message, Args&&... args) {
  return {Refusal::BadInput, fmt::format(message, std::forward<Args>(args)...)};
}

}  // namespace orrery::trainer
