#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <string_view>

#include "base/files.hpp"

namespace orrery {

// Locks by name, among threads and among processes. A claim ends with its process, however that
// ends: it is a lock on one byte of an empty file, at an offset taken from the name.
class Claims {
 public:
  using Claim = std::shared_ptr<void>;

  explicit Claims(const Path& file);

  // `digest` is hexadecimal. Empty if somebody else has it.
  Claim try_claim(std::string_view digest);
  // Waits for it. Throws interrupted() on a stop.
  Claim claim(std::string_view digest, const std::stop_token& stop);

 private:
  bool set_lock(std::int64_t offset, short type);

  Descriptor file_;
  std::mutex mutex_;
  std::set<std::int64_t> held_;  // the kernel does not tell our own threads apart
};

}  // namespace orrery
