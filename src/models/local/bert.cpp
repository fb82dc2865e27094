#include "models/local/bert.hpp"

#include <map>

#include "models/local/safetensors.hpp"
#include "models/local/tokenizer.hpp"

namespace orrery {
namespace {

// WordPiece marks the pieces that go on with a word; llama.cpp marks those that begin one.
JsonObject vocabulary_metadata(const Checkpoint& checkpoint) {
  const Json tokenizer = checkpoint.read_json("tokenizer.json");
  const auto& vocabulary = object_at(tokenizer, "/model/vocab");
  if (text_at(tokenizer, "/model/type") != "WordPiece" ||
      !flag_at(tokenizer, "/normalizer/lowercase") ||
      std::ssize(vocabulary) != checkpoint.size("vocab_size")) {
    throw checkpoint.unsupported("its tokenizer is not uncased WordPiece of its vocab_size");
  }
  JsonArray tokens(vocabulary.size(), Json("")), types(vocabulary.size(), Json(normal_token));
  const auto index = [&](const Json& id) {
    const auto number = integer_at(id, "");
    if (number >= 0 && number < std::ssize(tokens)) return number;
    throw checkpoint.unsupported("a token's id lies outside its vocabulary");
  };
  for (const auto& [key, id] : vocabulary) {
    const std::string piece = key;
    tokens[index(id)] = piece.starts_with("##") ? piece.substr(2) : "▁" + piece;
  }
  for (const Json& added : array_at(tokenizer, "/added_tokens")) {
    tokens[index(json_at(added, "/id"))] = text_at(added, "/content");
    types[index(json_at(added, "/id"))] = control_token;
  }
  JsonObject metadata{{"tokenizer.ggml.model", "bert"},
                      {"tokenizer.ggml.token_type_count", checkpoint.size("type_vocab_size")}};
  // "seperator" is how the format spells it.
  for (const auto& [role, token] : std::map<std::string, std::string>{{"bos", "[CLS]"},
                                                                      {"seperator", "[SEP]"},
                                                                      {"unknown", "[UNK]"},
                                                                      {"padding", "[PAD]"},
                                                                      {"mask", "[MASK]"}}) {
    if (!vocabulary.contains(token)) throw checkpoint.unsupported("its vocabulary lacks " + token);
    metadata["tokenizer.ggml." + role + "_token_id"] = index(vocabulary.at(token));
  }
  metadata["tokenizer.ggml.tokens"] = std::move(tokens);
  metadata["tokenizer.ggml.token_type"] = std::move(types);
  return metadata;
}

}  // namespace

JsonObject bert_metadata(const Checkpoint& checkpoint) {
  const Json& config = checkpoint.config();
  const auto positions = text_at(config, "/position_embedding_type");
  if (text_at(config, "/hidden_act") != "gelu" || (!positions.empty() && positions != "absolute")) {
    throw checkpoint.unsupported("it is a BERT without gelu or without absolute positions");
  }
  JsonObject metadata = vocabulary_metadata(checkpoint);
  metadata.insert(
      {{"general.architecture", "bert"},
       {"bert.context_length", checkpoint.size("max_position_embeddings")},
       {"bert.block_count", checkpoint.size("num_hidden_layers")},
       {"bert.embedding_length", checkpoint.size("hidden_size")},
       {"bert.feed_forward_length", checkpoint.size("intermediate_size")},
       {"bert.attention.head_count", checkpoint.size("num_attention_heads")},
       {"bert.attention.layer_norm_epsilon", number_at(config, "/layer_norm_eps").value_or(1e-12)},
       {"bert.attention.causal", false}});
  return metadata;
}

std::vector<GgufTensor> bert_tensors(const Checkpoint& checkpoint) {
  std::map<std::string, StoredTensor> stored;
  for (const auto& file : checkpoint.weight_files()) {
    for (const auto& tensor : read_safetensors(checkpoint.folder() / file))
      stored[tensor.name] = tensor;
  }
  std::vector<GgufTensor> planned;
  const auto take = [&](const std::string& saved, const std::string& name) {
    const auto found = stored.find(saved);
    if (found == stored.end() || found->second.shape.empty()) {
      throw checkpoint.unsupported(fmt::format("its weights lack {}", saved));
    }
    const StoredTensor& tensor = found->second;
    planned.emplace_back(name, tensor.shape[0], tensor.shape.size() > 1 ? tensor.shape[1] : 0,
                         [tensor](std::int64_t row, std::span<float> values) {
                           tensor.read(row * std::ssize(values), values);
                         });
  };
  const auto module = [&](const std::string& saved, const std::string& name) {
    for (const auto* part : {".weight", ".bias"}) take(saved + part, name + part);
  };
  take("embeddings.word_embeddings.weight", "token_embd.weight");
  take("embeddings.position_embeddings.weight", "position_embd.weight");
  take("embeddings.token_type_embeddings.weight", "token_types.weight");
  module("embeddings.LayerNorm", "token_embd_norm");
  for (std::int64_t i = 0; i < checkpoint.size("num_hidden_layers"); ++i) {
    const auto saved = fmt::format("encoder.layer.{}.", i), layer = fmt::format("blk.{}.", i);
    module(saved + "attention.self.query", layer + "attn_q");
    module(saved + "attention.self.key", layer + "attn_k");
    module(saved + "attention.self.value", layer + "attn_v");
    module(saved + "attention.output.dense", layer + "attn_output");
    module(saved + "attention.output.LayerNorm", layer + "attn_output_norm");
    module(saved + "intermediate.dense", layer + "ffn_up");
    module(saved + "output.dense", layer + "ffn_down");
    module(saved + "output.LayerNorm", layer + "layer_output_norm");
  }
  return planned;
}

}  // namespace orrery
