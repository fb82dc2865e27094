#pragma once

#include <stop_token>
#include <string>
#include <string_view>

#include "models/local/checkpoint.hpp"

// A trained model is a folder with a LoRA adapter, which names the model that it adapts.
namespace orrery {

inline constexpr std::string_view gguf_adapter = "adapter.gguf";
inline constexpr std::string_view peft_weights = "adapter_model.safetensors";
inline constexpr std::string_view peft_config = "adapter_config.json";

// Writes the GGUF form of the PEFT adapter of `weights` that lies in `folder`, beside it. `base` is
// what llama-server is to load it onto: a hub id or an absolute path, as it would follow "local/".
void convert_adapter(const Path& folder, const Checkpoint& weights, const std::string& base,
                     const std::stop_token& stop);

// The `base` of the GGUF adapter in `folder`.
std::string adapter_base(const Path& folder);

}  // namespace orrery
