#include "plan/images.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "plan/json.hpp"

namespace orrery::trainer {
namespace {

std::array<float, 3> channel_values(const Fields& config, const char* key) {
  const auto& items = config.array(key);
  std::array<float, 3> values{};
  for (std::size_t channel = 0; channel < values.size(); ++channel) {
    const auto* value = items.size() == values.size() ? items[channel].as<double>() : nullptr;
    if (!value) throw config.wrong(fmt::format("\"{}\" must be three numbers", key));
    values[channel] = static_cast<float>(*value);
  }
  return values;
}

// Takes the next number off a PPM header; 0 if there is none.
int take_header_number(std::string_view& rest) {
  const auto skip_to = [&](std::size_t at) { rest.remove_prefix(std::min(at, rest.size())); };
  while (skip_to(rest.find_first_not_of(" \t\r\n")), rest.starts_with('#'))
    skip_to(rest.find('\n'));
  int number = 0;
  skip_to(std::from_chars(rest.begin(), rest.end(), number).ptr - rest.begin());
  return number;
}

void choose_grid(Image& image, const Preprocessing& limits) {
  const auto side = static_cast<double>(limits.token_side);
  const auto height = static_cast<double>(image.height), width = static_cast<double>(image.width);
  auto rows = std::nearbyint(height / side), columns = std::nearbyint(width / side);
  if (const auto pixels = rows * columns * side * side; pixels > limits.max_pixels) {
    const auto shrink = std::sqrt(height * width / limits.max_pixels);
    rows = std::max(1.0, std::floor(height / shrink / side));
    columns = std::max(1.0, std::floor(width / shrink / side));
  } else if (pixels < limits.min_pixels) {
    const auto grow = std::sqrt(limits.min_pixels / (height * width));
    rows = std::ceil(height * grow / side);
    columns = std::ceil(width * grow / side);
  }
  image.rows = std::lround(rows);
  image.columns = std::lround(columns);
}

}  // namespace

Preprocessing read_preprocessing(const Path& model, const VisionShape& vision) {
  // transformers 5 saves it as a part of the processor's.
  const auto own = model / "preprocessor_config.json", nested = model / "processor_config.json";
  const auto config =
      exists(nested) && !exists(own) ? Fields(nested).object("image_processor") : Fields(own);
  const auto limit = [&](const char* key, const char* size_key) {
    return config.has(key) ? config.number(key, {}, 1, 1e9)
                           : config.object("size").number(size_key, {}, 1, 1e9);
  };
  return {.min_pixels = limit("min_pixels", "shortest_edge"),
          .max_pixels = limit("max_pixels", "longest_edge"),
          .token_side = vision.patch * vision.merge,
          .mean = channel_values(config, "image_mean"),
          .deviation = channel_values(config, "image_std")};
}

Image describe_image(const Path& file, const Preprocessing& preprocessing) {
  const File source(file, "r");
  const auto header = source.read(0, std::min<std::int64_t>(source.size(), 4096));
  auto rest = std::string_view(header).substr(header.starts_with("P6") ? 2 : header.size());
  Image image{.file = file};
  image.width = take_header_number(rest);
  image.height = take_header_number(rest);
  const auto brightest = take_header_number(rest);
  image.offset = std::ssize(header) - std::ssize(rest) + 1;
  if (image.width < 1 || image.height < 1 || brightest != 255 ||
      (source.size() - image.offset) / 3 < image.width * image.height) {
    throw refuse("{} is not a whole binary PPM image of 8 bits", file.string());
  }
  choose_grid(image, preprocessing);
  return image;
}

}  // namespace orrery::trainer
