#pragma once

#include <cstddef>
#include <string_view>

#include "base/error.hpp"

namespace orrery {

// Refuses a compressed file that gives far more than real data does.
inline void check_expansion(std::size_t packed_bytes, std::size_t unpacked_bytes,
                            std::string_view name) {
  constexpr std::size_t free_mebibytes = 256;
  constexpr std::size_t max_ratio = 100;
  if (unpacked_bytes > free_mebibytes << 20 && unpacked_bytes / max_ratio > packed_bytes) {
    throw bad_input("{} unpacks past the limit of {} MiB and {} times its size", name,
                    free_mebibytes, max_ratio);
  }
}

}  // namespace orrery
