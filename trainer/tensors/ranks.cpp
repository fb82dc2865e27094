#include "tensors/ranks.hpp"

#include <ATen/DeviceAccelerator.h>

#include <cstdlib>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>

#include "plan/error.hpp"

namespace orrery::trainer {
namespace {

// Ranks wait for each other through whole scoring passes and checkpoints. torchrun ends them all if
// one dies.
constexpr std::chrono::hours patience(6);

std::string launch_setting(const char* name, const char* fallback = nullptr) {
  if (const char* value = std::getenv(name)) return value;
  if (fallback) return fallback;
  throw refuse("WORLD_SIZE is set, but {} is not; start the ranks with torchrun", name);
}

int launch_number(const char* name, const char* fallback = nullptr) {
  return std::stoi(launch_setting(name, fallback));
}

c10::intrusive_ptr<c10d::Store> meeting_place(Share share) {
  c10d::TCPStoreOptions options;
  options.port = launch_number("MASTER_PORT");
  options.isServer =
      share.rank == 0 && launch_setting("TORCHELASTIC_USE_AGENT_STORE", "") != "True";
  options.numWorkers = share.ranks;
  options.multiTenant = true;
  // A restarted job must not find the addresses of its earlier ranks.
  return c10::make_intrusive<c10d::PrefixStore>(
      "orrery/" + launch_setting("TORCHELASTIC_RESTART_COUNT", "0"),
      c10::make_intrusive<c10d::TCPStore>(launch_setting("MASTER_ADDR"), options));
}

c10::intrusive_ptr<c10d::Backend> connect(Share share, bool cuda) {
  if (!cuda) {
    return c10::make_intrusive<c10d::ProcessGroupGloo>(
        meeting_place(share), share.rank, share.ranks,
        c10d::ProcessGroupGloo::Options::create_default(patience));
  }
#ifdef USE_C10D_NCCL
  const auto options = c10d::ProcessGroupNCCL::Options::create();
  options->timeout = patience;
  return c10::make_intrusive<c10d::ProcessGroupNCCL>(meeting_place(share), share.rank, share.ranks,
                                                     options);
#else
  throw refuse("several GPUs need NCCL, whose headers were not found when the trainer was built");
#endif
}

}  // namespace

struct Ranks::Group {
  c10::intrusive_ptr<c10d::Backend> backend;
};

Ranks::Ranks(bool cuda)
    : share_{.ranks = launch_number("WORLD_SIZE", "1")},
      on_this_machine_(launch_number("LOCAL_WORLD_SIZE", "1")),
      device_(at::kCPU) {
  if (cuda) {
    const auto index = launch_number("LOCAL_RANK", "0");
    if (const int count = static_cast<unsigned char>(at::accelerator::deviceCount());
        index >= count) {
      throw refuse("this machine has {} GPUs, too few for local rank {}", count, index);
    }
    device_ = at::Device(at::kCUDA, static_cast<at::DeviceIndex>(index));
    at::accelerator::setDeviceIndex(device_.index());
  }
  if (share_.ranks == 1) return;
  share_.rank = launch_number("RANK");
  group_ = std::make_unique<Group>(Group{connect(share_, cuda)});
}

Ranks::~Ranks() {
  if (group_ && std::uncaught_exceptions() == 0) group_->backend->shutdown();
}

void Ranks::sum(const std::vector<at::Tensor>& tensors) {
  if (!group_) return;
  std::vector<std::vector<at::Tensor>> placed;
  std::vector<c10::intrusive_ptr<c10d::Work>> pending;
  for (const auto& tensor : tensors) {
    placed.push_back({tensor.to(device_)});
    pending.push_back(group_->backend->allreduce(placed.back()));
  }
  for (std::size_t index = 0; index < tensors.size(); ++index) {
    pending[index]->wait();
    tensors[index].copy_(placed[index][0]);
  }
}

}  // namespace orrery::trainer
