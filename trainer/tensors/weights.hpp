#pragma once

#include <deque>
#include <string>
#include <vector>

#include "plan/job.hpp"
#include "tensors/safetensors.hpp"

namespace orrery::trainer {

// A tensor that the model computes with. It may fuse several of the files' tensors, so that one
// matrix product does the work of three.
struct Weight {
  struct Part {
    std::string name;
    std::int64_t row = 0, rows = 0;
    std::int64_t column = 0, columns = 0;  // no columns: a vector

    Tensor of(const Tensor& whole) const;
  };

  // Values outside the parts are zero, and stay so.
  std::vector<Part> parts;
  Tensor value;
  // In fp32, and only if it is trained. With fp32 precision, `master` is `value`.
  Tensor master, gradient, mean, variance;

  bool trained() const { return master.defined(); }
};

// Owns weights, at addresses that stay.
class Weights {
 public:
  Weights(at::TensorOptions options, bool trained) : options_(options), trained_(trained) {}

  // All zero.
  Weight* add(std::vector<Weight::Part> parts);
  const std::deque<Weight>& all() const { return all_; }

  // Views of one member of every weight, by the parts' names.
  NamedTensors named(Tensor Weight::* member, const std::string& prefix = "") const;
  // Parts that `files` lack are refused, or, if `optional`, left as they are.
  void load(const TensorFiles& files, bool optional = false) const;
  // After the masters have changed.
  void refresh() const;

  double gradient_norm() const;
  // One step of AdamW, the `count`-th, on the gradients times `scale`. Clears the gradients.
  void update(const Job& job, double learning_rate, double scale, std::int64_t count) const;

 private:
  at::TensorOptions options_;
  bool trained_;
  std::deque<Weight> all_;
};

}  // namespace orrery::trainer
