#include "tools/mcp/server.hpp"

#include <malloc.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "tools/mcp/protocol.hpp"

namespace orrery::mcp {
namespace {

constexpr std::size_t max_message_bytes = std::size_t{64} << 20;
constexpr int kept_free_bytes = 32 << 20;

JsonObject server_info() { return {{"name", "orrery"}, {"version", ORRERY_VERSION}}; }
JsonObject capabilities() { return {{"tools", JsonObject()}}; }
JsonArray versions() { return JsonArray{stateless_version, handshake_versions[0]}; }

// Tools do not change while a server runs, but they are one user's own.
JsonObject cacheable(JsonObject result) {
  result["resultType"] = "complete";
  result["ttlMs"] = 0;
  result["cacheScope"] = "private";
  result["_meta"] = JsonObject{{"io.modelcontextprotocol/serverInfo", server_info()}};
  return result;
}

std::optional<JsonObject> refuse_metadata(const Json& id, const JsonObject& meta) {
  const auto* version = meta.if_contains(version_key);
  if (version && version->is_string() && version->get_string() != stateless_version) {
    auto refusal = error_reply(id, UnsupportedVersion, "Unsupported protocol version");
    refusal["error"].as_object()["data"] =
        JsonObject{{"supported", versions()}, {"requested", *version}};
    return refusal;
  }
  const auto* abilities = meta.if_contains(capabilities_key);
  if (version && version->is_string() && abilities && abilities->is_object()) return {};
  return error_reply(id, InvalidParams,
                     fmt::format("give {} and {} in params._meta, or send initialize first",
                                 version_key, capabilities_key));
}

}  // namespace

std::optional<JsonObject> Server::answer(std::string_view message) {
  const auto request = parse_json(message);
  if (!request) return error_reply({}, ParseError, "this is not JSON: " + request.error());
  const auto& members = object_at(*request, "");
  const Json& id = json_at(*request, "/id");
  const auto method = text_at(*request, "/method");
  if (method.empty() && (members.contains("result") || members.contains("error"))) return {};
  if (!method.empty() && !members.contains("id")) return {};
  const bool has_id = id.is_string() || id.is_number();
  if (method.empty() || !has_id || text_at(*request, "/jsonrpc") != "2.0") {
    return error_reply(has_id ? id : Json(), InvalidRequest, "this is not a JSON-RPC 2.0 request");
  }
  return dispatch(id, method, json_at(*request, "/params"));
}

JsonObject Server::dispatch(const Json& id, std::string_view method, const Json& params) {
  if (method == "initialize") return reply(id, initialize(params));
  const auto& meta = object_at(params, "/_meta");
  if (method == "ping" && !meta.contains(version_key)) return reply(id, JsonObject());
  if (method != "server/discover" && method != "tools/list" && method != "tools/call") {
    return error_reply(id, MethodNotFound, "there is no method " + clip(method, 80));
  }
  const bool stateless = !initialized_ || meta.contains(version_key);
  if (auto refusal = stateless ? refuse_metadata(id, meta) : std::nullopt) return *refusal;
  if (method == "tools/call") return call(id, params, stateless);
  if (method == "server/discover") {
    return reply(id, cacheable({{"supportedVersions", versions()},
                                {"capabilities", capabilities()},
                                {"instructions", service_.instructions}}));
  }
  if (!json_at(params, "/cursor").is_null()) {
    return error_reply(id, InvalidParams, "this server gives no cursors");
  }
  JsonObject listing{{"tools", service_.list()}};
  return reply(id, stateless ? cacheable(std::move(listing)) : std::move(listing));
}

JsonObject Server::initialize(const Json& params) {
  initialized_ = true;
  const auto asked = text_at(params, "/protocolVersion");
  const bool known = std::ranges::contains(handshake_versions, asked);
  return {{"protocolVersion", known ? asked : handshake_versions[0]},
          {"capabilities", capabilities()},
          {"serverInfo", server_info()},
          {"instructions", service_.instructions}};
}

JsonObject Server::call(const Json& id, const Json& params, bool stateless) const {
  const Json& arguments = json_at(params, "/arguments");
  if (!arguments.is_object() && !arguments.is_null()) {
    return error_reply(id, InvalidParams, "arguments must be an object");
  }
  auto result = service_.call(text_at(params, "/name"), arguments);
  if (!result) return error_reply(id, InvalidParams, result.error());
  if (stateless) (*result)["resultType"] = "complete";
  return reply(id, std::move(*result));
}

void serve_standard_streams(Server server, const std::stop_token& stop) {
  // Or the memory of each large message goes back to the kernel, to be zeroed again for the next.
  mallopt(M_MMAP_THRESHOLD, kept_free_bytes / 2);
  mallopt(M_TRIM_THRESHOLD, kept_free_bytes);
  const auto send = [](std::optional<JsonObject> answer) {
    if (answer) write_all(STDOUT_FILENO, dump_json(std::move(*answer)) + '\n', "standard output");
  };
  std::string line;
  const auto finish_line = [&] {
    if (line.size() > max_message_bytes) {
      send(error_reply({}, InvalidRequest, "a message is at most 64 MiB"));
    } else if (!trim(line).empty()) {
      send(server.answer(line));
    }
    line.clear();
  };
  std::array<char, 65536> buffer{};
  const Descriptor alarm(eventfd(0, EFD_CLOEXEC));
  const std::stop_callback wake(stop, [&] { eventfd_write(alarm.get(), 1); });
  const auto receive = [&] {
    std::array<pollfd, 2> awaited{{{STDIN_FILENO, POLLIN, 0}, {alarm.get(), POLLIN, 0}}};
    poll(awaited.data(), awaited.size(), -1);
    if (stop.stop_requested()) throw interrupted();
    return read(STDIN_FILENO, buffer.data(), buffer.size());
  };
  for (ssize_t count = 0; (count = receive()) > 0;) {
    const auto pieces = split({buffer.data(), static_cast<std::size_t>(count)}, '\n');
    for (const auto& piece : pieces) {
      if (line.size() <= max_message_bytes) line += piece;
      if (&piece != &pieces.back()) finish_line();
    }
  }
  finish_line();
}

}  // namespace orrery::mcp
