#include "plan/tensor_header.hpp"

#include <algorithm>

namespace orrery::trainer {

TensorHeader read_tensor_header(const File& file) {
  const auto damaged = file.path().string() + " is damaged";
  const auto file_bytes = file.size();
  std::int64_t header_bytes = 0;
  constexpr std::int64_t header_start = sizeof header_bytes;
  file.read(0, &header_bytes, header_start);
  if (header_bytes < 0 || header_bytes > std::min<std::int64_t>(file_bytes, 100'000'000)) {
    throw refuse("{}: it has no whole safetensors header", damaged);
  }
  const Fields tensors(Json::parse(file.read(header_start, header_bytes), damaged), damaged);
  TensorHeader header{.metadata = tensors["__metadata__"]};
  for (const auto& [name, description] : tensors.members()) {
    if (name == "__metadata__") continue;
    const Fields fields(description, fmt::format("{}, tensor {}", file.path().string(), name));
    TensorHeader::Place place{.shape = fields.integers("shape"),
                              .type = fields.choice("dtype", {"F32", "F16", "BF16"})};
    const auto ends = fields.integers("data_offsets", std::int64_t{1} << 50);
    std::int64_t bytes = place.type == 0 ? 4 : 2;
    bool fits = ends.size() == 2;
    for (const auto size : place.shape) fits = fits && !__builtin_mul_overflow(bytes, size, &bytes);
    if (!fits || bytes != ends[1] - ends[0]) throw fields.wrong("its shape does not fit its size");
    place.offset = header_start + header_bytes + ends[0];
    if (place.offset + bytes > file_bytes) throw refuse("{}: it ends too soon", damaged);
    header.places[name] = std::move(place);
  }
  return header;
}

}  // namespace orrery::trainer
