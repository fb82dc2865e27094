#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "plan/files.hpp"
#include "plan/json.hpp"

// A safetensors file: eight bytes of length, a JSON header of that length, then all values,
// little-endian.
namespace orrery::trainer {

struct TensorHeader {
  struct Place {
    std::int64_t offset = 0;  // in the file
    std::vector<std::int64_t> shape;
    int type = 0;  // 0 for F32, 1 for F16, 2 for BF16
  };

  Json metadata;
  std::map<std::string, Place> places;
};

// Refuses a file unless every tensor lies within it.
TensorHeader read_tensor_header(const File& file);

}  // namespace orrery::trainer
