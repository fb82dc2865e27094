// OpenAI's Responses API, with nothing kept on the server.

#include <array>

#include "models/providers/dialect.hpp"

namespace orrery {
namespace {

JsonObject encode_part(const Figures& figures, const Part& part) {
  if (!part.image) return {{"type", "input_text"}, {"text", part.text}};
  return {{"type", "input_image"}, {"image_url", figures.data_url(part.image)}, {"detail", "auto"}};
}

void add_items(const Outgoing& call, const Message& message, JsonArray& input) {
  if (const Json* own = own_turn(call, message)) {
    for (const auto& item : array_at(*own, "")) input.push_back(item);
    return;
  }
  if (message.role == Role::Tool) {
    input.push_back(
        JsonObject{{"type", "function_call_output"},
                   {"call_id", wire_id(call, message.tool_call_id)},
                   {"output", string_or_parts(call, result_in_words(message), encode_part)}});
    return;
  }
  if (!message.parts.empty()) {
    input.push_back(JsonObject{{"role", name_of(message.role)},
                               {"content", string_or_parts(call, message.parts, encode_part)}});
  }
  for (const auto& tool_call : message.tool_calls) {
    input.push_back(JsonObject{{"type", "function_call"},
                               {"call_id", wire_id(call, tool_call.id)},
                               {"name", tool_call.name},
                               {"arguments", dump_json(arguments_object(tool_call.arguments))}});
  }
}

WireRequest encode(const Outgoing& call) {
  const ModelSpec& spec = call.spec;
  const Messages messages = call.request.messages;
  const Messages system = preamble(messages);
  JsonObject body{
      {"model", spec.model}, {"max_output_tokens", spec.max_output_tokens}, {"store", false}};
  array_in(body, "include").emplace_back("reasoning.encrypted_content");
  if (!system.empty()) body["instructions"] = text_of(system);
  JsonArray& input = array_in(body, "input");
  for (const auto& message : messages.subspan(system.size())) add_items(call, message, input);
  if (spec.temperature) body["temperature"] = *spec.temperature;
  if (!spec.effort.empty()) object_in(body, "reasoning")["effort"] = spec.effort;
  for (const auto& tool : call.request.tools) {
    JsonObject json = declare(tool, "parameters");
    json["type"] = "function";
    json["strict"] = false;  // by default this API would make every parameter required
    array_in(body, "tools").push_back(std::move(json));
  }
  if (sends_schema(call)) {
    JsonObject format = named_schema(call);
    format["type"] = "json_schema";
    object_in(body, "text")["format"] = std::move(format);
  }
  if (spec.stream) body["stream"] = true;
  return {.url = spec.base_url + "/responses", .body = std::move(body)};
}

// Only an item's last event is sure to hold all of its encrypted reasoning.
StreamProgress fold(const Json& event, JsonObject& whole) {
  const auto type = text_at(event, "/type");
  if (type == "response.output_item.done") {
    array_in(whole, "output").push_back(json_at(event, "/item"));
  } else if (type == "response.completed" || type == "response.incomplete") {
    for (const auto& [key, value] : object_at(event, "/response")) whole.emplace(key, value);
    return StreamProgress::Finished;
  }
  return type.starts_with("response.output_") ? StreamProgress::Output : StreamProgress::Nothing;
}

void add_message(const Json& item, Reply& reply) {
  std::string text;
  for (const auto& part : array_at(item, "/content")) {
    if (text_at(part, "/type") == "refusal") reply.finish = Finish::Blocked;
    text.append(text_at(part, "/text")).append(text_at(part, "/refusal"));
  }
  // Commentary announces work to come, and would spoil a structured answer.
  add_paragraph(text, text_at(item, "/phase") == "commentary" ? reply.reasoning : reply.text);
}

std::optional<Reply> decode(const Json& whole, const Request& request) {
  const Json& output = json_at(whole, "/output");
  const auto status = text_at(whole, "/status");
  if (!output.is_array() || status == "queued" || status == "in_progress") return std::nullopt;
  const Json& usage = json_at(whole, "/usage");
  Reply reply{.usage = to_usage({
                  .prompt = tokens_at(usage, "/input_tokens"),
                  .cache_read = tokens_at(usage, "/input_tokens_details/cached_tokens"),
                  .cache_write = tokens_at(usage, "/input_tokens_details/cache_write_tokens"),
                  .output = tokens_at(usage, "/output_tokens"),
                  .reasoning = tokens_at(usage, "/output_tokens_details/reasoning_tokens"),
                  .total = tokens_at(usage, "/total_tokens"),
              })};
  bool has_state = false;
  for (const auto& item : output.get_array()) {
    const auto type = text_at(item, "/type");
    if (type == "message") {
      add_message(item, reply);
    } else if (type == "function_call") {
      add_call(request, text_at(item, "/call_id"), item, "/arguments", reply);
    } else if (type == "reasoning") {
      for (const auto* list : {"/summary", "/content"}) {
        for (const auto& part : array_at(item, list)) {
          add_paragraph(text_at(part, "/text"), reply.reasoning);
        }
      }
    }
    has_state |= !text_at(item, "/encrypted_content").empty() || !text_at(item, "/phase").empty();
  }
  if (has_state || !reply.tool_calls.empty()) reply.native.content = output;
  if (text_at(whole, "/incomplete_details/reason") == "content_filter") {
    block(reply, "content_filter");
  } else if (reply.finish == Finish::Done && !status.empty() && status != "completed") {
    reply.finish = Finish::Truncated;
  }
  return reply;
}

constexpr std::array<std::string_view, 1> cost_limits{"/max_output_tokens"};

const Registered<Dialect> responses{
    {"responses", "Authorization: Bearer ", cost_limits, encode, fold, decode}};

}  // namespace
}  // namespace orrery
