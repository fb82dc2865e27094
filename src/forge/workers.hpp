#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <stop_token>
#include <vector>

#include "tools/instance.hpp"

namespace orrery::forge {

// An instance of the tools for each thread, whose sandboxed workers serve one job after another.
class Workers {
 public:
  Workers(const Toolbox& toolbox, std::size_t threads, const std::stop_token& stop);

  // Calls work(0, …) to work(count - 1, …). Throws on a stop.
  void for_each(std::size_t count, const std::function<void(std::size_t, Instance&)>& work);

 private:
  std::vector<std::unique_ptr<Instance>> instances_;
  std::stop_token stop_;
};

}  // namespace orrery::forge
