#include "tools/service.hpp"

#include "base/base64.hpp"
#include "base/embedded.hpp"
#include "base/setting.hpp"
#include "tools/listing.hpp"
#include "tools/mcp/protocol.hpp"

namespace orrery {
namespace {

JsonObject to_mcp(ToolResult result) {
  JsonArray content(1, JsonObject{{"type", "text"}, {"text", result.text}});
  for (const auto& image : result.images) {
    content.push_back(JsonObject{
        {"type", "image"}, {"data", to_base64(image->bytes)}, {"mimeType", image->media_type}});
  }
  JsonObject reply{{"content", std::move(content)}, {"isError", result.is_error}};
  if (result.value.is_object()) {
    reply["structuredContent"] = std::move(result.value);
  } else if (!result.value.is_null()) {
    reply["structuredContent"].emplace_object()["result"] = std::move(result.value);
  }
  return reply;
}

}  // namespace

mcp::Service tool_service(Instance& instance) {
  const auto list = [&instance] {
    JsonArray entries;
    for (const auto& tool : instance.toolbox().tools()) entries.push_back(to_listing(tool));
    return entries;
  };
  const auto call = [&instance](std::string_view name,
                                const Json& arguments) -> std::expected<JsonObject, std::string> {
    if (!instance.toolbox().find(name)) return std::unexpected(instance.toolbox().unknown(name));
    return to_mcp(instance.call(name, arguments));
  };
  const Setting prompts = parse_toml(embedded_files().at("prompts/tools.toml"), "tools.toml");
  return {prompts.find("argument_guide")->text(), list, call};
}

}  // namespace orrery
