#include "models/call.hpp"

namespace orrery {

Json to_json(const Failure& failure) {
  return JsonObject{{"kind", name_of(failure.kind)}, {"message", failure.message}};
}

Failure failure_from_json(const Json& json) {
  return {.kind = from_name<Failure::Kind>(text_at(json, "/kind")).value(),
          .message = std::string(text_at(json, "/message"))};
}

Json to_json(const Call& call) {
  JsonObject json{{"model", call.model}, {"key", call.key}, {"cost_usd", call.cost.usd()}};
  json[call.reply ? "reply" : "failure"] =
      call.reply ? to_json(*call.reply) : to_json(call.reply.error());
  return json;
}

Call call_from_json(const Json& json) {
  Call call{.model = std::string(text_at(json, "/model")),
            .key = std::string(text_at(json, "/key")),
            .cost = Money::from_usd(number_at(json, "/cost_usd").value_or(0))};
  if (const Json& reply = json_at(json, "/reply"); reply.is_object()) {
    call.reply = reply_from_json(reply);
  } else {
    call.reply = std::unexpected(failure_from_json(json_at(json, "/failure")));
  }
  return call;
}

Json reply_settings(const Model& model) {
  const ModelSpec& spec = model.spec();
  JsonObject json{{"identity", model.identity()},
                  {"api", spec.api},
                  {"schema", name_of(spec.schema)},
                  {"max_output_tokens", spec.max_output_tokens}};
  if (spec.temperature) json["temperature"] = *spec.temperature;
  if (!spec.effort.empty()) json["effort"] = spec.effort;
  if (!spec.extra_body.empty()) json["extra_body"] = spec.extra_body;
  for (const auto& argument : spec.server_arguments) {
    json.emplace("server_arguments", JsonArray()).first->value().as_array().emplace_back(argument);
  }
  return json;
}

std::int64_t prompt_token_bound(const Request& request, const ModelSpec& spec) {
  // Providers add role marks, and instructions of their own for a schema or for tools.
  constexpr std::size_t per_item = 16;
  constexpr std::size_t instructions = 600;
  std::size_t tokens = 0;
  for (const auto& message : request.messages) {
    for (const auto& part : message.parts) {
      tokens += per_item + (part.image ? spec.image_tokens : part.text.size());
    }
    for (const auto& call : message.tool_calls) {
      tokens += per_item + call.name.size() + call.arguments.size();
    }
    if (!message.native.content.is_null()) tokens += dump_json(message.native.content).size();
  }
  for (const auto& tool : request.tools) {
    tokens += per_item + tool.name.size() + tool.description.size();
    tokens += dump_json(tool.parameters).size();
  }
  if (!request.tools.empty()) tokens += instructions;
  if (!request.schema.is_null()) tokens += instructions + dump_json(request.schema).size();
  return static_cast<std::int64_t>(tokens);
}

}  // namespace orrery
