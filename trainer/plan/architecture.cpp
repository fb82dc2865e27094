#include "plan/architecture.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "plan/json.hpp"

namespace orrery::trainer {
namespace {

constexpr std::int64_t widest = 1 << 20;
constexpr double full_turn = 2 * std::numbers::pi;

// A scaled frequency mixes the plain one with the plain one over `factor`. These give the share
// of the latter.
double llama3_share(const Fields& scaling, double frequency) {
  const auto turns = scaling.number("original_max_position_embeddings") * frequency / full_turn;
  const auto low = scaling.number("low_freq_factor");
  const auto high = scaling.number("high_freq_factor", {}, low);
  return turns >= high ? 0 : std::min((high - turns) / (high - low), 1.0);
}

// YaRN (Peng et al. 2023) ramps between the pairs that turn beta_fast and beta_slow times.
double yarn_share(const Fields& scaling, double pair, double size, double theta, double context) {
  const auto trained = scaling.number("original_max_position_embeddings", context, 1);
  const auto pair_turning = [&](double turns) {
    return size * std::log(trained / (turns * full_turn)) / (2 * std::log(theta));
  };
  auto low = std::max(pair_turning(scaling.number("beta_fast", 32, 1e-6)), 0.0);
  auto high = std::min(pair_turning(scaling.number("beta_slow", 1, 1e-6)), size - 1);
  if (scaling.flag("truncate", true)) {
    low = std::floor(low);
    high = std::ceil(high);
  }
  return std::clamp((pair - low) / std::max(high - low, 1e-3), 0.0, 1.0);
}

Rope read_rope(const Fields& config, const Architecture& shape) {
  enum { Plain, Linear, Llama3, Yarn };
  const auto scaling =
      config.object(config.has("rope_scaling") ? "rope_scaling" : "rope_parameters");
  const auto kind = scaling.choice(scaling.has("rope_type") ? "rope_type" : "type",
                                   {"default", "linear", "llama3", "yarn"}, "default");
  for (const auto* place : {&config, &scaling}) {
    if (place->number("partial_rotary_factor", 1) != 1 || place->has("mscale")) {
      throw place->wrong("partial_rotary_factor and mscale are not supported");
    }
  }
  const auto theta =
      scaling.number("rope_theta", config.number("rope_theta", shape.vision ? 5e5 : 1e4, 2), 2);
  const auto factor = kind == Plain ? 1 : scaling.number("factor", {}, 1);
  auto sections = scaling.integers("mrope_section");
  if (sections.size() != 3) sections = {24, 20, 20};

  Rope rope;
  if (kind == Yarn) rope.magnitude = scaling.number("attention_factor", 1 + std::log(factor) / 10);
  const auto size = static_cast<double>(shape.head_size);
  for (int pair = 0; pair < shape.head_size / 2; ++pair) {
    // In single precision, as the model was trained.
    const double plain =
        1 / std::pow(static_cast<float>(theta), static_cast<float>(2 * pair / size));
    double share = 1;
    if (kind == Llama3) share = llama3_share(scaling, plain);
    if (kind == Yarn) {
      share = yarn_share(scaling, pair, size, theta, static_cast<double>(shape.context));
    }
    rope.frequencies.push_back(static_cast<float>(std::lerp(plain, plain / factor, share)));
    rope.axes.push_back(shape.vision && pair < 3 * sections[pair % 3] ? pair % 3 : 0);
  }
  return rope;
}

VisionShape read_vision(const Fields& config, const Architecture& text) {
  const auto tower = config.object("vision_config");
  tower.choice("hidden_act", {"gelu_pytorch_tanh"}, "gelu_pytorch_tanh");
  VisionShape shape;
  shape.image_token = config.integer("image_token_id", {}, 0);
  shape.layers = tower.integer("depth", {}, 1, 1024);
  shape.width = tower.integer("hidden_size", {}, 1, widest);
  shape.inner = tower.integer("intermediate_size", {}, 1, widest);
  shape.heads = tower.integer("num_heads");
  shape.patch = tower.integer("patch_size", {}, 1, 256);
  shape.frames = tower.integer("temporal_patch_size", {}, 1, 16);
  shape.merge = tower.integer("spatial_merge_size", {}, 1, 16);
  shape.grid_side = std::lround(std::sqrt(tower.integer("num_position_embeddings")));
  shape.deepstack = tower.integers("deepstack_visual_indexes", shape.layers - 1);
  if (shape.width % (4 * shape.heads) != 0 || std::ssize(shape.deepstack) >= text.layers) {
    throw tower.wrong("its heads or DeepStack layers do not fit the model");
  }
  return shape;
}

void require_full_attention(const Fields& config) {
  bool windowed = config.flag("use_sliding_window");
  for (const auto& type : config.array("layer_types")) {
    windowed = windowed || type.dump() != R"("full_attention")";
  }
  if (windowed) throw config.wrong("sliding-window attention is not supported");
}

}  // namespace

Architecture read_architecture(const Path& folder) {
  enum { Llama, Qwen2, Qwen3, Qwen3Vl };
  const Fields whole(folder / "config.json");
  const auto family = whole.choice("model_type", {"llama", "qwen2", "qwen3", "qwen3_vl"});
  if (whole.has("quantization_config")) {
    throw whole.wrong("a quantised model cannot be trained; use its BF16 weights");
  }
  const auto config = family == Qwen3Vl ? whole.object("text_config") : whole;
  config.choice("hidden_act", {"silu"}, "silu");
  require_full_attention(config);

  Architecture shape;
  shape.layers = config.integer("num_hidden_layers", {}, 1, 1024);
  shape.width = config.integer("hidden_size", {}, 1, widest);
  shape.inner = config.integer("intermediate_size", {}, 1, widest);
  shape.heads = config.integer("num_attention_heads", {}, 1, 1024);
  shape.key_heads = config.integer("num_key_value_heads", shape.heads);
  shape.head_norms = family == Qwen3 || family == Qwen3Vl;
  shape.head_size =
      config.integer("head_dim", shape.head_norms ? 128 : shape.width / shape.heads, 2, 1024);
  if (shape.heads % shape.key_heads != 0 || shape.head_size % 2 != 0 || shape.head_size == 0) {
    throw config.wrong("the numbers and sizes of its attention heads do not fit each other");
  }
  shape.vocabulary = config.integer("vocab_size");
  shape.context = config.integer("max_position_embeddings");
  shape.norm_epsilon = config.number("rms_norm_eps", 1e-6);
  shape.tied_embeddings = whole.flag("tie_word_embeddings", config.flag("tie_word_embeddings"));
  shape.output_bias = family != Qwen2 && config.flag("attention_bias");
  shape.qkv_bias = family == Qwen2 || shape.output_bias;
  shape.mlp_bias = family == Llama && config.flag("mlp_bias");
  shape.prefix = family == Qwen3Vl ? "model.language_model." : "model.";
  if (family == Qwen3Vl) shape.vision = read_vision(whole, shape);
  shape.rope = read_rope(config, shape);
  return shape;
}

}  // namespace orrery::trainer
