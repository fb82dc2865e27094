#include "tools/mcp/protocol.hpp"

namespace orrery::mcp {

JsonObject reply(const Json& id, Json result) {
  JsonObject message{{"jsonrpc", "2.0"}, {"id", id}};
  message["result"] = std::move(result);
  return message;
}

JsonObject error_reply(const Json& id, Code code, std::string_view message) {
  return {{"jsonrpc", "2.0"},
          {"id", id},
          {"error", JsonObject{{"code", static_cast<int>(code)}, {"message", message}}}};
}

JsonObject failure_result(std::string_view text) {
  return {{"content", JsonArray(1, JsonObject{{"type", "text"}, {"text", text}})},
          {"isError", true}};
}

}  // namespace orrery::mcp
