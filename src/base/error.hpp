#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace orrery {

// Ends the command with a message for the user. What a model should be told instead, such as a
// failed expert, travels as a value and is never thrown.
class Error : public std::runtime_error {
 public:
  // The values are the program's exit statuses.
  enum class Kind { Failed = 1, BadInput = 2, Stopped = 3 };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

template <class... Args>
Error failed(fmt::format_string<Args...> message, Args&&... args) {
  return {Error::Kind::Failed, fmt::format(message, std::forward<Args>(args)...)};
}

// Something that the user gave is wrong. The message names the place and what would mend it.
template <class... Args>
Error bad_input(fmt::format_string<Args...> message, Args&&... args) {
  return {Error::Kind::BadInput, fmt::format(message, std::forward<Args>(args)...)};
}

// Work is unfinished, and repeating the command goes on with it.
template <class... Args>
Error stopped(fmt::format_string<Args...> message, Args&&... args) {
  return {Error::Kind::Stopped, fmt::format(message, std::forward<Args>(args)...)};
}

// For a saved file of a version that this release does not know.
inline Error too_new(std::string_view what) {
  return bad_input("{} was written by a later Orrery; upgrade to read it", what);
}

inline Error interrupted() { return stopped("interrupted"); }

}  // namespace orrery
