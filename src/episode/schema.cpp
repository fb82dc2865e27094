#include "episode/schema.hpp"

namespace orrery {

Json SchemaWriter::object(JsonObject properties) const {
  if (support == SchemaSupport::None) return nullptr;
  JsonArray required;
  for (const auto& property : properties) required.emplace_back(property.key());
  return JsonObject{{"type", "object"},
                    {"properties", std::move(properties)},
                    {"required", std::move(required)},
                    {"additionalProperties", false}};
}

Json SchemaWriter::text(int max_characters) const {
  JsonObject schema{{"type", "string"}};
  if (support == SchemaSupport::Grammar) {
    schema["minLength"] = 1;
    schema["maxLength"] = max_characters;
  }
  return schema;
}

Json SchemaWriter::one_of(const std::vector<std::string_view>& texts) {
  return JsonObject{{"type", "string"}, {"enum", JsonArray(texts.begin(), texts.end())}};
}

Json SchemaWriter::or_null(Json schema) {
  JsonObject either;
  either["anyOf"] = JsonArray{std::move(schema), JsonObject{{"type", "null"}}};
  return either;
}

}  // namespace orrery
