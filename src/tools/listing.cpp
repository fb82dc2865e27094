#include "tools/listing.hpp"

#include <fmt/format.h>

#include "base/names.hpp"

namespace orrery {
namespace {

std::vector<Port> read_ports(const JsonArray& array) {
  std::vector<Port> ports;
  for (const auto& port : array) {
    ports.push_back({std::string(text_at(port, "/name")), std::string(text_at(port, "/type")),
                     std::string(text_at(port, "/unit"))});
  }
  return ports;
}

void note_unit(JsonObject& schema, std::string_view unit) {
  const auto description = as_text(schema["description"]);
  const auto note = fmt::format("In {}, or text with another unit.", unit);
  if (description.contains(note)) return;
  schema["description"] = description.empty() ? note : fmt::format("{} {}", description, note);
}

// Lets a reference or a quantity stand for any part of a value.
void allow_text(Json& schema) {
  auto* object = schema.if_object();
  if (!object || object->contains("enum")) return;
  if (const auto* unit = object->if_contains("unit")) {
    note_unit(*object, as_text(*unit));
    object->erase("unit");
  }
  for (const char* key : {"items", "additionalProperties"}) {
    if (auto* inner = object->if_contains(key)) allow_text(*inner);
  }
  if (auto* choices = object->if_contains("anyOf"); choices && choices->is_array()) {
    for (auto& choice : choices->get_array()) allow_text(choice);
  }
  if (auto* members = object->if_contains("properties"); members && members->is_object()) {
    for (auto& member : members->get_object()) allow_text(member.value());
  }
  auto* type = object->if_contains("type");
  if (!type || *type == "string" || *type == "boolean" || *type == "null") return;
  if (!type->is_array()) *type = JsonArray(1, *type);
  auto& types = type->get_array();
  if (std::ranges::find(types, Json("string")) == types.end()) types.emplace_back("string");
}

void widen(Json& property, const Port& port) {
  if (!property.is_object() || (port.type.empty() && port.unit.empty())) return;
  allow_text(property);
  if (!port.unit.empty()) note_unit(property.get_object(), port.unit);
}

}  // namespace

JsonObject to_listing(const Tool& tool) {
  auto declared = to_json(tool).as_object();
  for (const auto* key : {"name", "description", "schema"}) declared.erase(key);
  return {{"name", tool.name},
          {"description", tool.description},
          {"inputSchema", tool.schema},
          {"_meta", JsonObject{{"orrery/tool", std::move(declared)}}}};
}

Tool from_listing(const Json& entry) {
  const Json& declared = json_at(entry, "/_meta/orrery~1tool");
  Tool tool{.name = std::string(text_at(entry, "/name")),
            .description = std::string(text_at(entry, "/description")),
            .discipline = std::string(text_at(declared, "/discipline")),
            .stage = from_name<Stage>(text_at(declared, "/stage")).value_or(Stage::Computation),
            .inputs = read_ports(array_at(declared, "/inputs")),
            .outputs = read_ports(array_at(declared, "/outputs"))};
  tool.example = json_at(declared, "/example");
  if (tool.discipline.empty()) tool.discipline = "general";
  // Providers refuse a schema that is not an object with properties.
  auto& schema = tool.schema.emplace_object() = object_at(entry, "/inputSchema");
  schema["type"] = "object";
  auto& properties = schema["properties"];
  if (!properties.is_object()) properties.emplace_object();
  for (const auto& port : tool.inputs) {
    if (auto* property = properties.get_object().if_contains(port.name)) widen(*property, port);
  }
  return tool;
}

}  // namespace orrery
