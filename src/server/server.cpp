#include "server/server.hpp"

#include "base/environment.hpp"
#include "base/hash.hpp"
#include "base/http.hpp"
#include "base/text.hpp"
#include "server/chat.hpp"

namespace orrery::server {
namespace {

// To connect to 0.0.0.0 is to stay on this machine, but to listen there is not.
bool is_loopback(const std::string& url) {
  const auto parsed = parse_url(url);
  return parsed && parsed->is_loopback && !parsed->has_credentials && parsed->host != "0.0.0.0";
}

// These hold nothing of the user's: the viewer must load before it can ask for the key.
bool is_public(const Incoming& request) {
  return (request.method == "GET" || request.method == "HEAD") &&
         (request.path == "/health" || request.path == "/" || request.path.starts_with("/web/"));
}

}  // namespace

Door::Door(std::string host, int port) : host_(std::move(host)), port_(port) {
  const auto key = environment_variable(key_variable);
  if (!key.empty()) key_digest_ = sha256(key);
  if (key.empty() && !is_loopback(url(port))) {
    throw bad_input(
        "other machines can reach {}, so it needs a key: set {}, and have clients send it as their "
        "API key",
        host_, key_variable);
  }
}

std::string Door::url(int port) const {
  return host_.contains(':') ? fmt::format("http://[{}]:{}", host_, port)
                             : fmt::format("http://{}:{}", host_, port);
}

void Door::admit(const Incoming& request) const {
  // A web page can point a name of its own at loopback, but then that name is the Host.
  const std::string host(request.header("host"));
  if (key_digest_.empty() && !is_loopback("http://" + host)) {
    throw Refusal(403, "untrusted_host",
                  fmt::format("without {}, only requests to localhost are answered", key_variable));
  }
  const auto origin = request.header("origin");
  if (request.headers.contains("origin") && origin != "http://" + host &&
      origin != "https://" + host) {
    throw Refusal(403, "untrusted_origin", "pages of other sites may not call this server");
  }
  if (key_digest_.empty() || is_public(request)) return;
  // Digests are compared, so the time that this takes says nothing about the key.
  const auto given = request.header("authorization");
  if (lower(given.substr(0, 7)) != "bearer " || sha256(trim(given.substr(7))) != key_digest_) {
    throw Refusal(401, "invalid_api_key",
                  fmt::format("send the server's {} as a bearer token", key_variable));
  }
}

Server::Server(const Door& door, Desk& desk, const Path& store_folder)
    : desk_(desk),
      mcp_(desk),
      viewer_(store_folder, desk.options().toolbox),
      listener_(door.host(), door.port(),
                {std::bind_front(&Door::admit, door), std::bind_front(&Server::route, this)}) {}

Outgoing Server::route(const Incoming& request) {
  const std::string& path = request.path;
  if (path == "/mcp") return mcp_.answer(request);
  const bool is_chat = path == "/v1/chat/completions";
  if (is_chat && request.method == "POST") return chat_completion(request, desk_);
  if (is_chat) throw Refusal(405, "method_not_allowed", "chat completions are made with POST");
  if (request.method == "GET" || request.method == "HEAD") {
    if (auto page = viewer_.answer(request)) return std::move(*page);
    if (path == "/v1/models") return list_models("", desk_);
    if (constexpr std::string_view one = "/v1/models/"; path.starts_with(one))
      return list_models(path.substr(one.size()), desk_);
    if (path == "/metrics") return {.type = "text/plain; version=0.0.4", .body = desk_.metrics()};
    if (path == "/health") {
      if (!desk_.is_open()) throw Refusal(503, "shutting_down", "the server is stopping");
      return {.body = dump_json(JsonObject{{"status", "ok"}, {"version", ORRERY_VERSION}})};
    }
  }
  throw Refusal(404, "unknown_url",
                fmt::format("there is no {} {:?}; the API is /v1/chat/completions and /v1/models",
                            request.method, clip(path, 100)));
}

}  // namespace orrery::server
