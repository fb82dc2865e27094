#include "models/local/tensor_names.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <span>

namespace orrery {
namespace {

struct Module {
  std::string_view saved;
  std::string_view gguf;
};

constexpr std::array model_modules{
    Module{"model.embed_tokens", "token_embd"},
    Module{"model.norm", "output_norm"},
    Module{"lm_head", "output"},
};

constexpr std::array layer_modules{
    Module{".input_layernorm", "attn_norm"},    Module{".self_attn.q_proj", "attn_q"},
    Module{".self_attn.k_proj", "attn_k"},      Module{".self_attn.v_proj", "attn_v"},
    Module{".self_attn.o_proj", "attn_output"}, Module{".self_attn.q_norm", "attn_q_norm"},
    Module{".self_attn.k_norm", "attn_k_norm"}, Module{".post_attention_layernorm", "ffn_norm"},
    Module{".mlp.gate_proj", "ffn_gate"},       Module{".mlp.up_proj", "ffn_up"},
    Module{".mlp.down_proj", "ffn_down"},
};

std::optional<std::string> renamed(std::string_view name, std::span<const Module> modules,
                                   std::string_view prefix) {
  for (const auto& [saved, gguf] : modules) {
    if (!name.starts_with(saved)) continue;
    const auto suffix = name.substr(saved.size());
    if (suffix == ".weight" || suffix == ".bias")
      return fmt::format("{}{}{}", prefix, gguf, suffix);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> gguf_tensor_name(std::string_view name) {
  constexpr std::string_view layers = "model.layers.";
  if (!name.starts_with(layers)) return renamed(name, model_modules, "");
  unsigned layer = 0;
  const auto [rest, error] = std::from_chars(name.begin() + layers.size(), name.end(), layer);
  if (error != std::errc{}) return std::nullopt;
  return renamed({rest, name.end()}, layer_modules, fmt::format("blk.{}.", layer));
}

bool has_interleaved_rows(std::string_view architecture, std::string_view gguf_name) {
  return architecture == "llama" &&
         (gguf_name.contains(".attn_q.") || gguf_name.contains(".attn_k."));
}

std::int64_t interleaved_source_row(std::int64_t row, std::int64_t head_size) {
  const auto in_head = row % head_size;
  return row - in_head + in_head / 2 + (in_head % 2) * (head_size / 2);
}

}  // namespace orrery
