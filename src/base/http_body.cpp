#include <simdutf.h>

#include <array>

#include "base/http.hpp"

namespace orrery {
namespace {

// Four characters stand for three bytes: whole groups are encoded in place, a cut one aside.
std::size_t read_base64(std::string_view bytes, std::size_t offset, char* out,
                        std::size_t capacity) {
  const auto encode = [&](std::size_t groups, char* into) {
    const auto some = bytes.substr(offset / 4 * 3, groups * 3);
    return simdutf::binary_to_base64(some.data(), some.size(), into);
  };
  if (offset % 4 == 0 && capacity >= 4) return encode(capacity / 4, out);
  std::array<char, 4> group{};
  encode(1, group.data());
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
