#include "tensors/model.hpp"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>

#include <cmath>
#include <set>

namespace orrery::trainer {
namespace {

std::vector<float> picked(const Tensor& rows, const Tensor& columns) {
  const auto values = rows.gather(1, columns).cpu();
  return {values.const_data_ptr<float>(), values.const_data_ptr<float>() + values.numel()};
}

void require_known_tensors(const TensorFiles& files, const Weights& adapter) {
  std::set<std::string> known;
  for (const auto& [name, tensor] : adapter.named(&Weight::value)) known.insert(name);
  for (const auto& name : files.names()) {
    if (known.contains(name)) continue;
    throw refuse("{}: {} is not LoRA on a projection of this language model", files.path().string(),
                 name);
  }
}

}  // namespace

struct Model::Pass {
  Layout layout;
  Tensor tokens, target_tokens, image_rows;
  // By layer: its input with gradient checkpointing, and otherwise all that it keeps.
  std::vector<Tensor> inputs;
  std::vector<Layer::Kept> kept;
  Normalised last;
  Tensor final;  // a row for each target
};

Model::Model(const Job& job, const Architecture& shape, const Samples& samples,
             const Method& method, at::Device device)
    : job_(job),
      shape_(shape),
      method_(method),
      options_(at::device(device).dtype(method.bf16 ? at::kBFloat16 : at::kFloat)),
      weights_(options_, job.full_tuning),
      adapter_(options_, true) {
  const auto table = [&](const std::string& name) {
    return weights_.add({{name, 0, shape.vocabulary, 0, shape.width}});
  };
  embedding_ = table(shape.prefix + "embed_tokens.weight");
  head_.weight = shape.tied_embeddings ? embedding_ : table("lm_head.weight");
  final_gain_ = weights_.add({{shape.prefix + "norm.weight", 0, shape.width}});
  for (std::int64_t index = 0; index < shape.layers; ++index) {
    layers_.emplace_back(shape, index, weights_);
  }
  if (!samples.images.empty()) {
    vision_.emplace(shape, TensorFiles::of_model(job.model), samples, options_);
  }
}

void Model::become(const Path& folder, bool to_train) {
  const auto& source = job_.full_tuning && !folder.empty() ? folder : job_.model;
  if (std::exchange(loaded_, source) != source) weights_.load(TensorFiles::of_model(source));
  if (job_.full_tuning) return;
  if (folder.empty()) {
    start_adapter(to_train ? job_.adapter : AdapterShape());
    return;
  }
  start_adapter(read_adapter_shape(folder));
  const TensorFiles files(folder / "adapter_model.safetensors");
  require_known_tensors(files, adapter_);
  adapter_.load(files, /*optional=*/true);
}

// As PEFT starts one: A is uniform within one over the root of its inputs, and B is zero.
void Model::start_adapter(AdapterShape shape) {
  adapter_ = Weights(options_, true);
  for (auto& layer : layers_) layer.adapt(adapter_, shape);
  const auto random = at::detail::createCPUGenerator(job_.seed);
  for (const auto& [name, matrix] : adapter_.named(&Weight::master)) {
    if (!name.ends_with("lora_A.weight")) continue;
    const auto bound = 1 / std::sqrt(matrix.size(1));
    matrix.copy_(at::empty(matrix.sizes()).uniform_(-bound, bound, random));
  }
  adapter_.refresh();
}

Model::Pass Model::forward(const Pack& pack, bool to_learn) {
  const auto placed = [&](const std::vector<std::int64_t>& values) {
    return at::tensor(values).to(options_.device());
  };
  const Rotation rotation(shape_.rope, at::tensor(pack.positions).view({-1, 3}), options_);
  Pass pass{.layout = {pack.segments, rotation, placed(pack.target_rows)},
            .tokens = placed(pack.tokens),
            .target_tokens = placed(pack.target_tokens).unsqueeze(1),
            .image_rows = placed(pack.image_rows)};

  auto x = embedding_->value.index_select(0, pass.tokens);
  std::vector<Tensor> levels;
  if (!pack.images.empty()) {
    for (const auto image : pack.images) levels.push_back(vision_->features(image));
    levels = at::cat(levels, 1).to(options_.device()).unbind();
    x.index_copy_(0, pass.image_rows, levels[0]);
  }
  for (std::size_t index = 0; index < layers_.size(); ++index) {
    Layer::Kept kept;
    if (to_learn && method_.gradient_checkpointing) pass.inputs.push_back(x);
    x = layers_[index].forward(x, pass.layout, kept);
    if (to_learn && !method_.gradient_checkpointing) pass.kept.push_back(std::move(kept));
    if (index + 1 < levels.size()) x.index_add_(0, pass.image_rows, levels[index + 1]);
  }
  pass.last = {x, shape_.norm_epsilon};
  pass.final = pass.last.times(*final_gain_);
  return pass;
}

void Model::backward(Pass& pass, const Tensor& d_final) {
  auto dx = pass.last.backward(d_final, *final_gain_);
  for (auto index = layers_.size(); index-- > 0;) {
    if (method_.gradient_checkpointing) {
      layers_[index].forward(pass.inputs[index], pass.layout, pass.kept.emplace_back());
    }
    dx = layers_[index].backward(dx, pass.layout, pass.kept.back());
    pass.kept.pop_back();
  }
  if (!embedding_->trained()) return;
  dx.index_fill_(0, pass.image_rows, 0);
  embedding_->gradient.index_add_(0, pass.tokens, dx.to(at::kFloat));
}

Tensor Model::log_softmax(const Pass& pass, std::int64_t first) const {
  const auto rows = pass.final.slice(0, first, first + method_.logit_rows);
  return rows.mm(head_.weight->value.t()).log_softmax(1, at::kFloat);
}

Tensor Model::logits(const Pack& pack) {
  return forward(pack, false).final.mm(head_.weight->value.t());
}

std::vector<float> Model::log_probabilities(const Pack& pack) {
  const auto pass = forward(pack, false);
  std::vector<float> all;
  for (const auto& tokens : pass.target_tokens.split(method_.logit_rows)) {
    const auto values = picked(log_softmax(pass, std::ssize(all)), tokens);
    all.insert(all.end(), values.begin(), values.end());
  }
  return all;
}

void Model::learn(const Pack& pack, const Slope& slope_of) {
  auto pass = forward(pack, true);
  std::vector<Tensor> d_final;
  std::int64_t done = 0;
  for (const auto& tokens : pass.target_tokens.split(method_.logit_rows)) {
    const auto first = done;
    const auto distribution = log_softmax(pass, first);
    auto values = picked(distribution, tokens);
    for (auto& value : values)
      value = static_cast<float>(slope_of(pack.predictions[done++], value));
    // The gradient of a log-probability along the logits is one at the token, less the softmax.
    const auto slopes = at::tensor(values).unsqueeze(1).to(options_.device());
    distribution.exp_().mul_(slopes.neg()).scatter_add_(1, tokens, slopes);
    d_final.push_back(
        head_.backward(distribution.to(options_), pass.final.slice(0, first, done), {}));
  }
  backward(pass, at::cat(d_final));
}

}  // namespace orrery::trainer
