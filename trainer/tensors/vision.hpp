#pragma once

#include <map>
#include <string>

#include "plan/samples.hpp"
#include "tensors/operations.hpp"

namespace orrery::trainer {

// Qwen3-VL's vision tower, which is never trained.
class VisionTower {
 public:
  static constexpr const char* prefix = "model.visual.";

  // `samples` has images.
  VisionTower(const Architecture& shape, const TensorFiles& files, const Samples& samples,
              at::TensorOptions options);

  // [levels, tokens, the language model's width]: the embeddings of an image's tokens, then their
  // DeepStack features. Computed once, and kept on the CPU.
  const Tensor& features(std::int32_t image);

 private:
  Tensor compute(const Image& image) const;
  Tensor patches(const Image& image) const;
  Tensor in_token_order(const Tensor& grid) const;
  Tensor block(const Tensor& x, const std::string& name, const Rotation& rotation) const;
  Tensor merger(const Tensor& x, const std::string& name) const;
  Tensor linear(const Tensor& x, const std::string& name) const;
  Tensor norm(const Tensor& x, const std::string& name) const;

  const VisionShape& shape_;
  const Samples& samples_;
  at::TensorOptions options_;
  Rope rope_;
  std::map<std::string, Tensor> weights_;
  std::map<std::int32_t, Tensor> features_;
};

}  // namespace orrery::trainer
