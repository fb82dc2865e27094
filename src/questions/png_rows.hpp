#pragma once

#include <cstddef>
#include <string_view>

namespace orrery {

struct PngRows {
  int count = 0;
  std::size_t bytes = 0;         // of one row
  std::size_t alpha_stride = 0;  // bytes a pixel, if the last of them is alpha; else 0
};

// Whether a PNG that is not interlaced is whole and opaque, and has no EXIF after its pixels. It
// unpacks every row but undoes no filter, which makes it several times faster than libpng.
bool is_plain_png(std::string_view file, PngRows rows);

}  // namespace orrery
