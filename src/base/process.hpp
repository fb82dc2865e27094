#pragma once

#include <sys/types.h>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "base/files.hpp"

namespace orrery {

struct Command {
  // No shell reads these. A first argument without a slash is looked for on PATH.
  std::vector<std::string> arguments;
  // All that the child gets, as NAME=value: keys stay with us unless they are listed.
  std::vector<std::string> environment;
  // Whether its standard error is ours (for a progress bar) or joins its output.
  bool shows_errors = false;
  std::size_t kept_output = std::size_t{64} << 10;
};

// NAME=value for each of our variables whose name begins with one of `prefixes`.
std::vector<std::string> inherited_environment(const std::vector<std::string>& prefixes);

// A running program in its own process group, which the kernel kills when we end, however we end.
class Child {
 public:
  explicit Child(const Command& command);
  // Kills its process group.
  ~Child();

  // The exit status, or 128 plus the signal; nothing while it runs.
  std::optional<int> status() const;
  // Throws interrupted() if a stop comes first.
  int wait(const std::stop_token& stop) const;
  // The last `kept_output` bytes of its output.
  std::string output() const;

 private:
  void supervise(const Command& command);

  mutable std::mutex mutex_;
  mutable std::condition_variable_any changed_;
  pid_t id_ = 0;
  std::optional<int> status_;
  std::string output_;
  std::jthread supervisor_;
};

}  // namespace orrery
