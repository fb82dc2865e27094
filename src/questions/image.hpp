#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"

namespace orrery {

// A figure as every provider takes it: an opaque, upright PNG or JPEG that decodes whole.
struct ImageData {
  std::string bytes;
  std::string media_type;
  std::string hash;  // SHA-256 of `bytes`
  int width = 0;
  int height = 0;
};

// Equal figures share one copy, however many questions hold them.
using Image = std::shared_ptr<const ImageData>;

inline constexpr std::size_t max_image_file_bytes = std::size_t{256} << 20;
inline constexpr std::int64_t max_image_pixels = 150'000'000;
inline constexpr int max_image_side = 2000;
inline constexpr std::size_t max_images = 100;

// Takes PNG, JPEG, WebP, GIF, TIFF, HEIC and AVIF, whatever the file is called. A figure that is
// already as described above, at most max_image_side and 3.75 MB, keeps its bytes; others are
// converted and scaled down. Anything else is bad input, reported with `place`. The same bytes are
// decoded or converted once in a process. Thread-safe.
Image make_image(std::string bytes, std::string_view place);
Image load_image(const Path& path);

// The figures of one question, scaled down further if together they are over 14 MB.
// More than max_images are bad input.
std::vector<Image> fit_together(std::vector<Image> images);

// An image that has been checked, and takes no memory until it is loaded. Thread-safe.
class Figure {
 public:
  explicit Figure(const Path& path);
  // The bytes wait in a temporary file.
  Figure(std::string bytes, std::string_view place);

  // SHA-256 of the bytes as they were given.
  const std::string& hash() const { return hash_; }
  // Throws if the file has changed since it was checked.
  Image load() const;

 private:
  std::string path_;
  std::string hash_;
};

}  // namespace orrery
