#include "models/local/conversion.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "models/local/bert.hpp"
#include "models/local/safetensors.hpp"
#include "models/local/tensor_names.hpp"
#include "models/local/tokenizer.hpp"

namespace orrery {
namespace {

// transformers' model_type and llama.cpp's architecture are the same word for these.
constexpr std::array<std::string_view, 3> families{"llama", "qwen2", "qwen3"};

struct Network {
  std::string family;
  std::int64_t layers = 0, width = 0, heads = 0, key_heads = 0, head_size = 0, mlp_width = 0;
  std::int64_t vocabulary = 0;
  double rope_base = 0;
  std::vector<float> rope_divisors;  // of each rotary frequency; empty if they are not scaled
};

// Llama 3 slows the rotations whose wavelength is long beside the context of its pre-training by
// `factor`, keeps the short ones, and blends in between.
std::vector<float> llama3_divisors(const Checkpoint& checkpoint, const Json& rope,
                                   const Network& network) {
  const double factor = number_at(rope, "/factor").value_or(0);
  const double low = number_at(rope, "/low_freq_factor").value_or(0);
  const double high = number_at(rope, "/high_freq_factor").value_or(0);
  const double context = number_at(rope, "/original_max_position_embeddings").value_or(0);
  if (factor <= 0 || low <= 0 || high <= low || context <= 0) {
    throw checkpoint.unsupported("the llama3 rope scaling in config.json is incomplete");
  }
  std::vector<float> divisors;
  for (std::int64_t i = 0; i < network.head_size; i += 2) {
    const double exponent = static_cast<double>(i) / static_cast<double>(network.head_size);
    const double wavelength = 2 * std::numbers::pi * std::pow(network.rope_base, exponent);
    const double kept = std::clamp((context / wavelength - low) / (high - low), 0.0, 1.0);
    divisors.push_back(static_cast<float>(1 / ((1 - kept) / factor + kept)));
  }
  return divisors;
}

// transformers 4 saves rope_theta and rope_scaling; version 5 puts both in rope_parameters.
void read_rope(const Checkpoint& checkpoint, Network& network) {
  const Json& config = checkpoint.config();
  const Json& scaling = json_at(config, "/rope_scaling");
  const Json& rope = scaling.is_null() ? json_at(config, "/rope_parameters") : scaling;
  network.rope_base =
      number_at(rope, "/rope_theta").value_or(number_at(config, "/rope_theta").value_or(10'000));
  auto type = text_at(rope, "/rope_type");
  if (type.empty()) type = text_at(rope, "/type");
  if (type == "llama3" && network.family == "llama") {
    network.rope_divisors = llama3_divisors(checkpoint, rope, network);
  } else if (!type.empty() && type != "default") {
    throw checkpoint.unsupported(fmt::format("it uses {} rope scaling", type));
  }
}

Network read_network(const Checkpoint& checkpoint) {
  const Json& config = checkpoint.config();
  Network network{.family = std::string(text_at(config, "/model_type"))};
  if (!std::ranges::contains(families, network.family)) {
    throw checkpoint.unsupported(fmt::format("its model_type is \"{}\", not one of {}",
                                             network.family, fmt::join(families, ", ")));
  }
  for (const char* key : {"quantization_config", "use_sliding_window", "rope_interleaved"}) {
    const Json& value = json_at(config, fmt::format("/{}", key));
    if (!value.is_null() && value != Json(false)) {
      throw checkpoint.unsupported(fmt::format("its config.json sets {}", key));
    }
  }
  if (const auto act = text_at(config, "/hidden_act"); !act.empty() && act != "silu") {
    throw checkpoint.unsupported(fmt::format("its activation is {}, not silu", act));
  }
  network.layers = checkpoint.size("num_hidden_layers");
  network.width = checkpoint.size("hidden_size");
  network.heads = checkpoint.size("num_attention_heads");
  network.key_heads = checkpoint.size("num_key_value_heads", network.heads);
  network.head_size = checkpoint.size("head_dim", network.width / network.heads);
  network.mlp_width = checkpoint.size("intermediate_size");
  network.vocabulary = checkpoint.size("vocab_size");
  read_rope(checkpoint, network);
  return network;
}

JsonObject model_metadata(const Checkpoint& checkpoint, const Network& network) {
  JsonObject metadata = tokenizer_metadata(checkpoint);
  metadata["general.architecture"] = network.family;
  const JsonObject sizes{{"context_length", checkpoint.size("max_position_embeddings")},
                         {"vocab_size", network.vocabulary},
                         {"block_count", network.layers},
                         {"embedding_length", network.width},
                         {"feed_forward_length", network.mlp_width},
                         {"attention.head_count", network.heads},
                         {"attention.head_count_kv", network.key_heads},
                         {"attention.key_length", network.head_size},
                         {"attention.value_length", network.head_size},
                         {"attention.layer_norm_rms_epsilon",
                          number_at(checkpoint.config(), "/rms_norm_eps").value_or(1e-6)},
                         {"rope.dimension_count", network.head_size},
                         {"rope.freq_base", network.rope_base}};
  for (const auto& [key, value] : sizes) metadata[network.family + '.' + std::string(key)] = value;

  // The sampling that its makers recommend applies where a request sets none.
  const Json sampling = checkpoint.read_json("generation_config.json");
  if (const auto x = number_at(sampling, "/temperature")) metadata["general.sampling.temp"] = *x;
  if (const auto p = number_at(sampling, "/top_p")) metadata["general.sampling.top_p"] = *p;
  if (const auto k = integer_at(sampling, "/top_k"); k > 0) {
    metadata["general.sampling.top_k"] = std::min(k, network.vocabulary);
  }
  return metadata;
}

using Tensors = std::map<std::string, StoredTensor>;  // by their names in GGUF

Tensors read_tensors(const Checkpoint& checkpoint) {
  Tensors tensors;
  for (const auto& file : checkpoint.weight_files()) {
    for (const auto& tensor : read_safetensors(checkpoint.folder() / file)) {
      if (tensor.name.ends_with(".rotary_emb.inv_freq")) continue;  // It follows from the config.
      const auto name = gguf_tensor_name(tensor.name);
      if (!name || !tensors.emplace(*name, tensor).second) {
        throw checkpoint.unsupported(fmt::format("{} is unknown or repeated", tensor.name));
      }
    }
  }
  return tensors;
}

// The tensors that the configuration calls for, in the order of their use. There may be no others.
std::vector<GgufTensor> plan_tensors(const Checkpoint& checkpoint, const Network& network) {
  Tensors unused = read_tensors(checkpoint);
  const auto mismatch = [&](const std::string& how) {
    return bad_input("the weights of {} do not match its config.json: {}", checkpoint.name(), how);
  };
  std::vector<GgufTensor> planned;
  const auto take = [&](const std::string& name, std::int64_t rows, std::int64_t columns) {
    const auto found = unused.extract(name);
    if (!found) throw mismatch(name + " is missing");
    const StoredTensor& stored = found.mapped();
    const auto shape = columns == 0 ? std::vector{rows} : std::vector{rows, columns};
    if (stored.shape != shape) {
      throw mismatch(fmt::format("{} has shape {}, not {}", stored.name, stored.shape, shape));
    }
    const auto head_size = has_interleaved_rows(network.family, name) ? network.head_size : 1;
    planned.emplace_back(name, rows, columns, [=](std::int64_t row, std::span<float> values) {
      stored.read(interleaved_source_row(row, head_size) * std::ssize(values), values);
    });
  };
  const auto module = [&](const std::string& name, std::int64_t rows, std::int64_t columns = 0) {
    take(name + ".weight", rows, columns);
    if (unused.contains(name + ".bias")) take(name + ".bias", rows, 0);
  };

  const auto width = network.width;
  module("token_embd", network.vocabulary, width);
  for (std::int64_t i = 0; i < network.layers; ++i) {
    const auto layer = fmt::format("blk.{}.", i);
    module(layer + "attn_norm", width);
    module(layer + "attn_q", network.heads * network.head_size, width);
    module(layer + "attn_k", network.key_heads * network.head_size, width);
    module(layer + "attn_v", network.key_heads * network.head_size, width);
    if (network.family == "qwen3") {
      module(layer + "attn_q_norm", network.head_size);
      module(layer + "attn_k_norm", network.head_size);
    }
    module(layer + "attn_output", width, network.heads * network.head_size);
    module(layer + "ffn_norm", width);
    module(layer + "ffn_gate", network.mlp_width, width);
    module(layer + "ffn_up", network.mlp_width, width);
    module(layer + "ffn_down", width, network.mlp_width);
  }
  module("output_norm", width);
  if (unused.contains("output.weight") || !flag_at(checkpoint.config(), "/tie_word_embeddings")) {
    module("output", network.vocabulary, width);
  }
  if (!unused.empty()) throw mismatch(unused.begin()->second.name + " has no place in it");
  if (const auto& divisors = network.rope_divisors; !divisors.empty()) {
    planned.emplace_back("rope_freqs.weight", std::ssize(divisors), 0,
                         [=](std::int64_t row, std::span<float> out) { out[0] = divisors[row]; });
  }
  return planned;
}

}  // namespace

void check_convertible(const Checkpoint& checkpoint) {
  is_bert(checkpoint) ? bert_metadata(checkpoint)
                      : model_metadata(checkpoint, read_network(checkpoint));
}

void convert_to_gguf(const Checkpoint& checkpoint, Precision precision, const Path& target,
                     const std::stop_token& stop) {
  if (is_bert(checkpoint)) {
    return write_gguf(target, bert_metadata(checkpoint), bert_tensors(checkpoint), precision, stop);
  }
  const Network network = read_network(checkpoint);
  const auto tensors = plan_tensors(checkpoint, network);
  write_gguf(target, model_metadata(checkpoint, network), tensors, precision, stop);
}

}  // namespace orrery
