#pragma once

#include <chrono>
#include <string>
#include <vector>

// PyTorch's packages hold Gloo's code but not its headers, which ProcessGroupGloo.hpp includes.
// This is enough for that header to compile. The trainer makes and calls none of these classes.
namespace gloo {

class Context {
 public:
  void setTimeout(std::chrono::milliseconds);  // NOLINT(readability-identifier-naming)
};

namespace transport {
class Device;
class UnboundBuffer {};
}  // namespace transport

namespace rendezvous {
class Store {
 public:
  virtual ~Store();
  virtual void set(const std::string& key, const std::vector<char>& value) = 0;
  virtual std::vector<char> get(const std::string& key) = 0;
  virtual void wait(const std::vector<std::string>& keys) = 0;
  virtual void wait(const std::vector<std::string>& keys, const std::chrono::milliseconds&) = 0;
};
}  // namespace rendezvous

}  // namespace gloo
