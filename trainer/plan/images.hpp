#pragma once

#include <array>
#include <cstdint>

#include "plan/architecture.hpp"
#include "plan/files.hpp"

namespace orrery::trainer {

// A PPM file, and the grid of tokens that it becomes.
struct Image {
  Path file;
  std::int64_t offset = 0;  // of its pixels: rows of red, green and blue bytes
  std::int64_t width = 0, height = 0;
  std::int64_t rows = 0, columns = 0;

  std::int64_t tokens() const { return rows * columns; }
};

// What a model's preprocessor_config.json says.
struct Preprocessing {
  double min_pixels = 0, max_pixels = 0;
  std::int64_t token_side = 0;  // in pixels
  std::array<float, 3> mean{}, deviation{};
};

Preprocessing read_preprocessing(const Path& model, const VisionShape& vision);

// Reads only the header. The grid is the nearest to the image's own size within the limits.
Image describe_image(const Path& file, const Preprocessing& preprocessing);

}  // namespace orrery::trainer
