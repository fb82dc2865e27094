#pragma once

#include <vector>

#include "models/local/checkpoint.hpp"
#include "models/local/gguf_file.hpp"

// A BERT encoder with an uncased WordPiece vocabulary, as llama.cpp reads it for embeddings.
namespace orrery {

inline bool is_bert(const Checkpoint& checkpoint) {
  return text_at(checkpoint.config(), "/model_type") == "bert";
}

JsonObject bert_metadata(const Checkpoint& checkpoint);
std::vector<GgufTensor> bert_tensors(const Checkpoint& checkpoint);

}  // namespace orrery
