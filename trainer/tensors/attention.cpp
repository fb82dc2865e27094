#include "tensors/attention.hpp"

#include <ATen/ops/_scaled_dot_product_efficient_attention.h>
#include <ATen/ops/_scaled_dot_product_efficient_attention_backward.h>
#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu.h>
#include <ATen/ops/_scaled_dot_product_flash_attention_for_cpu_backward.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>

// Both kernels align the causal mask at the top left, and return the log-sum-exp; CUDA's flash
// kernel aligns it at the bottom right. CUDA's memory-efficient kernel wants a key head for each
// query head, and pads the log-sum-exps to a multiple of 32 rows.
namespace orrery::trainer {
namespace {

// The kernels take [1, heads, rows, ...].
Tensor to_kernel(const Tensor& x) { return x.transpose(0, 1).unsqueeze(0); }
Tensor from_kernel(const Tensor& x) { return x.squeeze(0).transpose(0, 1); }

Tensor own_rows(const Tensor& x, Segment segment) { return x.slice(0, segment.begin, segment.end); }
Tensor seeing_rows(const Tensor& x, Segment segment) {
  return x.slice(0, segment.begin, segment.reach);
}

std::array<Tensor, 3> kernel_inputs(const TreeAttention& all, Segment segment) {
  const auto copies = all.query.is_cuda() ? all.query.size(1) / all.key.size(1) : 1;
  const auto keys = [&](const Tensor& x) {
    return to_kernel(own_rows(x, segment).unsqueeze(2).expand({-1, -1, copies, -1}).flatten(1, 2));
  };
  return {to_kernel(seeing_rows(all.query, segment)), keys(all.key), keys(all.value)};
}

// The output and log-sum-exp of the rows that see `segment`, as if it held all keys.
std::array<Tensor, 2> attend(const TreeAttention& all, Segment segment) {
  const auto [q, k, v] = kernel_inputs(all, segment);
  if (q.is_cuda()) {
    const auto [output, sums, seed, offset] = at::_scaled_dot_product_efficient_attention(
        q, k, v, {}, /*compute_log_sumexp=*/true, 0, /*is_causal=*/true);
    return {from_kernel(output), from_kernel(sums.narrow(2, 0, q.size(2)))};
  }
  const auto [output, sums] =
      at::_scaled_dot_product_flash_attention_for_cpu(q, k, v, 0, /*is_causal=*/true);
  return {from_kernel(output), from_kernel(sums)};
}

// Given the merged output and log-sum-exp, a kernel's gradients are the segment's exact share.
std::array<Tensor, 3> attend_backward(const TreeAttention& all, const Tensor& d_output,
                                      Segment segment) {
  const auto [q, k, v] = kernel_inputs(all, segment);
  const auto dy = to_kernel(seeing_rows(d_output, segment));
  const auto output = to_kernel(seeing_rows(all.output, segment));
  const auto sums = to_kernel(seeing_rows(all.log_sum_exp, segment));
  if (q.is_cuda()) {
    const auto padded = at::constant_pad_nd(sums, {0, -sums.size(2) & 31}, INFINITY).contiguous();
    const auto no_dropout = at::empty({}, at::kLong);
    const auto [dq, dk, dv, no_bias] = at::_scaled_dot_product_efficient_attention_backward(
        dy, q, k, v, {}, output, padded, no_dropout, no_dropout, 0, {true, true, true, false},
        /*is_causal=*/true);
    const auto gathered = [&](const Tensor& x) {
      return from_kernel(x).unflatten(1, {all.key.size(1), -1}).sum(2);
    };
    return {from_kernel(dq), gathered(dk), gathered(dv)};
  }
  const auto [dq, dk, dv] = at::_scaled_dot_product_flash_attention_for_cpu_backward(
      dy, q, k, v, output, sums, 0, /*is_causal=*/true);
  return {from_kernel(dq), from_kernel(dk), from_kernel(dv)};
}

}  // namespace

void TreeAttention::forward(const std::vector<Segment>& segments) {
  const auto precise = query.options().dtype(at::kFloat);
  const auto merged = at::empty(query.sizes(), precise);
  log_sum_exp = at::empty({query.size(0), query.size(1)}, precise);
  std::int64_t begun = 0;
  for (const auto segment : segments) {
    const auto [part, part_sums] = attend(*this, segment);
    const auto whole = seeing_rows(merged, segment), sums = seeing_rows(log_sum_exp, segment);
    if (segment.begin == begun) {
      whole.copy_(part);
      sums.copy_(part_sums);
      begun = segment.reach;
    } else {
      whole.lerp_(part.to(at::kFloat), part_sums.sub(sums).sigmoid_().unsqueeze(2));
      sums.copy_(sums.logaddexp(part_sums));
    }
  }
  output = merged.to(query.scalar_type());
}

std::array<Tensor, 3> TreeAttention::backward(const Tensor& d_output,
                                              const std::vector<Segment>& segments) const {
  const auto d_query = query.new_zeros(query.sizes(), at::kFloat);
  const auto d_key = at::empty_like(key), d_value = at::empty_like(value);
  for (const auto segment : segments) {
    const auto [dq, dk, dv] = attend_backward(*this, d_output, segment);
    seeing_rows(d_query, segment).add_(dq);
    own_rows(d_key, segment).copy_(dk);
    own_rows(d_value, segment).copy_(dv);
  }
  return {d_query.to(query.scalar_type()), d_key, d_value};
}

}  // namespace orrery::trainer
