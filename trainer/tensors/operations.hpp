#pragma once

#include "plan/architecture.hpp"
#include "tensors/weights.hpp"

// The pieces of a layer, each with its derivative. Doing without autograd lets a layer keep only
// what is costly to compute again, and add gradients straight to fp32 totals. A `backward` takes
// the gradient of the output, adds to those of trained weights, and returns that of the input.
namespace orrery::trainer {

// y = x W' + bias + scale (x A') B'. Fused projections stack their A, and B is block-diagonal.
struct Projection {
  Weight *weight = nullptr, *bias = nullptr;
  Weight *lora_a = nullptr, *lora_b = nullptr;
  double lora_scale = 0;

  // Sets `narrow` to scale (x A'), which `backward` needs.
  Tensor forward(const Tensor& x, Tensor& narrow) const;
  Tensor backward(const Tensor& dy, const Tensor& x, const Tensor& narrow) const;
};

// x over its root mean square along the last dimension.
struct Normalised {
  Tensor unit, inverse_rms;

  Normalised() = default;
  Normalised(const Tensor& x, double epsilon);
  Tensor times(const Weight& gain) const { return unit.mul(gain.value); }
  Tensor backward(const Tensor& dy, const Weight& gain) const;
};

// Turns the two halves of each head of x, [rows, heads, size], by its row's angles.
class Rotation {
 public:
  // `positions` is [rows, axes], on the CPU.
  Rotation(const Rope& rope, const Tensor& positions, at::TensorOptions options);
  Tensor forward(const Tensor& x) const { return turn(x, 1); }
  Tensor backward(const Tensor& dy) const { return turn(dy, -1); }

 private:
  Tensor turn(const Tensor& x, int direction) const;

  Tensor cos_, sin_;
};

}  // namespace orrery::trainer
