#include "tools/tool.hpp"

#include "base/names.hpp"

namespace orrery {
namespace {

JsonArray to_json(const std::vector<Port>& ports) {
  JsonArray array;
  for (const auto& port : ports) {
    JsonObject object{{"name", port.name}, {"type", port.type}};
    if (!port.unit.empty()) object["unit"] = port.unit;
    array.push_back(std::move(object));
  }
  return array;
}

}  // namespace

Json to_json(const Tool& tool) {
  return JsonObject{{"name", tool.name},
                    {"discipline", tool.discipline},
                    {"stage", name_of(tool.stage)},
                    {"description", tool.description},
                    {"inputs", to_json(tool.inputs)},
                    {"outputs", to_json(tool.outputs)},
                    {"schema", tool.schema},
                    {"example", tool.example}};
}

Json to_json(const ToolResult& result) {
  JsonObject json{{"is_error", result.is_error}, {"text", result.text}, {"value", result.value}};
  JsonArray files;
  for (const auto& file : result.files) {
    files.push_back(JsonObject{{"path", file.path}, {"hash", file.hash}, {"bytes", file.bytes}});
  }
  JsonArray images;
  for (const auto& image : result.images) images.emplace_back(image->hash);
  json["files"] = std::move(files);
  json["images"] = std::move(images);
  return json;
}

ToolResult tool_result_from_json(const Json& json) {
  ToolResult result{.is_error = flag_at(json, "/is_error"),
                    .text = std::string(text_at(json, "/text"))};
  result.value = json_at(json, "/value");
  for (const auto& file : array_at(json, "/files")) {
    result.files.push_back({std::string(text_at(file, "/path")),
                            std::string(text_at(file, "/hash")), integer_at(file, "/bytes")});
  }
  return result;
}

}  // namespace orrery
