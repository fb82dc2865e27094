#include "models/local/safetensors.hpp"

#include <fcntl.h>
#include <ggml.h>
#include <unistd.h>

#include <array>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/names.hpp"

// The format: eight bytes of length, a JSON header of that length, then all values, little-endian.
namespace orrery {

constexpr auto names(StoredTensor::Type) { return std::array{"F32", "F16", "BF16"}; }

namespace {

constexpr std::int64_t max_header_bytes = 100'000'000;

Error damaged(const Path& path, std::string_view why) {
  return bad_input("{} is damaged ({}); download or save it again", path.string(), why);
}

template <class Value>
void read_at(const Descriptor& file, const Path& path, std::int64_t offset, std::span<Value> out) {
  const auto count = pread(file.get(), out.data(), out.size_bytes(), offset);
  if (count < 0) throw bad_input("cannot read {}: {}", path.string(), system_error_text());
  if (std::cmp_less(count, out.size_bytes())) throw damaged(path, "it ends too soon");
}

std::int64_t value_bytes(StoredTensor::Type type) {
  return type == StoredTensor::Type::F32 ? 4 : 2;
}

// Fills in what a header's `entry` says, which must lie within the `data_bytes` after the header.
void describe(StoredTensor& tensor, const Json& entry, std::int64_t data_bytes) {
  const auto type = from_name<StoredTensor::Type>(text_at(entry, "/dtype"));
  if (!type) {
    throw bad_input("{}: {} is stored as \"{}\"; use weights in BF16, F16 or F32, or a GGUF file",
                    tensor.path.string(), tensor.name, text_at(entry, "/dtype"));
  }
  tensor.type = *type;
  const auto begin = integer_at(entry, "/data_offsets/0");
  const auto end = integer_at(entry, "/data_offsets/1");
  if (end > data_bytes) throw damaged(tensor.path, "it ends too soon");
  std::int64_t bytes = value_bytes(*type);
  bool fits = begin >= 0 && begin <= end;
  for (const Json& size : array_at(entry, "/shape")) {
    const auto length = tensor.shape.emplace_back(integer_at(size, ""));
    fits = fits && length > 0 && !__builtin_mul_overflow(bytes, length, &bytes);
  }
  if (!fits || bytes != end - begin) {
    throw damaged(tensor.path, fmt::format("the shape of {} does not fit its size", tensor.name));
  }
  tensor.offset += begin;
}

}  // namespace

void StoredTensor::read(std::int64_t first, std::span<float> values) const {
  const auto start = offset + first * value_bytes(type);
  const auto count = std::ssize(values);
  if (type == Type::F32) {
    read_at(*file, path, start, values);
  } else if (type == Type::F16) {
    std::vector<ggml_fp16_t> halves(count);
    read_at(*file, path, start, std::span(halves));
    ggml_fp16_to_fp32_row(halves.data(), values.data(), count);
  } else {
    std::vector<ggml_bf16_t> halves(count);
    read_at(*file, path, start, std::span(halves));
    ggml_bf16_to_fp32_row(halves.data(), values.data(), count);
  }
}

std::vector<StoredTensor> read_safetensors(const Path& path) {
  const auto file = std::make_shared<const Descriptor>(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file->get() < 0) throw bad_input("cannot read {}: {}", path.string(), system_error_text());
  const std::int64_t file_bytes = lseek(file->get(), 0, SEEK_END);
  std::int64_t header_bytes = 0;
  read_at(*file, path, 0, std::span(&header_bytes, 1));
  constexpr std::int64_t header_start = sizeof header_bytes;
  if (header_bytes < 0 || header_bytes > std::min(max_header_bytes, file_bytes)) {
    throw damaged(path, "it has no whole safetensors header");
  }
  std::string text(header_bytes, '\0');
  read_at(*file, path, header_start, std::span(text));
  const auto header = parse_json(text);
  if (!header || !header->is_object()) throw damaged(path, "its header is no JSON object");

  const auto data_start = header_start + header_bytes;
  std::vector<StoredTensor> tensors;
  for (const auto& [name, entry] : header->get_object()) {
    // BERT saves the integers 0, 1, 2… beside its weights.
    if (name == "__metadata__" || name == "embeddings.position_ids") continue;
    tensors.push_back({.name = name, .path = path, .file = file, .offset = data_start});
    describe(tensors.back(), entry, file_bytes - data_start);
  }
  return tensors;
}

}  // namespace orrery
