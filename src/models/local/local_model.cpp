#include "models/local/local_model.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <ranges>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "models/local/model_facts.hpp"
#include "models/local/model_files.hpp"
#include "models/local/server.hpp"
#include "models/local/tokenizer.hpp"

namespace orrery {
namespace {

constexpr std::int64_t max_default_context = 32768;
// With a higher bound in a schema, llama.cpp drops the whole grammar.
constexpr std::int64_t max_repetitions = 1999;
// A CPU may work on a long prompt for an hour. A crash closes the connection at once.
constexpr int longest_call_seconds = 24 * 3600;

bool is_given(const ModelSpec& spec, std::initializer_list<std::string_view> options) {
  return std::ranges::find_first_of(spec.server_arguments, options) != spec.server_arguments.end();
}

// An adapter or a projector among the user's arguments is part of the weights.
std::vector<Path> loaded_files(const ModelFiles& model, const ModelSpec& spec) {
  auto files = model.all();
  for (const auto& argument : spec.server_arguments) {
    if (argument.ends_with(".gguf") && access(argument.c_str(), R_OK) == 0) {
      files.push_back(std::filesystem::absolute(argument));
    }
  }
  return files;
}

std::vector<std::string> server_options(const ModelSpec& spec, const ModelFacts& facts) {
  std::vector<std::string> options{"--ctx-size", std::to_string(spec.context_tokens)};
  // The bundled build has no vector code for half precision, so that attention over 8-bit keys and
  // values decodes several times faster. They need flash attention.
  if (spec.llama_server.empty() && facts.suits_quantised_cache &&
      !is_given(spec,
                {"--flash-attn", "-fa", "--cache-type-k", "-ctk", "--cache-type-v", "-ctv"})) {
    options.insert(options.end(), {"--cache-type-k", "q8_0", "--cache-type-v", "q8_0"});
  }
  options.append_range(spec.server_arguments);
  return options;
}

// One for all models with the same weights and options, wherever their files lie.
std::shared_ptr<LlamaServer> server_for(const ModelFiles& model, const ModelSpec& spec,
                                        const ModelFacts& facts) {
  const auto options = server_options(spec, facts);
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<LlamaServer>> servers;
  const std::scoped_lock lock(mutex);
  auto& known = servers[fmt::format("{} {:?} {}", facts.hash, spec.llama_server, options)];
  if (auto server = known.lock()) return server;

  ServerSettings settings{spec.llama_server,
                          {"--model", model.weights.front()},
                          loaded_files(model, spec),
                          facts.stamp};
  if (settings.program.empty()) settings.program = bundled_program("llama-server");
  for (const auto& [option, value] : options | std::views::pairwise) {
    if (option == "--parallel" || option == "-np") {
      std::from_chars(value.data(), value.data() + value.size(), settings.slots);
    }
  }
  settings.slots = std::max(settings.slots, 1);
  if (!model.projector.empty()) {
    settings.arguments.insert(settings.arguments.end(), {"--mmproj", model.projector});
  }
  if (const std::string adapter = model.adapter; !adapter.empty()) {
    // llama-server reads this argument as a line of CSV.
    settings.arguments.insert(settings.arguments.end(),
                              {"--lora", '"' + replace_all(adapter, "\"", "\"\"") + '"'});
  }
  settings.arguments.append_range(options);
  auto server = std::make_shared<LlamaServer>(std::move(settings));
  known = server;
  return server;
}

void lower_bounds(Json& schema) {
  if (auto* object = schema.if_object()) {
    for (auto& [key, value] : *object) {
      const bool is_bound = key == "maxLength" || key == "maxItems";
      if (is_bound && integer_at(value, "") > max_repetitions) value = max_repetitions;
      lower_bounds(value);
    }
  } else if (auto* array = schema.if_array()) {
    std::ranges::for_each(*array, lower_bounds);
  }
}

Request for_llama_cpp(Request request, const ModelFacts& facts) {
  lower_bounds(request.schema);
  for (auto& tool : request.tools) lower_bounds(tool.parameters);
  if (!facts.needs_nfc) return request;
  for (auto& message : request.messages) {
    for (auto& part : message.parts) part.text = to_nfc(part.text);
  }
  for (auto& tool : request.tools) tool.description = to_nfc(tool.description);
  return request;
}

class LocalModel final : public Model {
 public:
  LocalModel(ModelSpec spec, ModelFacts facts, std::shared_ptr<LlamaServer> server)
      : spec_(std::move(spec)), facts_(std::move(facts)), server_(std::move(server)) {
    open_api_model(spec_at(""));  // Bad settings are reported now, not at the first call.
  }

  const ModelSpec& spec() const override { return spec_; }
  std::string identity() const override { return facts_.hash; }

  std::expected<Reply, Failure> send(const Request& request, const CallContext& context) override {
    const Request prepared = for_llama_cpp(request, facts_);
    auto outcome = server_->serve(
        [&](const Path& socket) {
          return open_api_model(spec_at(socket))->send(prepared, context);
        },
        context.stop);
    if (outcome) return outcome;
    Failure& failure = outcome.error();
    failure.maybe_billed = false;
    if (failure.kind == Failure::Kind::Rejected && failure.message.contains("context size")) {
      failure.message += ". The model's context_tokens may be raised up to its own limit";
    }
    return outcome;
  }

  std::expected<Json, Failure> ask(ServerQuery query, const std::stop_token& stop) const {
    query.chat = for_llama_cpp(std::move(query.chat), facts_);
    std::expected<Json, Failure> answer;
    const auto asking = [&](const Path& socket) {
      answer = ask_server(spec_at(socket), query, stop);
      return answer.transform([](const Json&) { return Reply(); });
    };
    return server_->serve(asking, stop).and_then([&](const Reply&) { return answer; });
  }

 private:
  ModelSpec spec_at(const Path& socket) const {
    ModelSpec spec = spec_;
    spec.api = "chat";
    spec.base_url = "http://localhost/v1";
    spec.unix_socket = socket;
    spec.api_key_env.clear();
    spec.timeout_seconds = std::max(spec.timeout_seconds, longest_call_seconds);
    return spec;
  }

  ModelSpec spec_;
  ModelFacts facts_;
  std::shared_ptr<LlamaServer> server_;
};

}  // namespace

std::unique_ptr<Model> open_local_model(ModelSpec spec, const std::stop_token& stop) {
  const ModelFiles model = find_model_files(spec.model, stop);
  const ModelFacts facts = facts_of(loaded_files(model, spec), stop);
  const bool own_template = is_given(spec, {"--chat-template", "--chat-template-file"});
  if (!facts.has_chat_template && !own_template) {
    throw bad_input(
        "{} has no chat template; use an instruction-tuned model, or give one with "
        "--chat-template-file in server_arguments",
        spec.model);
  }
  // llama-server would drop the tools without a word.
  if (!facts.template_takes_tools && !own_template) spec.function_calling = false;
  spec.vision = !model.projector.empty() || is_given(spec, {"--mmproj", "-mm"});
  if (spec.context_tokens == 0) {
    spec.context_tokens =
        facts.context > 0 ? std::min(facts.context, max_default_context) : max_default_context;
  }
  auto server = server_for(model, spec, facts);
  return std::make_unique<LocalModel>(std::move(spec), facts, std::move(server));
}

std::expected<Json, Failure> ask_local_server(const Model& model, ServerQuery query,
                                              const std::stop_token& stop) {
  return dynamic_cast<const LocalModel&>(model).ask(std::move(query), stop);
}

}  // namespace orrery
