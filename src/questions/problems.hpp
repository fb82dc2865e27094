#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace orrery {

// What is wrong with a file's rows, gathered so that the user can mend many at once. Thread-safe.
class Problems {
 public:
  // Throws them all once there are enough to fill a screen.
  void add(std::string_view place, std::string_view problem);
  // Adds the bad input that `work` throws, if it does.
  void attempt(std::string_view place, const std::function<void()>& work);
  bool empty() const;
  // Throws bad input that lists them, if there are any.
  void throw_if_any() const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> lines_;
};

}  // namespace orrery
