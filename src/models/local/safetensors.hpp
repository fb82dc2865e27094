#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace orrery {

// A tensor of a safetensors file. Its values stay on disk until they are read.
struct StoredTensor {
  enum class Type { F32, F16, BF16 };

  std::string name;
  std::vector<std::int64_t> shape;  // rows first
  Type type = Type::F32;
  Path path;
  std::shared_ptr<const Descriptor> file;
  std::int64_t offset = 0;  // of its first value in the file

  // Fills `values`, beginning with the tensor's element `first`. Thread-safe.
  void read(std::int64_t first, std::span<float> values) const;
};

// A damaged file, or one with values of another type, is bad input.
std::vector<StoredTensor> read_safetensors(const Path& path);

}  // namespace orrery
