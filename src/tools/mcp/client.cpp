#include "tools/mcp/client.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "tools/mcp/protocol.hpp"
#include "units/scan.hpp"

namespace orrery::mcp {
namespace {

using Kind = Failure::Kind;

constexpr Seconds longest_silence{2};
constexpr Seconds least_time_to_start{30};
constexpr int max_pages = 1000;

JsonObject client_info() { return {{"name", "orrery"}, {"version", ORRERY_VERSION}}; }

std::expected<Json, Failure> result_of(Json response) {
  const Json& error = json_at(response, "/error");
  if (!error.is_null()) {
    const auto message = text_at(error, "/message");
    return std::unexpected(
        Failure{Kind::Refused,
                "was refused: " + (message.empty() ? dump_json(error) : std::string(message))});
  }
  if (!json_at(response, "/result").is_object()) {
    return std::unexpected(Failure{Kind::Tool, "gave a reply with no result"});
  }
  return std::move(response.get_object()["result"]);
}

// Arguments marked `x-mcp-header` are repeated as headers, for gateways to route by.
void mirror_arguments(const Json& schema, const JsonObject& arguments,
                      std::vector<std::string>& headers) {
  for (const auto& [name, property] : object_at(schema, "/properties")) {
    const auto* value = arguments.if_contains(name);
    if (!value || value->is_null()) continue;
    if (value->is_object()) mirror_arguments(property, value->get_object(), headers);
    const auto header = text_at(property, "/x-mcp-header");
    const auto fits = [](char c) { return scan::is_alphanumeric(c) || c == '-' || c == '_'; };
    if (header.empty() || value->is_structured() || !std::ranges::all_of(header, fits)) continue;
    headers.push_back(encoded_header(fmt::format("Mcp-Param-{}", header), as_text(*value)));
  }
}

}  // namespace

Exchange Client::exchange(std::string_view method, JsonObject params, Seconds timeout) {
  Exchange exchange{.version = version_, .timeout = timeout};
  if (version_ == stateless_version) {
    auto& meta = params.emplace("_meta", JsonObject()).first->value().get_object();
    meta[version_key] = stateless_version;
    meta[capabilities_key].emplace_object();
    exchange.headers.push_back(encoded_header("Mcp-Method", method));
  }
  auto& message = exchange.message.emplace_object() = {{"jsonrpc", "2.0"}, {"method", method}};
  if (!method.starts_with("notifications/")) message["id"] = ++last_id_;
  message["params"] = std::move(params);
  return exchange;
}

Client::Answer Client::discover(Seconds timeout, std::optional<Seconds> patience) {
  version_ = stateless_version;
  auto probe = exchange("server/discover", {}, timeout);
  probe.patience = patience;
  auto result = channel_->send(probe, stop_).and_then(result_of);
  if (!result) return result;
  if (!std::ranges::contains(array_at(*result, "/supportedVersions"), Json(stateless_version))) {
    return std::unexpected(Failure{Kind::Refused, "speaks no version of MCP that Orrery does"});
  }
  revision_ = Revision::Stateless;
  return result;
}

Client::Answer Client::initialize(Seconds timeout) {
  version_.clear();
  const JsonObject params{{"protocolVersion", handshake_versions[0]},
                          {"capabilities", JsonObject()},
                          {"clientInfo", client_info()}};
  auto result = channel_->send(exchange("initialize", params, timeout), stop_).and_then(result_of);
  if (!result) return result;
  version_ = text_at(*result, "/protocolVersion");
  if (!std::ranges::contains(handshake_versions, version_)) {
    return std::unexpected(Failure{
        Kind::Unavailable, fmt::format("speaks MCP {}, and Orrery does not", clip(version_, 40))});
  }
  revision_ = Revision::Handshake;
  return channel_->send(exchange("notifications/initialized", {}, timeout), stop_);
}

Client::Answer Client::open(Seconds timeout) {
  timeout = std::max(timeout, least_time_to_start);
  channel_ = connect_();
  version_ = stateless_version;
  if (revision_ == Revision::Stateless) return Json();
  if (revision_ == Revision::Handshake) return initialize(timeout);
  auto found = discover(timeout, longest_silence);
  if (found || found.error().kind == Kind::Unavailable) return found;
  auto opened = found.error().kind == Kind::Tool ? found : initialize(timeout);
  // Some older servers exit on a request that they do not expect, at once or after a slow start.
  if (!opened && opened.error().kind == Kind::Tool) {
    channel_ = connect_();
    opened = initialize(timeout);
  }
  if (opened || opened.error().kind != Kind::Refused) return opened;
  // The silence may have been a slow start.
  found = discover(timeout, {});
  return found ? found : opened;
}

Client::Answer Client::request(std::string_view method, JsonObject params,
                               std::vector<std::string> headers, Seconds timeout) {
  const auto attempt = [&](JsonObject sent) -> Answer {
    if (auto opened = channel_ ? Answer() : open(timeout); !opened) {
      channel_.reset();
      return std::unexpected(Failure{Kind::Unavailable, opened.error().message});
    }
    auto message = exchange(method, std::move(sent), timeout);
    if (revision_ == Revision::Stateless) message.headers.append_range(headers);
    auto response = channel_->send(message, stop_);
    if (response) return result_of(std::move(*response));
    channel_.reset();
    if (response.error().kind == Kind::Refused) response.error().kind = Kind::Unavailable;
    return response;
  };
  if (revision_ == Revision::Stateless) return attempt(std::move(params));
  auto answer = attempt(params);
  return !answer && answer.error().kind == Kind::SessionLost ? attempt(params) : answer;
}

std::expected<JsonArray, Failure> Client::list(Seconds timeout) {
  JsonArray tools;
  JsonObject params;
  for (int page = 0; page < max_pages; ++page) {
    const auto result = request("tools/list", params, {}, std::max(timeout, least_time_to_start));
    if (!result) return std::unexpected(result.error());
    for (const auto& tool : array_at(*result, "/tools")) tools.push_back(tool);
    const Json& cursor = json_at(*result, "/nextCursor");
    if (cursor.is_null()) return tools;
    params["cursor"] = cursor;
  }
  return std::unexpected(Failure{Kind::Tool, fmt::format("lists over {} pages", max_pages)});
}

Client::Answer Client::call(const Json& entry, JsonObject arguments,
                            std::optional<std::uint32_t> seed, Seconds timeout) {
  const auto name = text_at(entry, "/name");
  std::vector headers{encoded_header("Mcp-Name", name)};
  mirror_arguments(json_at(entry, "/inputSchema"), arguments, headers);
  JsonObject params{{"name", name}};
  params["arguments"] = std::move(arguments);
  if (seed) params["_meta"] = JsonObject{{"orrery/seed", *seed}};
  auto result = request("tools/call", std::move(params), std::move(headers), timeout);
  if (result && text_at(*result, "/resultType") == "input_required") {
    return std::unexpected(
        Failure{Kind::Refused, "asked for more input, which Orrery cannot give"});
  }
  return result;
}

}  // namespace orrery::mcp
