#include "plan/memory.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace orrery::trainer {
namespace {

// The number after `label` in one of the kernel's files; infinite if there is none.
double kernel_figure(const Path& path, std::string_view label = "") {
  if (is_regular_file(path)) {
    File file(path, "r");
    for (std::string line; file.read_line(line);) {
      if (!line.starts_with(label)) continue;
      if (const auto figure = std::strtod(line.c_str() + label.size(), nullptr); figure > 0) {
        return figure;
      }
    }
  }
  return std::numeric_limits<double>::infinity();
}

}  // namespace

MemoryNeed memory_need(const Job& job, const Architecture& shape, const Samples& samples,
                       const Method& method, std::int64_t rows) {
  const auto real = [](std::int64_t count) { return static_cast<double>(count); };
  const double value = method.bf16 ? 2 : 4;
  const auto layers = real(shape.layers), width = real(shape.width), inner = real(shape.inner);
  const auto queries = real(shape.heads * shape.head_size);
  const auto qkv = queries + 2 * real(shape.key_heads * shape.head_size);
  const auto embedding = real(shape.vocabulary) * width;

  const auto weights =
      layers * width * (qkv + queries + 3 * inner) + embedding * (shape.tied_embeddings ? 1 : 2);
  const auto adapter =
      layers * real(job.adapter.rank) * (7 * width + queries + 3 * qkv + 5 * inner);
  // A trained value has a master, a gradient and two moments. Loading or updating the largest
  // tensor takes a copy of it.
  const auto trained = (job.full_tuning ? weights : adapter) * 16 + embedding * 4;

  const auto kept = value * (2 * width + (shape.head_norms ? 2 : 1) * qkv + queries + 2 * inner);
  const auto per_row = 3 * kept + layers * (method.gradient_checkpointing ? value * width : kept);
  const auto logits = real(method.logit_rows * shape.vocabulary) * (8 + value);
  MemoryNeed need{.device = weights * value + trained + per_row * real(rows) + logits};

  if (samples.images.empty()) return need;
  const auto& tower = *shape.vision;
  const auto levels = real(std::ssize(tower.deepstack) + 1);
  const auto merged = real(tower.width * tower.merge * tower.merge);
  need.device +=
      value * (real(tower.layers * tower.width) * real(4 * tower.width + 2 * tower.inner) +
               levels * (merged * (merged + width) + width * real(rows)));
  for (const auto& image : samples.images)
    need.host += real(image.tokens()) * levels * width * value;
  return need;
}

double free_host_memory() {
  return std::min({1024 * kernel_figure("/proc/meminfo", "MemAvailable:"),
                   kernel_figure("/sys/fs/cgroup/memory.max"),
                   kernel_figure("/sys/fs/cgroup/memory/memory.limit_in_bytes")});
}

}  // namespace orrery::trainer
