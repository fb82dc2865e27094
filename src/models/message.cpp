#include "models/message.hpp"

#include <algorithm>

#include "base/names.hpp"

namespace orrery {
namespace {

void add_turn(const std::vector<ToolCall>& calls, const NativeTurn& native, JsonObject& json) {
  JsonArray listed;
  for (const auto& call : calls) {
    listed.push_back(
        JsonObject{{"id", call.id}, {"name", call.name}, {"arguments", call.arguments}});
  }
  if (!listed.empty()) json["tool_calls"] = std::move(listed);
  if (!native.content.is_null()) {
    json["native"] = JsonObject{{"model", native.model}, {"content", native.content}};
  }
}

Json to_json(const Message& message) {
  JsonArray parts;
  for (const auto& part : message.parts) {
    parts.push_back(part.image ? JsonObject{{"image", part.image->hash}}
                               : JsonObject{{"text", part.text}});
  }
  JsonObject json{{"role", name_of(message.role)}};
  json["parts"] = std::move(parts);
  add_turn(message.tool_calls, message.native, json);
  if (message.role == Role::Tool) {
    json["tool_call_id"] = message.tool_call_id;
    json["tool_name"] = message.tool_name;
    json["is_error"] = message.is_error;
  }
  return json;
}

}  // namespace

void add_paragraph(std::string_view paragraph, std::string& text) {
  if (!text.empty() && !paragraph.empty()) text += "\n\n";
  text += paragraph;
}

std::string text_of(std::span<const Part> parts) {
  std::string text;
  for (const auto& part : parts) {
    if (!part.image) add_paragraph(part.text, text);
  }
  return text;
}

bool has_image(std::span<const Part> parts) {
  return std::ranges::any_of(parts, [](const Part& part) { return part.image != nullptr; });
}

std::vector<Part> result_in_words(const Message& result) {
  std::vector<Part> parts = result.parts;
  if (result.is_error) parts.insert(parts.begin(), {.text = "The tool failed."});
  return parts;
}

Message as_message(const Reply& reply) {
  Message message{.role = Role::Assistant, .tool_calls = reply.tool_calls, .native = reply.native};
  if (!reply.text.empty()) message.parts.push_back({.text = reply.text});
  return message;
}

Json to_json(const Request& request) {
  JsonObject json;
  auto& messages = json["messages"].emplace_array();
  for (const auto& message : request.messages) messages.push_back(to_json(message));
  if (!request.schema.is_null()) json["schema"] = request.schema;
  JsonArray tools;
  for (const auto& tool : request.tools) {
    tools.push_back(JsonObject{
        {"name", tool.name}, {"description", tool.description}, {"parameters", tool.parameters}});
  }
  if (!tools.empty()) json["tools"] = std::move(tools);
  return json;
}

Json to_json(const Reply& reply) {
  JsonObject json{{"text", reply.text}, {"finish", name_of(reply.finish)}};
  if (!reply.reasoning.empty()) json["reasoning"] = reply.reasoning;
  add_turn(reply.tool_calls, reply.native, json);
  if (const auto& usage = reply.usage) {
    json["usage"] = JsonObject{{"input", usage->input},
                               {"cache_read", usage->cache_read},
                               {"cache_write", usage->cache_write},
                               {"output", usage->output},
                               {"reasoning", usage->reasoning}};
  }
  if (reply.charged) json["charged_usd"] = reply.charged->usd();
  return json;
}

Reply reply_from_json(const Json& json) {
  Reply reply{
      .text = std::string(text_at(json, "/text")),
      .reasoning = std::string(text_at(json, "/reasoning")),
      .finish = from_name<Finish>(text_at(json, "/finish")).value(),
      .charged = number_at(json, "/charged_usd").transform(Money::from_usd),
      .native = {std::string(text_at(json, "/native/model")), json_at(json, "/native/content")}};
  for (const auto& call : array_at(json, "/tool_calls")) {
    reply.tool_calls.push_back({std::string(text_at(call, "/id")),
                                std::string(text_at(call, "/name")),
                                std::string(text_at(call, "/arguments"))});
  }
  if (const Json& usage = json_at(json, "/usage"); usage.is_object()) {
    reply.usage = {.input = integer_at(usage, "/input"),
                   .cache_read = integer_at(usage, "/cache_read"),
                   .cache_write = integer_at(usage, "/cache_write"),
                   .output = integer_at(usage, "/output"),
                   .reasoning = integer_at(usage, "/reasoning")};
  }
  return reply;
}

}  // namespace orrery
