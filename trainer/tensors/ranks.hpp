#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <vector>

#include "plan/pack.hpp"

namespace orrery::trainer {

// This process among those that torchrun started; alone without torchrun.
class Ranks {
 public:
  explicit Ranks(bool cuda);
  ~Ranks();

  Share share() const { return share_; }
  bool leads() const { return share_.rank == 0; }
  int on_this_machine() const { return on_this_machine_; }
  at::Device device() const { return device_; }

  // Replaces each contiguous tensor, on any device, by its sum over the ranks. All must call it.
  void sum(const std::vector<at::Tensor>& tensors);

 private:
  struct Group;

  Share share_;
  int on_this_machine_;
  at::Device device_;
  std::unique_ptr<Group> group_;
};

}  // namespace orrery::trainer
