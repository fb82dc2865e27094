#include "tensors/weights.hpp"

#include <ATen/ops/linalg_vector_norm.h>
#include <ATen/ops/sqrt.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <cmath>

namespace orrery::trainer {

Tensor Weight::Part::of(const Tensor& whole) const {
  const auto band = whole.narrow(0, row, rows);
  return columns == 0 ? band : band.narrow(1, column, columns);
}

Weight* Weights::add(std::vector<Weight::Part> parts) {
  const auto& last = parts.back();
  std::vector shape{last.row + last.rows};
  if (last.columns > 0) shape.push_back(last.column + last.columns);
  auto& weight = all_.emplace_back(Weight{std::move(parts), at::zeros(shape, options_)});
  if (!trained_) return &weight;
  weight.master = weight.value.to(at::kFloat);
  for (auto* tensor : {&weight.gradient, &weight.mean, &weight.variance}) {
    *tensor = at::zeros(shape, options_.dtype(at::kFloat));
  }
  return &weight;
}

NamedTensors Weights::named(Tensor Weight::* member, const std::string& prefix) const {
  NamedTensors tensors;
  for (const auto& weight : all_) {
    for (const auto& part : weight.parts) {
      tensors.emplace_back(prefix + part.name, part.of(weight.*member));
    }
  }
  return tensors;
}

void Weights::load(const TensorFiles& files, bool optional) const {
  for (const auto& [name, view] : named(trained_ ? &Weight::master : &Weight::value)) {
    if (!optional || files.contains(name)) view.copy_(files.read(name, view.sizes()));
  }
  if (trained_) refresh();
}

void Weights::refresh() const {
  for (const auto& weight : all_) weight.value.copy_(weight.master);
}

double Weights::gradient_norm() const {
  std::vector<Tensor> norms;
  norms.reserve(all_.size());
  // Row by row first: one long sum in single precision would lose digits.
  for (const auto& weight : all_) {
    norms.push_back(at::linalg_vector_norm(at::linalg_vector_norm(weight.gradient, 2, -1)));
  }
  return at::linalg_vector_norm(at::stack(norms)).item<double>();
}

void Weights::update(const Job& job, double learning_rate, double scale, std::int64_t count) const {
  const auto mean_bias = 1 - std::pow(job.beta1, count);
  const auto deviation_bias = std::sqrt(1 - std::pow(job.beta2, count));
  for (const auto& weight : all_) {
    const auto& gradient = weight.gradient.mul_(scale);
    weight.mean.lerp_(gradient, 1 - job.beta1);
    weight.variance.mul_(job.beta2).addcmul_(gradient, gradient, 1 - job.beta2);
    auto deviation = gradient;  // whose memory is free now
    at::sqrt_out(deviation, weight.variance).div_(deviation_bias).add_(1e-8);
    if (weight.master.dim() == 2) weight.master.mul_(1 - learning_rate * job.weight_decay);
    weight.master.addcdiv_(weight.mean, deviation, -learning_rate / mean_bias);
    gradient.zero_();
  }
  refresh();
}

}  // namespace orrery::trainer
