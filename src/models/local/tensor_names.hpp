#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Where llama.cpp expects the tensors of a Llama, Qwen2 or Qwen3 model that transformers saved.
namespace orrery {

// "model.layers.3.self_attn.q_proj.weight" is "blk.3.attn_q.weight". Nothing for an unknown name.
std::optional<std::string> gguf_tensor_name(std::string_view name);

// Rotary embedding turns pairs of a head's rows. transformers pairs row i with i + head_size / 2;
// llama.cpp's Llama, but not its Qwen, pairs neighbours. So those rows must be reordered.
bool has_interleaved_rows(std::string_view architecture, std::string_view gguf_name);

// The row of transformers' tensor that becomes `row` of such a tensor.
std::int64_t interleaved_source_row(std::int64_t row, std::int64_t head_size);

}  // namespace orrery
