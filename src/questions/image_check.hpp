#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace orrery {

struct CheckedImage {
  std::string_view media_type;
  int width = 0;
  int height = 0;
  bool needs_conversion = false;  // transparent, turned, or coded in a way that providers refuse
};

// Decodes a PNG or JPEG in this process, in little memory. Nothing for any other format. One that
// is damaged, animated or over max_image_pixels is bad input.
std::optional<CheckedImage> check_image(std::string_view bytes, std::string_view place);

// Refuses what a header declares, before any pixel is decoded.
void check_extent(std::int64_t width, std::int64_t height, std::int64_t frames,
                  std::string_view place);

}  // namespace orrery
