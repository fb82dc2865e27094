#include "server/mcp.hpp"

#include <ranges>
#include <set>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "server/chat_request.hpp"
#include "tools/mcp/protocol.hpp"
#include "tools/service.hpp"

namespace orrery::server {
namespace {

constexpr std::size_t max_sessions = 64;
constexpr Seconds longest_idle{3600};

Json ask_listing(const Desk& desk) {
  Json schema =
      parse_json(
          R"({"type": "object", "required": ["question"], "additionalProperties": false, "properties": {
      "question": {"type": "string"}, "options": {"type": "array", "items": {"type": "string"}},
      "unit": {"type": "string"}, "model": {"type": "string", "default": "orrery"}}})")
          .value();
  const auto models = desk.options().offers | std::views::keys;
  schema.at_pointer("/properties/model").as_object()["enum"] =
      JsonArray(models.begin(), models.end());
  return JsonObject{{"name", "ask"},
                    {"description", desk.prompts().render("tools.ask")},
                    {"inputSchema", std::move(schema)}};
}

JsonObject ask(const Json& arguments, const Desk::OnEvent& is_wanted, Desk& desk) try {
  JsonObject chat = object_at(arguments, "");
  chat.emplace("model", "orrery");
  if (text_at(arguments, "/question").empty())
    return mcp::failure_result("give the question, as text");
  chat.erase("question");
  chat["messages"] =
      JsonArray(1, JsonObject{{"role", "user"}, {"content", text_at(arguments, "/question")}});
  Query query = read_chat_request(dump_json(chat), desk).query;
  const Desk::Seat seat = desk.seat(query);
  const Answer answer = desk.answer(std::move(query), is_wanted);
  const auto text = reply_text(answer.state);
  return {{"content", JsonArray(1, JsonObject{{"type", "text"}, {"text", text}})},
          {"isError", answer.state.submission()->ending != Ending::Answered},
          {"structuredContent", JsonObject{{"answer", answer.state.submission()->answer},
                                           {"reply", text},
                                           {"cost_usd", answer.cost.usd()},
                                           {"run", answer.run},
                                           {"episode", answer.position}}}};
} catch (const std::exception&) {
  return mcp::failure_result(current_refusal().what());
}

// Gateways route by these headers, so they must say what the body does.
bool headers_match(const Incoming& request, const Json& message, std::string_view version) {
  const auto method = text_at(message, "/method");
  return request.header("mcp-protocol-version") == version &&
         request.header("mcp-method") == method &&
         (method != "tools/call" || request.header("mcp-name") == text_at(message, "/params/name"));
}

int status_of(const Json& reply, bool is_stateless) {
  const auto code = integer_at(reply, "/error/code");
  if (code == mcp::MethodNotFound && is_stateless) return 404;
  return code == mcp::ParseError || code == mcp::InvalidRequest ||
                 code == mcp::UnsupportedVersion || code == mcp::HeaderMismatch
             ? 400
             : 200;
}

}  // namespace

struct McpRoute::Session {
  explicit Session(const Desk::Options& options)
      : instance(options.toolbox,
                 {.seed = static_cast<std::uint32_t>(options.seed), .stop = options.stops.drain}) {}

  Instance instance;
  std::mutex in_use;
  // Guarded by McpRoute::mutex_.
  Clock::time_point last_used;
  std::set<std::string> asking;  // the ids of the questions whose answers are still wanted
};

std::shared_ptr<McpRoute::Session> McpRoute::session(const std::string& id, bool may_open) {
  const std::scoped_lock lock(mutex_);
  const auto now = Clock::now();
  std::erase_if(sessions_,
                [&](const auto& entry) { return now - entry.second->last_used > longest_idle; });
  if (!sessions_.contains(id)) {
    if (!may_open) return nullptr;
    if (sessions_.size() == max_sessions) {
      // Many clients never end their sessions, so the one that has idled longest makes room.
      const auto is_busy = [](const auto& entry) { return entry.second.use_count() > 1; };
      const auto idlest = std::ranges::min_element(sessions_, {}, [&](const auto& entry) {
        return std::pair(is_busy(entry), entry.second->last_used);
      });
      if (is_busy(*idlest))
        throw Refusal(429, "overloaded", fmt::format("{} MCP sessions are busy", max_sessions));
      sessions_.erase(idlest);
    }
    sessions_.emplace(id, std::make_shared<Session>(desk_.options()));
  }
  sessions_[id]->last_used = now;
  return sessions_[id];
}

Outgoing McpRoute::answer(const Incoming& request) {
  std::string id(request.header("mcp-session-id"));
  if (request.method == "DELETE" && !id.empty()) {
    const std::scoped_lock lock(mutex_);
    // cpp-httplib would take the connection's next request for this one's body.
    return {.status = sessions_.erase(id) ? 200 : 404, .headers = {{"Connection", "close"}}};
  }
  if (request.method != "POST") return {.status = 405, .headers = {{"Allow", "POST, DELETE"}}};
  const Json message = parse_json(request.body).value_or(Json());
  const auto* version = object_at(message, "/params/_meta").if_contains(mcp::version_key);
  if (version && !headers_match(request, message, as_text(*version))) {
    return {.status = 400,
            .body = dump_json(mcp::error_reply(
                json_at(message, "/id"), mcp::HeaderMismatch,
                "the MCP-Protocol-Version, Mcp-Method and Mcp-Name headers must match the body"))};
  }
  const bool opens = text_at(message, "/method") == "initialize";
  if (opens) id = random_token();
  const auto found = session(id, opens || id.empty());
  if (!found)
    throw Refusal(404, "session_not_found", "this MCP session has ended; initialize another");
  if (text_at(message, "/method") == "notifications/cancelled") {
    const std::scoped_lock lock(mutex_);
    found->asking.erase(dump_json(json_at(message, "/params/requestId")));
  }
  const auto ask_until_cancelled = [&](const Json& arguments) {
    // Clients without a session may use the same ids; they cancel by hanging up.
    const auto key = id.empty() ? random_token() : dump_json(json_at(message, "/id"));
    std::unique_lock lock(mutex_);
    found->asking.insert(key);
    lock.unlock();
    const auto is_wanted = [&](auto&&...) {
      const std::scoped_lock reading(mutex_);
      return found->asking.contains(key) && !request.is_gone();
    };
    JsonObject result = ask(arguments, is_wanted, desk_);
    lock.lock();
    found->asking.erase(key);
    return result;
  };

  const mcp::Service tools = tool_service(found->instance);
  const bool offers_ask = !desk_.options().toolbox.find("ask");
  const auto list = [&] {
    JsonArray entries = tools.list();
    if (offers_ask) entries.insert(entries.begin(), ask_listing(desk_));
    return entries;
  };
  const auto call = [&](std::string_view name,
                        const Json& arguments) -> std::expected<JsonObject, std::string> {
    if (offers_ask && name == "ask") return ask_until_cancelled(arguments);
    const std::scoped_lock lock(found->in_use);
    return tools.call(name, arguments);
  };
  auto reply = mcp::Server({tools.instructions, list, call}, !id.empty()).answer(request.body);
  if (!reply) return {.status = 202};
  const Json json = std::move(*reply);
  Outgoing outgoing{.status = status_of(json, version), .body = dump_json(json)};
  if (opens) outgoing.headers["Mcp-Session-Id"] = id;
  return outgoing;
}

}  // namespace orrery::server
