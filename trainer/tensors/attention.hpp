#pragma once

#include <array>
#include <vector>

#include "plan/pack.hpp"
#include "tensors/safetensors.hpp"

namespace orrery::trainer {

// Attention over a pack's prefix tree: a row sees itself and its ancestors.
//
// The keys of a segment are seen by its own rows, causally, and by all its descendants, which come
// right after. That is one call of a fused causal kernel on slices, with no mask, no copy and no
// block that is thrown away. A row's results from several segments are merged by their
// log-sum-exps, as in ring attention (Liu et al. 2023).
struct TreeAttention {
  // Each is [rows, heads, size]; keys and values may have fewer heads.
  Tensor query, key, value, output;
  Tensor log_sum_exp;  // [rows, heads]

  // Sets `output` and `log_sum_exp`.
  void forward(const std::vector<Segment>& segments);
  // The gradients of query, key and value.
  std::array<Tensor, 3> backward(const Tensor& d_output,
                                 const std::vector<Segment>& segments) const;
};

}  // namespace orrery::trainer
