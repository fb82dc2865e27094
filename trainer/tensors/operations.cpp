#include "tensors/operations.hpp"

#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/tensor.h>

namespace orrery::trainer {

Tensor Projection::forward(const Tensor& x, Tensor& narrow) const {
  auto y = at::linear(x, weight->value, bias ? bias->value : Tensor());
  if (!lora_a) return y;
  narrow = x.mm(lora_a->value.t()).mul_(lora_scale);
  return y.addmm_(narrow, lora_b->value.t());
}

Tensor Projection::backward(const Tensor& dy, const Tensor& x, const Tensor& narrow) const {
  auto dx = dy.mm(weight->value);
  if (weight->trained()) {
    weight->gradient.add_(dy.t().mm(x));
    if (bias) bias->gradient.add_(dy.sum(0, false, at::kFloat));
  }
  if (!lora_a) return dx;
  const auto whole = dy.t().mm(narrow);
  for (const auto& block : lora_b->parts) block.of(lora_b->gradient).add_(block.of(whole));
  const auto d_narrow = dy.mm(lora_b->value).mul_(lora_scale);
  lora_a->gradient.add_(d_narrow.t().mm(x));
  return dx.addmm_(d_narrow, lora_a->value);
}

Normalised::Normalised(const Tensor& x, double epsilon) {
  const auto precise = x.to(at::kFloat, false, /*copy=*/true);
  inverse_rms = at::linalg_vector_norm(precise, 2, -1, /*keepdim=*/true);
  inverse_rms.square_().div_(x.size(-1)).add_(epsilon).rsqrt_();
  unit = precise.mul_(inverse_rms).to(x.scalar_type());
}

// With g = dy gain, dx = (g - unit mean(g unit)) / rms.
Tensor Normalised::backward(const Tensor& dy, const Weight& gain) const {
  if (gain.trained()) gain.gradient.add_(dy.mul(unit).flatten(0, -2).sum(0, false, at::kFloat));
  const auto g = dy.mul(gain.value).to(at::kFloat), precise = unit.to(at::kFloat);
  g.addcmul_(precise, g.mul(precise).mean(-1, /*keepdim=*/true), -1);
  return g.mul_(inverse_rms).to(dy.scalar_type());
}

Rotation::Rotation(const Rope& rope, const Tensor& positions, at::TensorOptions options) {
  const auto along = positions.index_select(1, at::tensor(rope.axes)).to(at::kFloat);
  const auto angles = along.mul(at::tensor(rope.frequencies)).unsqueeze(1).to(options.device());
  cos_ = angles.cos().mul_(rope.magnitude).repeat({1, 1, 2}).to(options);
  sin_ = angles.sin().mul_(rope.magnitude).to(options);
}

Tensor Rotation::turn(const Tensor& x, int direction) const {
  auto y = x.mul(cos_);
  const auto from = x.chunk(2, -1), to = y.chunk(2, -1);
  to[0].addcmul_(from[1], sin_, -direction);
  to[1].addcmul_(from[0], sin_, direction);
  return y;
}

}  // namespace orrery::trainer
