#include "training/trainee.hpp"

#include "base/hash.hpp"
#include "models/local/adapter.hpp"
#include "models/local/local_model.hpp"
#include "models/local/model_files.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_adapter_bytes = std::size_t{8} << 30;
// As good as no limit, and spares llama-server sorting the vocabulary for each token.
constexpr int tokens_sampled_from = 100;

Checkpoint find_weights(const ModelSpec& spec, const Path& start, std::string name,
                        const std::stop_token& stop) {
  if (!spec.is_local() && spec.api != "chat") {
    throw bad_input("{} cannot be trained: name a local model, or one on your own vLLM", spec.name);
  }
  if (name.empty() && !start.empty()) {
    name = text_at(parse_json(read_text(start / peft_config)).value_or(nullptr),
                   "/base_model_name_or_path");
  }
  return find_checkpoint(name.empty() ? spec.model : name, stop);
}

// A policy gradient assumes that actions come from the policy itself, at a temperature of 1.
ModelSpec for_sampling(ModelSpec spec) {
  spec.temperature = 1;
  spec.stream = false;
  spec.sends_seed = true;
  merge({{"temperature", 1}, {"top_k", tokens_sampled_from}, {"top_p", 1}, {"min_p", 0}},
        spec.extra_body);
  merge(spec.is_local()
            ? JsonObject{{"logprobs", true}, {"top_logprobs", 1}, {"post_sampling_probs", true}}
            : JsonObject{{"return_token_ids", true}},
        spec.extra_body);
  return spec;
}

std::expected<Json, Failure> unload(const ModelSpec& spec, const std::string& name) {
  constexpr int patience_seconds = 30;
  ModelSpec brief = spec;
  brief.timeout_seconds = patience_seconds;
  return ask_server(brief, {"/v1/unload_lora_adapter", {{"lora_name", name}}}, {});
}

Error refusal(const ModelSpec& spec, const std::string& path, const Failure& failure) {
  const bool may_pass =
      failure.kind == Failure::Kind::Transient || failure.kind == Failure::Kind::RateLimited;
  return {may_pass ? Error::Kind::Stopped : Error::Kind::BadInput,
          fmt::format("{}, at {}: {}", spec.name, path, failure.message)};
}

}  // namespace

Trainee::Trainee(ModelSpec spec, const std::string& weights, std::stop_token stop)
    : spec_(std::move(spec)),
      start_(spec_.is_local() ? adapter_folder(spec_.model) : Path()),
      weights_(find_weights(spec_, start_, weights, stop)),
      stop_(std::move(stop)) {
  if (spec_.is_local()) {
    spec_.model = start_.empty() ? absolute_model(spec_.model) : adapter_base(start_);
  } else if (json_at(weights_.config(), "/vision_config").is_null()) {
    spec_.vision = false;
  }
}

ModelPointer Trainee::open(ModelSpec spec) const {
  return spec.is_local() ? open_local_model(std::move(spec), stop_)
                         : open_api_model(std::move(spec));
}

Served Trainee::serve(const Path& adapter) const {
  ModelSpec spec = spec_;
  std::shared_ptr<void> lease;
  if (!adapter.empty() && spec.is_local()) {
    spec.model = adapter;
  } else if (!adapter.empty()) {
    // The name is part of the model's identity, so it is a hash of the weights.
    spec.model =
        fmt::format("orrery-{:.16}",
                    sha256(spec_.model + read_file(adapter / peft_weights, max_adapter_bytes)));
    std::ignore = unload(spec_, spec.model);  // A killed run may have left it there.
    const ServerQuery load{"/v1/load_lora_adapter",
                           {{"lora_name", spec.model}, {"lora_path", adapter.string()}}};
    if (const auto loaded = ask_server(spec_, load, stop_); !loaded) {
      throw stopped(
          "{} did not load the adapter ({}). It must be able to read {}, and have a "
          "--max-lora-rank that is high enough; then repeat the command",
          spec.name, loaded.error().message, adapter.string());
    }
    lease = {nullptr, [spec](void*) { std::ignore = unload(spec, spec.model); }};
  }
  return {open(spec), open(for_sampling(spec)), std::move(lease)};
}

void Trainee::finish_adapter(const Path& adapter) const {
  // The trainer knows only the folder, which for a hub model is a cache of this machine.
  Json config = parse_json(read_text(adapter / peft_config)).value();
  config.as_object()["base_model_name_or_path"] = weights_.name();
  write_file(adapter / peft_config, dump_json(config) + '\n');
  convert_adapter(adapter, weights_, spec_.is_local() ? spec_.model : weights_.name(), stop_);
}

void Trainee::check_server() const {
  if (spec_.is_local()) return;
  // Only a server that manages adapters speaks of the one that it lacks.
  const std::string name = "orrery-" + random_token();
  const auto answer = unload(spec_, name);
  if (!answer && !answer.error().message.contains(name)) {
    throw bad_input(
        "{} does not load adapters ({}). Start vLLM with --enable-lora and "
        "VLLM_ALLOW_RUNTIME_LORA_UPDATING=1",
        spec_.name, answer.error().message);
  }
  if (!spec_.price.is_free()) return;
  const ServerQuery one_token{"/v1/chat/completions",
                              {{"max_tokens", 1}, {"return_token_ids", true}},
                              {{{Role::User, {{"Hello"}}}}}};
  if (array_at(query_server(*open(spec_), one_token, stop_), "/choices/0/token_ids").empty()) {
    throw bad_input("{} does not tell the tokens that it draws; vLLM does from version 0.10.2",
                    spec_.name);
  }
}

Json query_server(const Model& model, const ServerQuery& query, const std::stop_token& stop) {
  auto answer = model.spec().is_local() ? ask_local_server(model, query, stop)
                                        : ask_server(model.spec(), query, stop);
  if (!answer) throw refusal(model.spec(), query.path, answer.error());
  return *std::move(answer);
}

}  // namespace orrery
