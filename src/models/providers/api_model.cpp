#include "models/providers/api_model.hpp"

#include <algorithm>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/http.hpp"
#include "models/providers/dialect.hpp"
#include "models/providers/failures.hpp"
#include "models/providers/ollama.hpp"
#include "models/providers/response.hpp"

namespace orrery {
namespace {

std::string read_key(const ModelSpec& spec) {
  if (spec.api_key_env.empty()) return "";
  std::string key = environment_variable(spec.api_key_env);
  if (key.empty()) {
    throw bad_input("{} needs a key: set the environment variable {}", spec.name, spec.api_key_env);
  }
  if (!std::ranges::all_of(key, [](char c) { return c >= ' ' && c <= '~'; })) {
    throw bad_input("the key in {} holds a line break or a character that is not ASCII",
                    spec.api_key_env);
  }
  return key;
}

// A budget reserves one reply of max_output_tokens, so nothing else may decide what a call costs.
void check_cost_limits(const ModelSpec& spec, const Dialect& dialect) {
  if (spec.max_output_tokens <= 0) {
    throw bad_input("{}: max_output_tokens must be at least 1", spec.name);
  }
  const Json extra_body = spec.extra_body;
  for (const auto pointer : dialect.cost_limits) {
    if (json_at(extra_body, pointer).is_null()) continue;
    throw bad_input(
        "{}: extra_body may not set {}: a call is budgeted as one reply of max_output_tokens",
        spec.name, pointer.substr(pointer.rfind('/') + 1));
  }
}

// Why the request's images would not reach the model; empty if they would.
std::string_view obstacle_to_images(const ModelSpec& spec, const Request& request) {
  for (const auto& message : request.messages) {
    if (!has_image(message.parts)) continue;
    if (spec.vision == false) return "this model cannot see images; use one that can";
    if (message.role == Role::System || message.role == Role::Assistant) {
      return "only a user's message or a tool's result can hold an image";
    }
  }
  return "";
}

Failure network_failure(const NetworkFailure& failure) {
  return {.kind = Failure::Kind::Transient,
          .message = failure.request_sent
                         ? "no reply came: " + failure.message
                         : failure.message + " (check base_url, and that the server is running)",
          .maybe_billed = failure.request_sent};
}

class ApiModel final : public Model {
 public:
  explicit ApiModel(ModelSpec spec)
      : spec_(std::move(spec)),
        dialect_(Registered<Dialect>::named(spec_.api)),
        key_(read_key(spec_)) {
    check_cost_limits(spec_, dialect_);
  }

  const ModelSpec& spec() const override { return spec_; }

  std::string identity() const override {
    return fmt::format("{} {}{} {}", spec_.api, spec_.unix_socket, spec_.base_url, spec_.model);
  }

  std::expected<Reply, Failure> send(const Request& request, const CallContext& context) override {
    if (const auto obstacle = obstacle_to_images(spec_, request); !obstacle.empty()) {
      return std::unexpected(Failure{Failure::Kind::Rejected, std::string(obstacle)});
    }
    const auto response = send_http(encode(request, context), context.stop);
    if (!response) return std::unexpected(network_failure(response.error()));
    auto reply = read_response({dialect_, spec_, request, key_}, *response);
    if (!reply || !is_from_ollama(*response)) return reply;
    const auto dropped =
        dropped_by_ollama(spec_, request, *reply, [&](const std::string& url, std::string body) {
          return fetch(url, std::move(body), context.stop);
        });
    if (!dropped) return reply;
    return std::unexpected(
        Failure{.kind = Failure::Kind::Rejected, .message = *dropped, .maybe_billed = true});
  }

  std::expected<Json, Failure> ask(const ServerQuery& query, const std::stop_token& stop) const {
    const Figures figures(query.chat);
    JsonObject body = query.fields;
    if (!query.chat.messages.empty()) {
      JsonObject call = dialect_.encode({spec_, query.chat, figures}).body;
      merge(spec_.extra_body, call);
      for (const auto* name :
           {"model", "messages", "tools", "chat_template", "chat_template_kwargs"}) {
        if (call.contains(name)) body[name] = std::move(call[name]);
      }
    }
    std::string root = spec_.base_url;
    if (root.ends_with("/v1")) root.erase(root.rfind('/'));
    HttpRequest http = to_server(root + query.path, {});
    http.body = figures.splice(dump_json(std::move(body)));
    const auto response = send_http(http, stop);
    if (!response) return std::unexpected(network_failure(response.error()));
    Json document = parse_json(response->body).value_or(nullptr);
    if (response->status / 100 == 2) return document;
    return std::unexpected(classify(*response, document, spec_, key_));
  }

 private:
  HttpRequest to_server(std::string url, std::vector<std::string> headers) const {
    headers.emplace_back("Content-Type: application/json");
    if (!key_.empty()) headers.push_back(std::string(dialect_.key_header) + key_);
    return {.url = std::move(url),
            .headers = std::move(headers),
            .unix_socket = spec_.unix_socket,
            .timeout_seconds = spec_.timeout_seconds};
  }

  HttpRequest encode(const Request& request, const CallContext& context) const {
    ModelSpec spec = spec_;
    spec.max_output_tokens = context.sampling.output_limit(spec_);
    if (context.sampling.temperature) spec.temperature = context.sampling.temperature;
    const Figures figures(request);
    WireRequest wire = dialect_.encode({spec, request, figures, context.seed});
    merge(spec_.extra_body, wire.body);
    HttpRequest http = to_server(std::move(wire.url), std::move(wire.headers));
    http.body = figures.splice(dump_json(std::move(wire.body)));
    return http;
  }

  Json fetch(const std::string& url, std::string body, const std::stop_token& stop) const {
    HttpRequest http = to_server(url, {});
    http.body.append(std::move(body));
    const auto response = send_http(http, stop);
    return response ? parse_json(response->body).value_or(nullptr) : nullptr;
  }

  const ModelSpec spec_;
  const Dialect& dialect_;
  const std::string key_;
};

}  // namespace

std::unique_ptr<Model> open_api_model(ModelSpec spec) {
  return std::make_unique<ApiModel>(std::move(spec));
}

std::expected<Json, Failure> ask_server(const ModelSpec& spec, const ServerQuery& query,
                                        const std::stop_token& stop) {
  return ApiModel(spec).ask(query, stop);
}

}  // namespace orrery
