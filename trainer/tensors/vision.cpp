#include "tensors/vision.hpp"

#include <ATen/ops/_upsample_bicubic2d_aa.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/meshgrid.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/upsample_bilinear2d.h>

#include <cmath>

namespace orrery::trainer {
namespace {

std::string block_name(std::int64_t index) { return fmt::format("blocks.{}.", index); }
std::string deepstack_name(std::size_t level) {
  return fmt::format("deepstack_merger_list.{}.", level);
}

}  // namespace

VisionTower::VisionTower(const Architecture& shape, const TensorFiles& files,
                         const Samples& samples, at::TensorOptions options)
    : shape_(*shape.vision), samples_(samples), options_(options) {
  const auto load = [&](const std::string& name, at::IntArrayRef sizes) {
    weights_[name] = files.read(prefix + name, sizes).to(options);
  };
  const auto load_with_bias = [&](const std::string& name, at::IntArrayRef sizes) {
    load(name + ".weight", sizes);
    load(name + ".bias", sizes[0]);
  };
  const auto width = shape_.width, merged = width * shape_.merge * shape_.merge;
  const auto load_merger = [&](const std::string& name, std::int64_t normalised) {
    load_with_bias(name + "norm", normalised);
    load_with_bias(name + "linear_fc1", {merged, merged});
    load_with_bias(name + "linear_fc2", {shape.width, merged});
  };
  load_with_bias("patch_embed.proj", {width, 3, shape_.frames, shape_.patch, shape_.patch});
  load("pos_embed.weight", {shape_.grid_side * shape_.grid_side, width});
  for (std::int64_t index = 0; index < shape_.layers; ++index) {
    const auto name = block_name(index);
    load_with_bias(name + "norm1", width);
    load_with_bias(name + "attn.qkv", {3 * width, width});
    load_with_bias(name + "attn.proj", {width, width});
    load_with_bias(name + "norm2", width);
    load_with_bias(name + "mlp.linear_fc1", {shape_.inner, width});
    load_with_bias(name + "mlp.linear_fc2", {width, shape_.inner});
  }
  load_merger("merger.", width);
  for (std::size_t level = 0; level < shape_.deepstack.size(); ++level) {
    load_merger(deepstack_name(level), merged);
  }

  // Half of a head's pairs turn with the patch's row, and half with its column.
  const auto pairs = static_cast<int>(width / shape_.heads / 4);
  for (int pair = 0; pair < 2 * pairs; ++pair) {
    rope_.frequencies.push_back(static_cast<float>(std::pow(1e4, -1.0 * (pair % pairs) / pairs)));
    rope_.axes.push_back(pair / pairs);
  }
}

const Tensor& VisionTower::features(std::int32_t image) {
  auto& known = features_[image];
  if (!known.defined()) known = compute(samples_.images[image]).cpu();
  return known;
}

Tensor VisionTower::compute(const Image& image) const {
  const auto rows = image.rows * shape_.merge, columns = image.columns * shape_.merge;
  const auto places = at::meshgrid({at::arange(rows), at::arange(columns)}, "ij");
  const Rotation rotation(rope_, in_token_order(at::stack(places, 2)), options_.dtype(at::kFloat));
  const auto learned = weights_.at("pos_embed.weight").to(at::kFloat).t();
  const auto stretched =
      at::upsample_bilinear2d(learned.reshape({1, -1, shape_.grid_side, shape_.grid_side}),
                              {rows, columns}, /*align_corners=*/true);

  auto x = linear(patches(image), "patch_embed.proj");
  x.add_(in_token_order(stretched[0].permute({1, 2, 0})).to(options_));
  std::vector<Tensor> levels(1);
  for (std::int64_t index = 0; index < shape_.layers; ++index) {
    x = block(x, block_name(index), rotation);
    for (std::size_t level = 0; level < shape_.deepstack.size(); ++level) {
      if (shape_.deepstack[level] == index) levels.push_back(merger(x, deepstack_name(level)));
    }
  }
  levels[0] = merger(x, "merger.");
  return at::stack(levels);
}

// A row for each patch. A still image fills every frame.
Tensor VisionTower::patches(const Image& image) const {
  const auto& steps = *samples_.preprocessing;
  const auto bytes = at::empty({1, image.height, image.width, 3}, at::kByte);
  File(image.file, "r").read(image.offset, bytes.data_ptr(), bytes.numel());
  // In bytes, as torchvision resizes for transformers and vLLM.
  const auto resized =
      at::_upsample_bicubic2d_aa(bytes.permute({0, 3, 1, 2}),
                                 {image.rows * steps.token_side, image.columns * steps.token_side},
                                 /*align_corners=*/false);
  const auto pixels = resized[0].permute({1, 2, 0}).to(at::kFloat).div_(255);
  pixels.sub_(at::tensor(at::ArrayRef(steps.mean))).div_(at::tensor(at::ArrayRef(steps.deviation)));
  const auto side = shape_.patch;
  const auto grid = pixels.unfold(0, side, side).unfold(1, side, side).flatten(3);
  return in_token_order(grid).repeat({1, 1, shape_.frames}).flatten(1).to(options_);
}

// From [rows, columns, ...] of patches to a list in which the patches of a token are neighbours.
Tensor VisionTower::in_token_order(const Tensor& grid) const {
  const auto blocks = grid.unflatten(1, {-1, shape_.merge}).unflatten(0, {-1, shape_.merge});
  return blocks.transpose(1, 2).flatten(0, 3);
}

Tensor VisionTower::block(const Tensor& x, const std::string& name,
                          const Rotation& rotation) const {
  const auto qkv = linear(norm(x, name + "norm1"), name + "attn.qkv")
                       .unflatten(1, {3, shape_.heads, -1})
                       .unbind(1);
  const auto by_head = [&](const Tensor& y) { return y.to(options_).transpose(0, 1).unsqueeze(0); };
  const auto turned = [&](const Tensor& y) { return by_head(rotation.forward(y.to(at::kFloat))); };
  const auto mixed =
      at::scaled_dot_product_attention(turned(qkv[0]), turned(qkv[1]), by_head(qkv[2]));
  const auto middle = linear(mixed[0].transpose(0, 1).flatten(1), name + "attn.proj").add_(x);
  const auto inner =
      at::gelu(linear(norm(middle, name + "norm2"), name + "mlp.linear_fc1"), "tanh");
  return linear(inner, name + "mlp.linear_fc2").add_(middle);
}

Tensor VisionTower::merger(const Tensor& x, const std::string& name) const {
  const auto tokens = x.size(0) / (shape_.merge * shape_.merge);
  const auto inner = linear(norm(x, name + "norm").view({tokens, -1}), name + "linear_fc1");
  return linear(at::gelu(inner), name + "linear_fc2");
}

Tensor VisionTower::linear(const Tensor& x, const std::string& name) const {
  return at::linear(x, weights_.at(name + ".weight").flatten(1), weights_.at(name + ".bias"));
}

// A norm as wide as several patches takes them together.
Tensor VisionTower::norm(const Tensor& x, const std::string& name) const {
  const auto& gain = weights_.at(name + ".weight");
  return at::layer_norm(x.view({-1, gain.size(0)}), gain.sizes(), gain, weights_.at(name + ".bias"),
                        1e-6);
}

}  // namespace orrery::trainer
