// OpenAI's Chat Completions API, which OpenRouter, Ollama, vLLM and llama-server also speak.

#include "models/providers/chat.hpp"

#include <algorithm>
#include <array>

#include "models/providers/dialect.hpp"

namespace orrery {
namespace {

JsonObject encode_part(const Figures& figures, const Part& part) {
  if (!part.image) return {{"type", "text"}, {"text", part.text}};
  return {{"type", "image_url"}, {"image_url", JsonObject{{"url", figures.data_url(part.image)}}}};
}

// Servers that render a chat template refuse a history whose arguments do not parse.
JsonObject encode_call(const ToolCall& tool_call, std::string_view id) {
  const JsonObject function{{"name", tool_call.name},
                            {"arguments", dump_json(arguments_object(tool_call.arguments))}};
  return {{"id", id}, {"type", "function"}, {"function", function}};
}

Json encode_message(const Outgoing& call, const Message& message) {
  if (const Json* own = own_turn(call, message)) return *own;
  JsonObject json{{"role", name_of(message.role)}};
  if (message.role == Role::Tool) {
    json["tool_call_id"] = wire_id(call, message.tool_call_id);
    json["content"] = text_of(result_in_words(message));
    return json;
  }
  json["content"] = string_or_parts(call, message.parts, encode_part);
  for (const auto& tool_call : message.tool_calls) {
    array_in(json, "tool_calls").push_back(encode_call(tool_call, wire_id(call, tool_call.id)));
  }
  return json;
}

JsonArray encode_messages(const Outgoing& call) {
  JsonArray messages;
  for (const Messages turn : turns(call.request.messages)) {
    for (const auto& message : turn) messages.push_back(encode_message(call, message));
    if (turn.front().role != Role::Tool) continue;
    if (const auto images = images_of_results(turn); !images.empty()) {
      messages.push_back(encode_message(call, {.role = Role::User, .parts = images}));
    }
  }
  return messages;
}

WireRequest encode(const Outgoing& call) {
  const ModelSpec& spec = call.spec;
  JsonObject body{{"model", spec.model}};
  body["messages"] = encode_messages(call);
  body[spec.output_cap_field] = spec.max_output_tokens;
  if (spec.temperature) body["temperature"] = *spec.temperature;
  if (!spec.effort.empty()) body["reasoning_effort"] = spec.effort;
  if (spec.sends_seed) body["seed"] = call.seed;
  for (const auto& tool : call.request.tools) {
    array_in(body, "tools")
        .push_back(JsonObject{{"type", "function"}, {"function", declare(tool, "parameters")}});
  }
  if (sends_schema(call)) {
    body["response_format"] =
        JsonObject{{"type", "json_schema"}, {"json_schema", named_schema(call)}};
  }
  if (spec.stream) {
    body["stream"] = true;
    body["stream_options"] = JsonObject{{"include_usage", true}};
  }
  return {.url = spec.base_url + "/chat/completions", .body = std::move(body)};
}

// A string, or the text parts of a list.
std::string content_text(const Json& message) {
  std::string text(text_at(message, "/content"));
  for (const auto& part : array_at(message, "/content")) text += text_at(part, "/text");
  return text;
}

// Adds a streamed piece to an entry: texts that arrive bit by bit are joined, the rest is kept.
void extend(const JsonObject& piece, JsonObject& entry) {
  constexpr std::array<std::string_view, 3> growing{"arguments", "text", "summary"};
  for (const auto& [key, value] : piece) {
    if (value.is_object()) {
      extend(value.get_object(), object_in(entry, key));
    } else if (value.is_string() && std::ranges::contains(growing, std::string_view(key))) {
      append_text(entry, key, value.get_string());
    } else if (!value.is_null() && as_text(entry[key]).empty()) {
      entry[key] = value;
    }
  }
}

// Some servers give every entry the same index, or none, so a piece may still begin a new one.
bool continues(const Json& piece, const Json& entry) {
  return std::ranges::all_of(std::array{"/id", "/type", "/data"}, [&](const char* pointer) {
    const auto later = text_at(piece, pointer), earlier = text_at(entry, pointer);
    return later.empty() || earlier.empty() || later == earlier;
  });
}

void fold_list(const Json& delta, const std::string& list, JsonObject& message) {
  for (const auto& piece : array_at(delta, '/' + list)) {
    JsonArray& entries = array_in(message, list);
    const auto found = std::find_if(entries.rbegin(), entries.rend(), [&](const Json& entry) {
      return integer_at(entry, "/index") == integer_at(piece, "/index");
    });
    const bool is_new = found == entries.rend() || !continues(piece, *found);
    extend(object_at(piece, ""),
           (is_new ? entries.emplace_back(JsonObject()) : *found).get_object());
  }
}

StreamProgress fold(const Json& event, JsonObject& whole) {
  JsonObject& choice = first_in(whole, "choices");
  JsonObject& message = object_in(choice, "message");
  const Json& delta = json_at(event, "/choices/0/delta");
  if (const auto text = content_text(delta); !text.empty()) append_text(message, "content", text);
  for (const std::string_view pointer : {"/reasoning", "/reasoning_content", "/refusal"}) {
    const auto text = text_at(delta, pointer);
    if (!text.empty()) append_text(message, pointer.substr(1), text);
  }
  fold_list(delta, "tool_calls", message);
  fold_list(delta, "reasoning_details", message);
  const auto progress = message.empty() ? StreamProgress::Nothing : StreamProgress::Output;
  const auto reason = text_at(event, "/choices/0/finish_reason");
  if (!reason.empty()) choice["finish_reason"] = reason;
  if (const Json& usage = json_at(event, "/usage"); usage.is_object()) whole["usage"] = usage;
  return reason.empty() ? progress : StreamProgress::Finished;
}

std::optional<Money> decode_charge(const Json& usage) {
  const auto usd = number_at(usage, "/cost");
  // With the user's own key behind OpenRouter, `cost` is only its fee.
  const auto upstream =
      flag_at(usage, "/is_byok") ? number_at(usage, "/cost_details/upstream_inference_cost") : 0.0;
  if (!usd || !upstream || *usd < 0 || *upstream < 0 || *usd + *upstream > 1e4) return std::nullopt;
  return Money::from_usd(*usd + *upstream);
}

// The message as it can be sent back: with whatever state the server put in it, and sound calls.
Json native_turn(const Json& message, const std::vector<ToolCall>& tool_calls) {
  JsonObject turn{{"role", "assistant"}, {"content", ""}};
  merge(object_at(message, ""), turn);
  if (tool_calls.empty()) turn.erase("tool_calls");
  for (std::size_t i = 0; i < tool_calls.size(); ++i) {
    JsonObject call = object_at(array_in(turn, "tool_calls")[i], "");
    call.erase("index");
    merge(encode_call(tool_calls[i], tool_calls[i].id), call);
    array_in(turn, "tool_calls")[i] = std::move(call);
  }
  return turn;
}

// As vLLM and llama-server each tell them, when training asks for them.
JsonArray sampled_tokens(const Json& choice) {
  JsonArray ids = array_at(choice, "/token_ids");
  for (const auto& token : array_at(choice, "/logprobs/content")) {
    if (const Json& id = json_at(token, "/id"); id.is_number()) ids.push_back(id);
  }
  return ids;
}

std::optional<Reply> decode(const Json& whole, const Request& request) {
  const Json& message = json_at(whole, "/choices/0/message");
  const auto reason = text_at(whole, "/choices/0/finish_reason");
  if (!message.is_object() && reason.empty()) return std::nullopt;
  const Json& usage = json_at(whole, "/usage");
  Reply reply{.text = content_text(message),
              .reasoning = std::string(text_at(message, "/reasoning_content")),
              .usage = to_usage({
                  .prompt = tokens_at(usage, "/prompt_tokens"),
                  .cache_read = tokens_at(usage, "/prompt_tokens_details/cached_tokens"),
                  .cache_write = tokens_at(usage, "/prompt_tokens_details/cache_write_tokens"),
                  .output = tokens_at(usage, "/completion_tokens"),
                  .reasoning = tokens_at(usage, "/completion_tokens_details/reasoning_tokens"),
                  .total = tokens_at(usage, "/total_tokens"),
              }),
              .charged = decode_charge(usage)};
  if (reply.reasoning.empty()) reply.reasoning = text_at(message, "/reasoning");
  for (const auto& call : array_at(message, "/tool_calls")) {
    add_call(request, text_at(call, "/id"), json_at(call, "/function"), "/arguments", reply);
  }
  const JsonArray ids = sampled_tokens(json_at(whole, "/choices/0"));
  if (!reply.tool_calls.empty() || !array_at(message, "/reasoning_details").empty() ||
      !ids.empty()) {
    reply.native.content = native_turn(message, reply.tool_calls);
    if (!ids.empty()) reply.native.content.as_object()["token_ids"] = ids;
  }
  const auto refusal = text_at(message, "/refusal");
  if (reason == "content_filter" || !refusal.empty()) {
    block(reply, refusal.empty() ? reason : refusal);
  } else if (reason == "length" || reason == "model_length" || reason == "abort") {
    reply.finish = Finish::Truncated;
  }
  return reply;
}

constexpr std::array<std::string_view, 5> cost_limits{"/max_tokens", "/max_completion_tokens",
                                                      "/n_predict", "/n", "/best_of"};

const Registered<Dialect> chat{
    {"chat", "Authorization: Bearer ", cost_limits, encode, fold, decode}};

}  // namespace

JsonObject as_chat(const Request& request) {
  const Figures figures(request);
  JsonObject chat = encode({{}, request, figures}).body;
  if (figures.empty()) return chat;
  const HttpBody body = figures.splice(dump_json(chat));
  std::string text(body.size(), '\0');
  body.read(0, text.data(), text.size());
  return parse_json(text).value().as_object();
}

}  // namespace orrery
