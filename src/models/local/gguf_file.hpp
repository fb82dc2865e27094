#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/json.hpp"

// GGUF, llama.cpp's file of metadata and tensors.
namespace orrery {

enum class Precision { Q8, F16, F32, BF16 };
constexpr auto names(Precision) { return std::array{"Q8_0", "F16", "F32", "BF16"}; }

struct GgufTensor {
  std::string name;
  std::int64_t rows = 0;
  std::int64_t columns = 0;  // 0 for a vector, each of whose rows is one value
  std::function<void(std::int64_t row, std::span<float> values)> read_row;
};

// Replaces `path` whole or not at all, holding only a few rows in memory. One writer at a time.
// `metadata` holds texts, flags, numbers and arrays of texts or integers. Matrices are stored in
// `precision` and vectors in F32.
void write_gguf(const Path& path, const JsonObject& metadata,
                const std::vector<GgufTensor>& tensors, Precision precision,
                const std::stop_token& stop);

struct GgufSummary {
  JsonObject metadata;  // its texts and 32-bit counts
  bool is_quantised = false;
};

// A damaged or cut-off file is bad input.
GgufSummary summarize_gguf(const Path& path);

}  // namespace orrery
