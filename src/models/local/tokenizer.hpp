#pragma once

#include <string>
#include <string_view>

#include "models/local/checkpoint.hpp"

namespace orrery {

// GGUF's kinds of token.
constexpr int normal_token = 1, control_token = 3, added_token = 4, unused_token = 5;

// The GGUF metadata for a checkpoint's vocabulary, end-of-turn tokens and chat template. A
// tokenizer that llama.cpp would not reproduce (see data/tokenizers.json) is bad input.
JsonObject tokenizer_metadata(const Checkpoint& checkpoint);

// llama.cpp leaves out a tokenizer's normalizer. Text for the pre-tokenizers that come with one
// must be composed first, or the ohm and angstrom signs become tokens that the model never saw.
bool needs_nfc(std::string_view pre_tokenizer);
std::string to_nfc(const std::string& text);

}  // namespace orrery
