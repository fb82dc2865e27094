#include "models/local/local_model.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "base/environment.hpp"
#include "base/hash.hpp"
#include "models/local/gguf_file.hpp"
#include "models/local/model_cache.hpp"
#include "models/local/model_files.hpp"
#include "models/local/server.hpp"
#include "models/local/tokenizer.hpp"
#include "models/providers/api_model.hpp"

namespace orrery {
namespace {

constexpr std::int64_t max_default_context = 32768;
// A CPU may work on a long prompt for an hour. A crash closes the connection at once.
constexpr int longest_call_seconds = 24 * 3600;

std::string hash_of_file(const Path& path, const std::stop_token& stop) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  Sha256 hash;
  std::string piece(std::size_t{1} << 20, '\0');
  while (const auto count = read(file.get(), piece.data(), piece.size())) {
    if (count < 0) throw bad_input("cannot read {}: {}", path.string(), system_error_text());
    if (stop.stop_requested()) throw interrupted();
    hash.add(std::string_view(piece).substr(0, count));
  }
  return hash.finish();
}

// What it takes reading a whole model to know: its hash, and a little of its metadata.
Json facts_of(const ModelFiles& model, const ServerSettings& settings,
              const std::stop_token& stop) {
  const auto examine = [&]() -> Json {
    for (const auto& file : model.all() | std::views::drop(1)) read_gguf_metadata(file);
    JsonObject metadata = read_gguf_metadata(model.weights.front());
    const auto context_key = as_text(metadata["general.architecture"]) + ".context_length";
    Sha256 hash;
    for (const auto& file : settings.files) hash.add(hash_of_file(file, stop));
    return JsonObject{{"stamp", settings.stamp},
                      {"hash", hash.finish()},
                      {"context", integer_at(metadata[context_key], "")},
                      {"has_template", metadata.contains("tokenizer.chat_template")},
                      {"needs_nfc", needs_nfc(as_text(metadata["tokenizer.ggml.pre"]))}};
  };
  std::string key;
  for (const auto& file : settings.files) key += file.string() + '\n';
  const auto is_current = [&](const Json& facts) {
    return text_at(facts, "/stamp") == settings.stamp;
  };
  return remembered(cache_entry("facts", key), is_current, examine, stop);
}

std::shared_ptr<LlamaServer> shared_server(ServerSettings settings, const std::string& key) {
  static std::mutex mutex;
  static std::map<std::string, std::weak_ptr<LlamaServer>> servers;
  const std::scoped_lock lock(mutex);
  auto server = servers[key].lock();
  if (!server) servers[key] = server = std::make_shared<LlamaServer>(std::move(settings));
  return server;
}

Request in_nfc(Request request) {
  for (auto& message : request.messages) {
    for (auto& part : message.parts) part.text = to_nfc(part.text);
  }
  for (auto& tool : request.tools) tool.description = to_nfc(tool.description);
  return request;
}

class LocalModel final : public Model {
 public:
  LocalModel(ModelSpec spec, std::string identity, bool needs_nfc,
             std::shared_ptr<LlamaServer> server)
      : spec_(std::move(spec)),
        identity_(std::move(identity)),
        needs_nfc_(needs_nfc),
        server_(std::move(server)) {
    open_api_model(spec_at(""));  // Bad settings are reported now, not at the first call.
  }

  const ModelSpec& spec() const override { return spec_; }
  std::string identity() const override { return identity_; }

  std::expected<Reply, Failure> send(const Request& request, const CallContext& context) override {
    const Request prepared = needs_nfc_ ? in_nfc(request) : request;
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

 private:
  ModelSpec spec_at(const Path& socket) const {
    ModelSpec spec = spec_;
    spec.api = Api::Chat;
    spec.base_url = "http://localhost/v1";
    spec.unix_socket = socket;
    spec.api_key_env.clear();
    spec.timeout_seconds = std::max(spec.timeout_seconds, longest_call_seconds);
    return spec;
  }

  ModelSpec spec_;
  std::string identity_;
  bool needs_nfc_;
  std::shared_ptr<LlamaServer> server_;
};

}  // namespace

std::unique_ptr<Model> open_local_model(ModelSpec spec, const std::stop_token& stop) {
  const ModelFiles model = find_model_files(spec.model, stop);
  const auto& own_arguments = spec.server_arguments;
  const auto is_given = [&](std::string_view option) {
    return std::ranges::any_of(own_arguments, [&](const auto& a) { return a.starts_with(option); });
  };
  ServerSettings settings{.program = spec.llama_server.empty()
                                         ? bundled_program("llama-server").string()
                                         : spec.llama_server,
                          .files = model.all()};
  // An adapter or a projector among the user's arguments is part of the weights.
  for (const auto& argument : own_arguments) {
    if (argument.ends_with(".gguf") && access(argument.c_str(), R_OK) == 0) {
      settings.files.push_back(std::filesystem::absolute(argument));
    }
  }
  settings.stamp = stamp_of(settings.files);
  const Json facts = facts_of(model, settings, stop);
  if (!flag_at(facts, "/has_template") && !is_given("--chat-template")) {
    throw bad_input(
        "{} has no chat template; use an instruction-tuned model, or give one with "
        "--chat-template-file in server_arguments",
        spec.model);
  }

  spec.vision = !model.projector.empty() || is_given("--mmproj");
  if (spec.context_tokens == 0) {
    const auto own = integer_at(facts, "/context");
    spec.context_tokens = own > 0 ? std::min(own, max_default_context) : max_default_context;
  }
  settings.arguments = {"--ctx-size", std::to_string(spec.context_tokens)};
  settings.arguments.append_range(own_arguments);
  const std::string identity(text_at(facts, "/hash"));
  const auto key = fmt::format("{} {:?} {}", identity, settings.program, settings.arguments);
  settings.arguments.insert(settings.arguments.begin(), {"--model", model.weights.front()});
  if (!model.projector.empty()) {
    settings.arguments.insert(settings.arguments.begin(), {"--mmproj", model.projector});
  }
  return std::make_unique<LocalModel>(std::move(spec), identity, flag_at(facts, "/needs_nfc"),
                                      shared_server(std::move(settings), key));
}

}  // namespace orrery
