#include "models/local/adapter.hpp"

#include "base/text.hpp"
#include "models/local/gguf_file.hpp"
#include "models/local/safetensors.hpp"
#include "models/local/tensor_names.hpp"

namespace orrery {
namespace {

constexpr std::string_view base_key = "general.base_model.0.name";

// A layer's weight changes by B A, so B has its rows, in the order that llama.cpp keeps them.
GgufTensor convert(const StoredTensor& stored, const Checkpoint& weights,
                   std::string_view architecture) {
  const bool is_b = stored.name.ends_with(".lora_B.weight");
  std::string name = stored.name;
  for (const auto* extra : {"base_model.model.", "language_model.", "lora_A.", "lora_B."}) {
    name = replace_all(name, extra, "");
  }
  const auto adapted = gguf_tensor_name(name);
  if (!adapted || stored.shape.size() != 2) {
    throw bad_input("{} holds {}, which is no part of a LoRA adapter", stored.path.string(),
                    stored.name);
  }
  const auto head_size = is_b && has_interleaved_rows(architecture, *adapted)
                             ? weights.size("head_dim", weights.size("hidden_size") /
                                                            weights.size("num_attention_heads"))
                             : 1;
  return {*adapted + (is_b ? ".lora_b" : ".lora_a"), stored.shape[0], stored.shape[1],
          [=](std::int64_t row, std::span<float> values) {
            stored.read(interleaved_source_row(row, head_size) * std::ssize(values), values);
          }};
}

}  // namespace

void convert_adapter(const Path& folder, const Checkpoint& weights, const std::string& base,
                     const std::stop_token& stop) {
  const auto architecture = replace_all(text_at(weights.config(), "/model_type"), "_", "");
  const Json config = parse_json(read_text(folder / peft_config)).value();
  std::vector<GgufTensor> tensors;
  for (const auto& stored : read_safetensors(folder / peft_weights)) {
    tensors.push_back(convert(stored, weights, architecture));
  }
  const JsonObject metadata{{"general.architecture", architecture},
                            {"general.type", "adapter"},
                            {base_key, base},
                            {"adapter.type", "lora"},
                            {"adapter.lora.alpha", number_at(config, "/lora_alpha").value()}};
  write_gguf(folder / gguf_adapter, metadata, tensors, Precision::F32, stop);
}

std::string adapter_base(const Path& folder) {
  const Path file = folder / gguf_adapter;
  auto base = as_text(summarize_gguf(file).metadata[base_key]);
  if (base.empty()) {
    throw bad_input(
        "{} does not say which model it adapts; name that model, and give the adapter "
        "with --lora in its server_arguments",
        file.string());
  }
  return base;
}

}  // namespace orrery
