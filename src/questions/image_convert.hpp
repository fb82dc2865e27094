#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace orrery {

// An opaque, upright, 8-bit PNG or JPEG of at most max_image_side and `max_bytes`, made by the
// `vips` program. The decoders of all other formats thus run outside this process.
std::string convert_image(std::string_view bytes, std::size_t max_bytes, std::string_view place);

}  // namespace orrery
