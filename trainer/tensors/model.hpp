#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "plan/memory.hpp"
#include "plan/pack.hpp"
#include "tensors/layer.hpp"
#include "tensors/vision.hpp"

namespace orrery::trainer {

// The policy: the initial model with an adapter, or with its language part open to training.
// Keeps references to its arguments.
class Model {
 public:
  // Is told a target's log-probability, and returns the slope of the loss along it.
  using Slope = std::function<double(const Pack::Prediction&, double)>;

  Model(const Job& job, const Architecture& shape, const Samples& samples, const Method& method,
        at::Device device);

  // Becomes the policy that was saved in `folder`, or the initial one if that is empty. Unless it
  // is `to_train`, the initial policy does without an adapter.
  void become(const Path& folder, bool to_train);
  const Weights& trained() const { return job_.full_tuning ? weights_ : adapter_; }

  // A row for each target.
  Tensor logits(const Pack& pack);
  std::vector<float> log_probabilities(const Pack& pack);
  // Adds the pack's gradients to the trained weights'.
  void learn(const Pack& pack, const Slope& slope_of);

 private:
  struct Pass;

  void start_adapter(AdapterShape shape);
  Pass forward(const Pack& pack, bool to_learn);
  void backward(Pass& pass, const Tensor& d_final);
  // Of every token, for the targets from `first` on that are computed at once.
  Tensor log_softmax(const Pass& pass, std::int64_t first) const;

  const Job& job_;
  const Architecture& shape_;
  const Method& method_;
  at::TensorOptions options_;
  Weights weights_, adapter_;
  std::optional<Path> loaded_;  // the folder that `weights_` came from
  Weight *embedding_, *final_gain_;
  Projection head_;
  std::vector<Layer> layers_;
  std::optional<VisionTower> vision_;
};

}  // namespace orrery::trainer
