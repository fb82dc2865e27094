#pragma once

#include <array>
#include <string>
#include <vector>

#include "plan/architecture.hpp"
#include "tensors/attention.hpp"
#include "tensors/operations.hpp"

namespace orrery::trainer {

// What every layer needs to know of a pack.
struct Layout {
  const std::vector<Segment>& segments;
  Rotation rotation;
  Tensor target_rows;
};

// A decoder layer. The last one returns only the target rows, since no later layer needs keys.
class Layer {
 public:
  // What `backward` needs of `forward`.
  struct Kept {
    Normalised attention_input, mlp_input;
    std::array<Normalised, 2> heads;  // queries and keys
    TreeAttention attention;
    Tensor gate_and_up;
    Tensor qkv_narrow, output_narrow, gate_and_up_narrow, down_narrow;
  };

  Layer(const Architecture& shape, std::int64_t index, Weights& weights);

  // Adds LoRA matrices to `adapter`, and uses them from now on. Rank 0 means none.
  void adapt(Weights& adapter, AdapterShape shape);

  Tensor forward(const Tensor& x, const Layout& layout, Kept& kept) const;
  Tensor backward(const Tensor& dy, const Layout& layout, const Kept& kept) const;

 private:
  Tensor attend(const Tensor& x, const Layout& layout, Kept& kept) const;
  Tensor attend_backward(const Tensor& dy, const Layout& layout, const Kept& kept) const;
  Tensor mix(const Tensor& x, Kept& kept) const;
  Tensor mix_backward(const Tensor& dy, const Kept& kept) const;
  Tensor wanted_rows(const Tensor& x, const Layout& layout) const;
  Tensor wanted_rows_backward(const Tensor& dy, const Layout& layout) const;

  const Architecture& shape_;
  bool last_;
  Weight *attention_gain_, *mlp_gain_;
  std::array<Weight*, 2> head_gains_{};
  Projection qkv_, output_, gate_and_up_, down_;
};

}  // namespace orrery::trainer
