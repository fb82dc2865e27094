#include "models/local/gguf_file.hpp"

#include <fcntl.h>
#include <ggml.h>
#include <gguf.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <mutex>

#include "base/console.hpp"
#include "base/error.hpp"

namespace orrery {
namespace {

using Gguf = std::unique_ptr<gguf_context, decltype(&gguf_free)>;

constexpr std::size_t bytes_per_write = std::size_t{4} << 20;
constexpr float largest_half = 65504;

void set_array(gguf_context* gguf, const char* key, const JsonArray& values) {
  std::vector<const char*> texts;
  std::vector<std::int32_t> numbers;
  for (const Json& value : values) {
    if (value.is_string()) {
      texts.push_back(value.get_string().c_str());
    } else {
      numbers.push_back(value.to_number<std::int32_t>());
    }
  }
  if (numbers.empty()) {
    gguf_set_arr_str(gguf, key, texts.data(), texts.size());
  } else {
    gguf_set_arr_data(gguf, key, GGUF_TYPE_INT32, numbers.data(), numbers.size());
  }
}

void set_value(gguf_context* gguf, const std::string& key, const Json& value) {
  if (value.is_array()) {
    set_array(gguf, key.c_str(), value.get_array());
  } else if (value.is_string()) {
    gguf_set_val_str(gguf, key.c_str(), value.get_string().c_str());
  } else if (value.is_bool()) {
    gguf_set_val_bool(gguf, key.c_str(), value.get_bool());
  } else if (value.is_double()) {
    gguf_set_val_f32(gguf, key.c_str(), static_cast<float>(value.get_double()));
  } else {
    gguf_set_val_u32(gguf, key.c_str(), value.to_number<std::uint32_t>());
  }
}

ggml_type stored_type(const GgufTensor& tensor, Precision precision) {
  if (tensor.columns == 0 || precision == Precision::F32) return GGML_TYPE_F32;
  if (precision == Precision::BF16) return GGML_TYPE_BF16;
  const bool whole_blocks = tensor.columns % ggml_blck_size(GGML_TYPE_Q8_0) == 0;
  return precision == Precision::Q8 && whole_blocks ? GGML_TYPE_Q8_0 : GGML_TYPE_F16;
}

void declare(gguf_context* gguf, const GgufTensor& tensor, ggml_type type) {
  const std::unique_ptr<ggml_context, decltype(&ggml_free)> shapes(
      ggml_init({.mem_size = ggml_tensor_overhead(), .no_alloc = true}), ggml_free);
  auto* shape = tensor.columns == 0
                    ? ggml_new_tensor_1d(shapes.get(), type, tensor.rows)
                    : ggml_new_tensor_2d(shapes.get(), type, tensor.columns, tensor.rows);
  gguf_add_tensor(gguf, ggml_set_name(shape, tensor.name.c_str()));
}

void write_values(const Descriptor& file, const Path& path, const GgufTensor& tensor,
                  ggml_type type, const std::stop_token& stop) {
  std::vector<float> values(std::max<std::int64_t>(tensor.columns, 1));
  const auto row_bytes = ggml_row_size(type, std::ssize(values));
  std::string bytes;
  for (std::int64_t row = 0; row < tensor.rows; ++row) {
    tensor.read_row(row, values);
    if (!std::ranges::all_of(values, [](float x) { return std::abs(x) <= largest_half; })) {
      throw bad_input("the weights are damaged: {} holds an infinite, undefined or huge value",
                      tensor.name);
    }
    bytes.resize(bytes.size() + row_bytes);
    ggml_quantize_chunk(type, values.data(), &bytes[bytes.size() - row_bytes], 0, 1,
                        std::ssize(values), nullptr);
    if (bytes.size() < bytes_per_write && row + 1 < tensor.rows) continue;
    if (stop.stop_requested()) throw interrupted();
    write_all(file.get(), bytes, path.string());
    bytes.clear();
  }
}

// Where the values of a tensor end, counted from the first tensor's start.
std::size_t data_end(const gguf_context* gguf, std::int64_t tensor) {
  if (tensor < 0) return 0;
  return gguf_get_tensor_offset(gguf, tensor) + gguf_get_tensor_size(gguf, tensor);
}

}  // namespace

void write_gguf(const Path& path, const JsonObject& metadata,
                const std::vector<GgufTensor>& tensors, Precision precision,
                const std::stop_token& stop) {
  const Gguf gguf(gguf_init_empty(), gguf_free);
  for (const auto& [key, value] : metadata) set_value(gguf.get(), key, value);
  for (const auto& tensor : tensors) declare(gguf.get(), tensor, stored_type(tensor, precision));
  std::string header(gguf_get_meta_size(gguf.get()), '\0');
  gguf_get_meta_data(gguf.get(), header.data());
  const auto data_bytes = data_end(gguf.get(), std::ssize(tensors) - 1);

  // Under one fixed name, what a killed writer left is written over.
  const Path draft = path.string() + ".part";
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (file.get() < 0) throw failed("cannot write {}: {}", path.string(), system_error_text());
  try {
    require_space(path.parent_path(), header.size() + data_bytes, "XDG_CACHE_HOME");
    write_all(file.get(), header, path.string());
    for (std::int64_t i = 0; i < std::ssize(tensors); ++i) {
      const auto end = data_end(gguf.get(), i);
      set_status_line(fmt::format("converting: {}%", 100 * end / data_bytes));
      write_values(file, path, tensors[i], gguf_get_tensor_type(gguf.get(), i), stop);
      const std::string padding(GGML_PAD(end, gguf_get_alignment(gguf.get())) - end, '\0');
      write_all(file.get(), padding, path.string());
    }
    if (fsync(file.get()) != 0 || rename(draft.c_str(), path.c_str()) != 0) {
      throw failed("cannot write {}: {}", path.string(), system_error_text());
    }
  } catch (const Error&) {
    set_status_line("");
    unlink(draft.c_str());
    throw;
  }
  set_status_line("");
}

GgufSummary summarize_gguf(const Path& path) {
  static std::once_flag silenced;
  std::call_once(silenced, ggml_log_set, [](ggml_log_level, const char*, void*) {}, nullptr);
  if (access(path.c_str(), R_OK) != 0) {
    throw bad_input("cannot read {}: {}", path.string(), system_error_text());
  }
  const Gguf gguf(gguf_init_from_file(path.c_str(), {.no_alloc = true}), gguf_free);
  if (!gguf) throw bad_input("{} is damaged or is no GGUF file; download it again", path.string());
  const auto data_bytes = data_end(gguf.get(), gguf_get_n_tensors(gguf.get()) - 1);
  if (data_bytes > 0 && gguf_get_data_offset(gguf.get()) + data_bytes > file_size(path)) {
    throw bad_input("{} is damaged (it ends too soon); download it again", path.string());
  }
  GgufSummary summary;
  for (std::int64_t i = 0; i < gguf_get_n_kv(gguf.get()); ++i) {
    const char* key = gguf_get_key(gguf.get(), i);
    const auto type = gguf_get_kv_type(gguf.get(), i);
    if (type == GGUF_TYPE_STRING) summary.metadata[key] = gguf_get_val_str(gguf.get(), i);
    if (type == GGUF_TYPE_UINT32) summary.metadata[key] = gguf_get_val_u32(gguf.get(), i);
  }
  for (std::int64_t i = 0; i < gguf_get_n_tensors(gguf.get()); ++i) {
    summary.is_quantised |= ggml_is_quantized(gguf_get_tensor_type(gguf.get(), i));
  }
  return summary;
}

}  // namespace orrery
