#include <simdutf.h>

#include <algorithm>
#include <array>

#include "base/http.hpp"

namespace orrery {
namespace {

// Four characters stand for three bytes: whole groups are encoded in place, a cut one aside.
std::size_t read_base64(std::string_view bytes, std::size_t offset, char* out,
                        std::size_t capacity) {
  bytes.remove_prefix(offset / 4 * 3);
  if (offset % 4 == 0 && capacity >= 4) {
    return simdutf::binary_to_base64(bytes.data(), std::min(bytes.size(), capacity / 4 * 3), out);
  }
  std::array<char, 4> group{};
  simdutf::binary_to_base64(bytes.data(), std::min<std::size_t>(bytes.size(), 3), group.data());
  return std::string_view(group.data(), group.size()).copy(out, capacity, offset % 4);
}

}  // namespace

void HttpBody::append(std::string text) {
  const auto size = text.size();
  pieces_.push_back({.text = std::move(text), .size = size});
}

void HttpBody::append_as_base64(std::string_view bytes) {
  pieces_.push_back({.unencoded = bytes, .size = simdutf::base64_length_from_binary(bytes.size())});
}

std::size_t HttpBody::size() const {
  std::size_t total = 0;
  for (const auto& piece : pieces_) total += piece.size;
  return total;
}

std::size_t HttpBody::read(std::size_t offset, char* out, std::size_t capacity) const {
  std::size_t filled = 0;
  for (const auto& piece : pieces_) {
    while (offset < piece.size && filled < capacity) {
      const auto count = piece.text.empty()
                             ? read_base64(piece.unencoded, offset, out + filled, capacity - filled)
                             : piece.text.copy(out + filled, capacity - filled, offset);
      offset += count;
      filled += count;
    }
    if (filled == capacity) break;
    offset -= piece.size;
  }
  return filled;
}

}  // namespace orrery
