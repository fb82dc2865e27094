#include "forge/workers.hpp"

#include <atomic>

#include "base/parallel.hpp"

namespace orrery::forge {

Workers::Workers(const Toolbox& toolbox, std::size_t threads, const std::stop_token& stop)
    : stop_(stop) {
  while (instances_.size() < threads) {
    instances_.push_back(std::make_unique<Instance>(toolbox, Instance::Options{.stop = stop}));
  }
}

void Workers::for_each(std::size_t count, const std::function<void(std::size_t, Instance&)>& work) {
  std::atomic<std::size_t> next = 0;
  parallel_for(instances_.size(), instances_.size(), [&](std::size_t thread) {
    try {
      for (auto job = next++; job < count; job = next++) {
        if (stop_.stop_requested()) throw interrupted();
        work(job, *instances_[thread]);
      }
    } catch (...) {
      next = count;
      throw;
    }
  });
}

}  // namespace orrery::forge
