#include "questions/png_rows.hpp"

#include <zlib-ng.h>

#include <array>
#include <boost/endian/conversion.hpp>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace orrery {
namespace {

using Bytes = std::span<const std::uint8_t>;

// A row is its filter's number, then each byte less a prediction from the pixels to the left and
// above. So long as alpha is 255 throughout, those are 255 too, or 0 beyond the edge.
bool is_opaque_row(Bytes row, bool is_top, std::size_t stride) {
  const auto stored_alpha = [&](int left, int above) {
    // None, Sub, Up, Average, and Paeth, which here comes to the larger of the two.
    const std::array predictions{0, left, above, (left + above) / 2, left | above};
    return 255 - predictions.at(row[0]);
  };
  if (row[0] > 4) return false;
  if (stride == 0) return true;
  const int above = is_top ? 0 : 255;
  const int inner = stored_alpha(255, above);
  int difference = row[stride] ^ stored_alpha(0, above);
  for (auto at = 2 * stride; at < row.size(); at += stride) difference |= row[at] ^ inner;
  return difference == 0;
}

}  // namespace

bool is_plain_png(std::string_view file, PngRows rows) {
  std::vector<std::uint8_t> row(1 + rows.bytes);
  zng_stream stream{.next_out = row.data(), .avail_out = static_cast<std::uint32_t>(row.size())};
  int status = zng_inflateInit(&stream);
  const std::unique_ptr<zng_stream, decltype(&zng_inflateEnd)> release(&stream, zng_inflateEnd);
  int rows_seen = 0;
  bool has_begun = false;

  // After the signature, each chunk is a size, a name, data, and the CRC of the last two.
  for (std::size_t at = 8; at + 12 <= file.size();) {
    const auto* chunk = reinterpret_cast<const std::uint8_t*>(file.data()) + at;
    const std::uint32_t size = boost::endian::load_big_u32(chunk);
    const auto name = file.substr(at + 4, 4);
    at += std::size_t{12} + size;
    if (at > file.size() ||
        zng_crc32(0, chunk + 4, size + 4) != boost::endian::load_big_u32(chunk + 8 + size)) {
      return false;
    }
    if (name != "IDAT") {
      if (has_begun && (status != Z_STREAM_END || name == "eXIf")) return false;
      if (name == "IEND") return rows_seen == rows.count;
      continue;
    }
    has_begun = true;
    stream.next_in = chunk + 8;
    stream.avail_in = size;
    while (status == Z_OK && stream.avail_in > 0) {
      status = zng_inflate(&stream, Z_NO_FLUSH);
      if (stream.avail_out > 0) continue;
      if (rows_seen == rows.count || !is_opaque_row(row, rows_seen == 0, rows.alpha_stride)) {
        return false;
      }
      ++rows_seen;
      stream.next_out = row.data();
      stream.avail_out = row.size();
    }
  }
  return false;
}

}  // namespace orrery
