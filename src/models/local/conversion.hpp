#pragma once

#include <stop_token>

#include "models/local/checkpoint.hpp"
#include "models/local/gguf_file.hpp"

// Safetensors of the Llama, Qwen2 and Qwen3 families to GGUF. Whatever llama.cpp would compute
// differently from transformers is refused as bad input.
namespace orrery {

// Raise it when the same checkpoint would convert to another file.
constexpr int conversion_version = 1;

// Checks all but the weights, which need not be there yet.
void check_convertible(const Checkpoint& checkpoint);

void convert_to_gguf(const Checkpoint& checkpoint, Precision precision, const Path& target,
                     const std::stop_token& stop);

}  // namespace orrery
