#include "tensors/layer.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/mul.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/silu_backward.h>

namespace orrery::trainer {
namespace {

using Outputs = std::vector<std::pair<const char*, std::int64_t>>;

Projection fused(Weights& weights, const std::string& prefix, const Outputs& outputs,
                 std::int64_t inputs, bool biased) {
  std::vector<Weight::Part> matrices, biases;
  std::int64_t row = 0;
  for (const auto& [name, rows] : outputs) {
    matrices.push_back({prefix + name + ".weight", row, rows, 0, inputs});
    biases.push_back({prefix + name + ".bias", row, rows});
    row += rows;
  }
  return {weights.add(matrices), biased ? weights.add(biases) : nullptr};
}

}  // namespace

Layer::Layer(const Architecture& shape, std::int64_t index, Weights& weights)
    : shape_(shape), last_(index + 1 == shape.layers) {
  const auto prefix = fmt::format("{}layers.{}.", shape.prefix, index);
  const auto gain = [&](const char* name, std::int64_t size) {
    return weights.add({{prefix + name + ".weight", 0, size}});
  };
  attention_gain_ = gain("input_layernorm", shape.width);
  mlp_gain_ = gain("post_attention_layernorm", shape.width);
  if (shape.head_norms) {
    head_gains_ = {gain("self_attn.q_norm", shape.head_size),
                   gain("self_attn.k_norm", shape.head_size)};
  }
  const auto queries = shape.heads * shape.head_size, keys = shape.key_heads * shape.head_size;
  const auto attention = prefix + "self_attn.", mlp = prefix + "mlp.";
  qkv_ = fused(weights, attention, {{"q_proj", queries}, {"k_proj", keys}, {"v_proj", keys}},
               shape.width, shape.qkv_bias);
  output_ = fused(weights, attention, {{"o_proj", shape.width}}, queries, shape.output_bias);
  gate_and_up_ = fused(weights, mlp, {{"gate_proj", shape.inner}, {"up_proj", shape.inner}},
                       shape.width, shape.mlp_bias);
  down_ = fused(weights, mlp, {{"down_proj", shape.width}}, shape.inner, shape.mlp_bias);
}

void Layer::adapt(Weights& adapter, AdapterShape shape) {
  for (auto* projection : {&qkv_, &output_, &gate_and_up_, &down_}) {
    *projection = {projection->weight, projection->bias};
    if (shape.rank == 0) continue;
    std::vector<Weight::Part> a, b;
    for (const auto& part : projection->weight->parts) {
      const auto name = "base_model.model." + part.name.substr(0, part.name.rfind('.'));
      const auto first = shape.rank * std::ssize(a);
      a.push_back({name + ".lora_A.weight", first, shape.rank, 0, part.columns});
      b.push_back({name + ".lora_B.weight", part.row, part.rows, first, shape.rank});
    }
    projection->lora_a = adapter.add(a);
    projection->lora_b = adapter.add(b);
    projection->lora_scale = shape.alpha / static_cast<double>(shape.rank);
  }
}

Tensor Layer::forward(const Tensor& x, const Layout& layout, Kept& kept) const {
  const auto middle = attend(x, layout, kept).add_(wanted_rows(x, layout));
  return mix(middle, kept).add_(middle);
}

Tensor Layer::backward(const Tensor& dy, const Layout& layout, const Kept& kept) const {
  const auto d_middle = mix_backward(dy, kept).add_(dy);
  return attend_backward(d_middle, layout, kept).add_(wanted_rows_backward(d_middle, layout));
}

Tensor Layer::attend(const Tensor& x, const Layout& layout, Kept& kept) const {
  kept.attention_input = {x, shape_.norm_epsilon};
  auto qkv = qkv_.forward(kept.attention_input.times(*attention_gain_), kept.qkv_narrow)
                 .unflatten(1, {-1, shape_.head_size})
                 .split_with_sizes({shape_.heads, shape_.key_heads, shape_.key_heads}, 1);
  for (const int part : {0, 1}) {
    if (shape_.head_norms) {
      kept.heads[part] = {qkv[part], shape_.norm_epsilon};
      qkv[part] = kept.heads[part].times(*head_gains_[part]);
    }
    qkv[part] = layout.rotation.forward(qkv[part]);
  }
  kept.attention = {qkv[0], qkv[1], qkv[2].contiguous()};
  kept.attention.forward(layout.segments);
  return output_.forward(wanted_rows(kept.attention.output.flatten(1), layout), kept.output_narrow);
}

Tensor Layer::attend_backward(const Tensor& dy, const Layout& layout, const Kept& kept) const {
  const auto& attended = kept.attention.output;
  const auto d_wanted =
      output_.backward(dy, wanted_rows(attended.flatten(1), layout), kept.output_narrow);
  auto d_qkv = kept.attention.backward(wanted_rows_backward(d_wanted, layout).view_as(attended),
                                       layout.segments);
  for (const int part : {0, 1}) {
    d_qkv[part] = layout.rotation.backward(d_qkv[part]);
    if (shape_.head_norms) d_qkv[part] = kept.heads[part].backward(d_qkv[part], *head_gains_[part]);
  }
  const auto& input = kept.attention_input;
  const auto d_input =
      qkv_.backward(at::cat(d_qkv, 1).flatten(1), input.times(*attention_gain_), kept.qkv_narrow);
  return input.backward(d_input, *attention_gain_);
}

Tensor Layer::mix(const Tensor& x, Kept& kept) const {
  kept.mlp_input = {x, shape_.norm_epsilon};
  kept.gate_and_up =
      gate_and_up_.forward(kept.mlp_input.times(*mlp_gain_), kept.gate_and_up_narrow);
  const auto halves = kept.gate_and_up.chunk(2, 1);
  return down_.forward(at::silu(halves[0]).mul_(halves[1]), kept.down_narrow);
}

Tensor Layer::mix_backward(const Tensor& dy, const Kept& kept) const {
  const auto halves = kept.gate_and_up.chunk(2, 1);
  const auto &gate = halves[0], &up = halves[1];
  const auto opening = at::silu(gate);
  const auto d_product = down_.backward(dy, opening.mul(up), kept.down_narrow);
  const auto d_gate_and_up = at::empty_like(kept.gate_and_up);
  auto d_halves = d_gate_and_up.chunk(2, 1);
  at::mul_out(d_halves[1], d_product, opening);
  at::silu_backward_out(d_halves[0], d_product.mul_(up), gate);
  const auto d_input = gate_and_up_.backward(d_gate_and_up, kept.mlp_input.times(*mlp_gain_),
                                             kept.gate_and_up_narrow);
  return kept.mlp_input.backward(d_input, *mlp_gain_);
}

Tensor Layer::wanted_rows(const Tensor& x, const Layout& layout) const {
  return last_ ? x.index_select(0, layout.target_rows) : x;
}

Tensor Layer::wanted_rows_backward(const Tensor& dy, const Layout& layout) const {
  if (!last_) return dy;
  // Siblings' gradients meet at a shared row and nearly cancel, so they are added in fp32.
  const auto all = dy.new_zeros({layout.segments.back().end, dy.size(1)}, at::kFloat);
  return all.index_add_(0, layout.target_rows, dy.to(at::kFloat)).to(dy.scalar_type());
}

}  // namespace orrery::trainer
