#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "plan/files.hpp"
#include "plan/json.hpp"

namespace orrery::trainer {

using at::Tensor;
using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

// The tensors of safetensors files. Their values stay on disk until they are read.
class TensorFiles {
 public:
  explicit TensorFiles(const Path& file);
  // A model's weights, whole or in shards.
  static TensorFiles of_model(const Path& folder);

  const Path& path() const { return path_; }
  const Json& metadata() const { return metadata_; }
  std::vector<std::string> names() const;
  bool contains(const std::string& name) const { return entries_.contains(name); }

  // On the CPU, in its stored type. Refuses one that is missing or not finite.
  Tensor read(const std::string& name) const;
  // Also refuses one of another shape.
  Tensor read(const std::string& name, at::IntArrayRef shape) const;

 private:
  struct Entry {
    std::shared_ptr<const File> file;
    std::int64_t offset = 0;
    std::vector<std::int64_t> shape;
    at::ScalarType type = at::kFloat;
  };

  TensorFiles() = default;
  void add(const Path& path);

  Path path_;
  Json metadata_;
  std::map<std::string, Entry> entries_;
};

// Replaces `path` whole or not at all. The tensors may be views, on any device.
void write_tensors(const Path& path, const NamedTensors& tensors, Json::Object metadata = {});

}  // namespace orrery::trainer
