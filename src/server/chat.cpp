#include "server/chat.hpp"

#include <ctime>
#include <ranges>

#include "base/hash.hpp"
#include "server/chat_request.hpp"

namespace orrery::server {
namespace {

// Proxies drop a connection that is silent for long.
constexpr Seconds longest_silence{10};

JsonObject usage_of(const Answer& answer) {
  Usage total;
  for (const Call* call : calls_of(answer.state)) {
    const Usage own = call->reply ? call->reply->usage.value_or(Usage()) : Usage();
    total.input += own.input + own.cache_write;
    total.cache_read += own.cache_read;
    total.output += own.output;
    total.reasoning += own.reasoning;
  }
  return {{"prompt_tokens", total.prompt()},
          {"completion_tokens", total.output},
          {"total_tokens", total.prompt() + total.output},
          {"prompt_tokens_details", JsonObject{{"cached_tokens", total.cache_read}}},
          {"completion_tokens_details", JsonObject{{"reasoning_tokens", total.reasoning}}},
          {"cost_usd", answer.cost.usd()},
          {"run", answer.run},
          {"episode", answer.position}};
}

struct Completion {
  JsonObject message;
  std::string_view finish_reason;
};

Completion completion_of(const State& state, bool is_relayed, bool is_streamed) {
  const Ending ending = state.submission()->ending;
  Completion completion{.finish_reason = ending == Ending::Truncated ? "length"
                                         : ending == Ending::Blocked ? "content_filter"
                                                                     : "stop"};
  if (!is_relayed) {
    completion.message["content"] = reply_text(state);
    return completion;
  }
  const Call& call = *state.step(1).call;
  completion.message["content"] = call.reply->text;
  if (!call.reply->reasoning.empty())
    completion.message["reasoning_content"] = call.reply->reasoning;
  if (call.reply->tool_calls.empty()) return completion;
  JsonArray calls;
  for (const auto& [id, name, arguments] : call.reply->tool_calls) {
    JsonObject entry{{"id", tool_call_id(call, calls.size())},
                     {"type", "function"},
                     {"function", JsonObject{{"name", name}, {"arguments", arguments}}}};
    if (is_streamed) entry["index"] = calls.size();
    calls.push_back(std::move(entry));
  }
  if (call.reply->text.empty()) completion.message["content"] = nullptr;
  completion.message["tool_calls"] = std::move(calls);
  if (completion.finish_reason == "stop") completion.finish_reason = "tool_calls";
  return completion;
}

JsonObject envelope(std::string_view object, const std::string& model) {
  return {{"id", "chatcmpl-" + random_token()},
          {"object", object},
          {"created", std::time(nullptr)},
          {"model", model}};
}

JsonArray one_choice(std::string_view key, JsonObject message, Json finish_reason) {
  return JsonArray(
      1, JsonObject{
             {"index", 0}, {key, std::move(message)}, {"finish_reason", std::move(finish_reason)}});
}

Outgoing whole_reply(ChatRequest chat, const Incoming& request, Desk& desk) {
  JsonObject reply = envelope("chat.completion", chat.query.model);
  const bool is_relayed = chat.query.relayed.has_value();
  std::string steps;
  const Answer answer = desk.answer(std::move(chat.query), [&](std::string_view text, const Json&) {
    steps += text;
    return !request.is_gone();
  });
  auto [message, finish_reason] = completion_of(answer.state, is_relayed, false);
  message["role"] = "assistant";
  if (!steps.empty()) message["reasoning_content"] = steps;
  reply["choices"] = one_choice("message", std::move(message), Json(finish_reason));
  reply["usage"] = usage_of(answer);
  return {.body = dump_json(std::move(reply))};
}

void stream_reply(ChatRequest& chat, const Incoming& request, Desk& desk, const Send& send) {
  const JsonObject head = envelope("chat.completion.chunk", chat.query.model);
  const auto event = [&](JsonArray choices, std::string_view key = "", Json value = {}) {
    JsonObject chunk = head;
    chunk["choices"] = std::move(choices);
    if (!value.is_null()) chunk[key] = std::move(value);
    return "data: " + dump_json(std::move(chunk)) + "\n\n";
  };
  if (!send(event(one_choice("delta", {{"role", "assistant"}}, {})))) return;
  const bool is_relayed = chat.query.relayed.has_value();
  auto last_sent = Clock::now();
  try {
    const Answer answer =
        desk.answer(std::move(chat.query), [&](std::string_view text, const Json& step) {
          const Json shown = chat.include_steps ? step : Json();
          const bool has_news = !text.empty() || !shown.is_null();
          if (request.is_gone()) return false;
          if (!has_news && Clock::now() - last_sent < longest_silence) return true;
          last_sent = Clock::now();
          return send(has_news ? event(one_choice("delta", {{"reasoning_content", text}}, {}),
                                       "step", shown)
                               : ": working\n\n");
        });
    auto [message, finish_reason] = completion_of(answer.state, is_relayed, true);
    send(event(one_choice("delta", std::move(message), {})) +
         event(one_choice("delta", {}, Json(finish_reason))) +
         (chat.include_usage ? event({}, "usage", usage_of(answer)) : "") + "data: [DONE]\n\n");
  } catch (const std::exception&) {
    send("data: " + dump_json(to_json(current_refusal())) + "\n\n");
  }
}

}  // namespace

Outgoing chat_completion(const Incoming& request, Desk& desk) {
  ChatRequest chat = read_chat_request(request.body, desk);
  const Desk::Seat seat = desk.seat(chat.query);
  if (!chat.stream) return whole_reply(std::move(chat), request, desk);
  return {.type = "text/event-stream",
          .headers = {{"Cache-Control", "no-store"}, {"X-Accel-Buffering", "no"}},
          .stream = [chat = std::move(chat), seat, &request, &desk](const Send& send) mutable {
            stream_reply(chat, request, desk, send);
          }};
}

Outgoing list_models(const std::string& name, const Desk& desk) {
  const auto entry = [&](const std::string& model) -> Json {
    return JsonObject{{"id", model},
                      {"object", "model"},
                      {"created", 0},
                      {"owned_by", "orrery"},
                      {"method", desk.offer(model).method}};
  };
  if (!name.empty()) return {.body = dump_json(entry(name))};
  JsonArray models(1, entry("orrery"));
  for (const auto& model : desk.options().offers | std::views::keys) {
    if (model != "orrery") models.push_back(entry(model));
  }
  return {.body = dump_json(JsonObject{{"object", "list"}, {"data", std::move(models)}})};
}

}  // namespace orrery::server
