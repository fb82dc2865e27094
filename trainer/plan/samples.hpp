#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plan/architecture.hpp"
#include "plan/images.hpp"
#include "plan/job.hpp"

namespace orrery::trainer {

// A token whose log-probability is trained.
struct Target {
  std::int32_t after = 0;  // the input that predicts it
  std::int32_t token = 0;
};

struct Sample {
  std::int64_t line = 0;
  // The tokens before the last target; none if the sample is too long. Those of image i are ~i, so
  // that equal inputs mean equal computation.
  std::vector<std::int32_t> inputs;
  std::vector<Target> targets;
  std::int64_t first_target = 0;  // its number among all samples' targets
  std::string tree, group, trajectory;
  std::optional<double> reward;

  bool too_long() const { return inputs.empty(); }
};

struct Samples {
  std::vector<Sample> all;
  std::int64_t targets = 0;
  std::vector<Image> images;
  std::optional<Preprocessing> preprocessing;  // if there are images
  std::uint32_t checksum = 0;                  // of the file
};

Samples read_samples(const Job& job, const Architecture& shape);

}  // namespace orrery::trainer
