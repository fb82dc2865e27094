#include "models/local/tokenizer.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/embedded.hpp"

namespace orrery {
namespace {

constexpr const char* template_key = "tokenizer.chat_template";

// GGUF has no list of stop tokens, but llama.cpp stops at each of these.
constexpr std::array end_token_keys{"eos", "eot", "eom", "fim_pad", "fim_rep", "fim_sep"};

const Json& known_tokenizers() {
  static const Json table = parse_json(embedded_files().at("data/tokenizers.json")).value();
  return table;
}

// The steps of a stage such as the normalizer, which is null, one step or a sequence of `plural`.
JsonArray steps_of(const Json& stage, std::string_view plural) {
  if (stage.is_null()) return {};
  JsonArray steps =
      text_at(stage, "/type") == "Sequence" ? array_at(stage, plural) : JsonArray(1, stage);
  for (Json& step : steps) {
    if (text_at(step, "/type") != "ByteLevel") continue;
    step.get_object().erase("trim_offsets");  // It has no bearing on the tokens.
    step.get_object().emplace("use_regex", true);
  }
  return steps;
}

std::string pre_tokenizer_name(const Checkpoint& checkpoint, const Json& tokenizer) {
  if (tokenizer.is_null()) throw checkpoint.unsupported("it has no tokenizer.json");
  if (text_at(tokenizer, "/model/type") != "BPE" || flag_at(tokenizer, "/model/byte_fallback") ||
      !text_at(tokenizer, "/model/continuing_subword_prefix").empty() ||
      !text_at(tokenizer, "/model/end_of_word_suffix").empty()) {
    throw checkpoint.unsupported(
        "its tokenizer is not byte-level BPE (SentencePiece ones are not)");
  }
  const Json kind = JsonObject{
      {"normalizers", steps_of(json_at(tokenizer, "/normalizer"), "/normalizers")},
      {"ignore_merges", flag_at(tokenizer, "/model/ignore_merges")},
      {"pretokenizers", steps_of(json_at(tokenizer, "/pre_tokenizer"), "/pretokenizers")}};
  for (const auto& [name, known] : object_at(known_tokenizers(), "/kinds")) {
    if (known == kind) return name;
  }
  throw checkpoint.unsupported("its tokenizer.json normalizes or splits text in an unknown way");
}

struct Vocabulary {
  JsonArray tokens;
  JsonArray types;
};

// One token for each row of the embedding, which often has rows to spare.
Vocabulary read_vocabulary(const Checkpoint& checkpoint, const Json& tokenizer,
                           const Json& settings) {
  const auto size = checkpoint.size("vocab_size");
  Vocabulary vocabulary{JsonArray(size, nullptr), JsonArray(size, unused_token)};
  const auto set = [&](std::int64_t id, std::string_view text, int type) {
    if (id < 0 || id >= size || text.empty()) {
      throw checkpoint.unsupported(fmt::format("token {} is empty or beyond vocab_size", id));
    }
    vocabulary.tokens[id] = text;
    vocabulary.types[id] = type;
  };
  const auto add = [&](std::int64_t id, const Json& token) {
    const auto text = text_at(token, "/content");
    if (flag_at(token, "/lstrip") || flag_at(token, "/rstrip") || flag_at(token, "/single_word")) {
      throw checkpoint.unsupported(fmt::format("its token {} depends on the text around it", text));
    }
    set(id, text, flag_at(token, "/special") ? control_token : added_token);
  };
  for (const auto& [text, id] : object_at(tokenizer, "/model/vocab")) {
    set(integer_at(id, ""), text, normal_token);
  }
  for (const Json& token : array_at(tokenizer, "/added_tokens")) {
    add(integer_at(token, "/id"), token);
  }
  for (const auto& [id, token] : object_at(settings, "/added_tokens_decoder")) {
    add(integer_at(parse_json(id).value_or(-1), ""), token);
  }
  for (std::int64_t id = 0; id < size; ++id) {
    if (vocabulary.tokens[id].is_null()) vocabulary.tokens[id] = fmt::format("[PAD{}]", id);
  }
  return vocabulary;
}

// A merge is saved as "a b" or as ["a", "b"].
JsonArray read_merges(const Json& tokenizer) {
  JsonArray merges = array_at(tokenizer, "/model/merges");
  for (Json& merge : merges) {
    if (!merge.is_string())
      merge = fmt::format("{} {}", text_at(merge, "/0"), text_at(merge, "/1"));
  }
  return merges;
}

// tokenizer_config.json gives a token as its text or as an object.
std::optional<std::int64_t> id_of(const Json& token, const JsonArray& tokens) {
  const auto found =
      std::ranges::find(tokens, token.is_object() ? json_at(token, "/content") : token);
  if (found == tokens.end()) return std::nullopt;
  return found - tokens.begin();
}

// The tokenizer's own comes first, since templates write it as eos_token.
std::vector<std::int64_t> end_tokens(const Checkpoint& checkpoint, const Json& settings,
                                     const JsonArray& tokens) {
  std::vector<std::int64_t> ids;
  if (const auto id = id_of(json_at(settings, "/eos_token"), tokens)) ids.push_back(*id);
  for (const Json& config : {checkpoint.read_json("generation_config.json"), checkpoint.config()}) {
    const Json& given = json_at(config, "/eos_token_id");
    for (const Json& each : given.is_array() ? given.get_array() : JsonArray(1, given)) {
      const auto id = each.is_int64() ? each.get_int64() : -1;
      if (id >= 0 && id < std::ssize(tokens) && !std::ranges::contains(ids, id)) ids.push_back(id);
    }
  }
  if (ids.empty() || ids.size() > end_token_keys.size()) {
    throw checkpoint.unsupported(fmt::format("it has {} end-of-turn tokens, and needs 1 to {}",
                                             ids.size(), end_token_keys.size()));
  }
  return ids;
}

void add_chat_templates(const Checkpoint& checkpoint, const Json& settings, JsonObject& metadata) {
  const Json& given = json_at(settings, "/chat_template");
  if (const Path file = checkpoint.folder() / "chat_template.jinja"; exists(file)) {
    metadata[template_key] = read_text(file);
  } else if (given.is_string()) {
    metadata[template_key] = given;
  } else {
    for (const Json& named : array_at(given, "")) {
      const auto name = text_at(named, "/name");
      metadata[name == "default" ? template_key : fmt::format("{}.{}", template_key, name)] =
          text_at(named, "/template");
    }
  }
  if (!metadata.contains(template_key)) {
    throw bad_input(
        "{} has no chat template; use its instruction-tuned version, or put a "
        "chat_template.jinja in its folder",
        checkpoint.name());
  }
}

}  // namespace

JsonObject tokenizer_metadata(const Checkpoint& checkpoint) {
  const Json tokenizer = checkpoint.read_json("tokenizer.json");
  const Json settings = checkpoint.read_json("tokenizer_config.json");
  // As in transformers, a chat begins with the first token only if its template writes it.
  JsonObject metadata{{"tokenizer.ggml.model", "gpt2"},
                      {"tokenizer.ggml.pre", pre_tokenizer_name(checkpoint, tokenizer)},
                      {"tokenizer.ggml.add_bos_token", false}};
  add_chat_templates(checkpoint, settings, metadata);
  auto [tokens, types] = read_vocabulary(checkpoint, tokenizer, settings);
  const auto ends = end_tokens(checkpoint, settings, tokens);
  for (std::size_t i = 0; i < ends.size(); ++i) {
    metadata[fmt::format("tokenizer.ggml.{}_token_id", end_token_keys.at(i))] = ends[i];
  }
  const auto start = id_of(json_at(settings, "/bos_token"), tokens);
  metadata["tokenizer.ggml.bos_token_id"] = start.value_or(ends.front());
  // llama.cpp always has a bos_token, which a template must not write if the tokenizer has none.
  if (auto& text = metadata[template_key].as_string();
      !start && text.subview().contains("bos_token")) {
    text.insert(0, "{% set bos_token = '' %}");
  }
  metadata["tokenizer.ggml.tokens"] = std::move(tokens);
  metadata["tokenizer.ggml.token_type"] = std::move(types);
  metadata["tokenizer.ggml.merges"] = read_merges(tokenizer);
  return metadata;
}

bool needs_nfc(std::string_view pre_tokenizer) {
  return std::ranges::contains(array_at(known_tokenizers(), "/need_nfc"), Json(pre_tokenizer));
}

std::string to_nfc(const std::string& text) {
  utf8proc_uint8_t* composed = nullptr;
  const auto size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                   &composed, static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(composed, std::free);
  return size < 0 ? text : std::string(composed, composed + size);
}

}  // namespace orrery
