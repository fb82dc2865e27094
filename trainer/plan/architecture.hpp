#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plan/files.hpp"

namespace orrery::trainer {

// Rotary positions. A head's pair i turns by frequencies[i] times the position on axes[i]: 0 is
// time, 1 an image's row and 2 its column.
struct Rope {
  std::vector<float> frequencies;
  std::vector<std::int64_t> axes;
  double magnitude = 1;
};

struct VisionShape {
  std::int64_t image_token = 0;
  std::int64_t layers = 0, width = 0, inner = 0, heads = 0;
  std::int64_t patch = 0, frames = 0, merge = 0;  // a token is merge x merge patches
  std::int64_t grid_side = 0;                     // of the learned position embeddings
  // The output of the i-th of these layers is added to that of the language model's layer i.
  std::vector<std::int64_t> deepstack;
};

// What a model's config.json says.
struct Architecture {
  std::int64_t layers = 0, width = 0, inner = 0, heads = 0, key_heads = 0, head_size = 0;
  std::int64_t vocabulary = 0, context = 0;
  double norm_epsilon = 0;
  bool tied_embeddings = false, head_norms = false;
  bool qkv_bias = false, output_bias = false, mlp_bias = false;
  Rope rope;
  std::string prefix;  // of the language model's tensors
  std::optional<VisionShape> vision;
};

// Refuses whatever the trainer would compute differently from transformers.
Architecture read_architecture(const Path& folder);

}  // namespace orrery::trainer
