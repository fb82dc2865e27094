#include "tools/mcp/protocol.hpp"

#include <simdutf.h>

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

std::string to_base64(std::string_view bytes) {
  std::string text(simdutf::base64_length_from_binary(bytes.size()), '\0');
  simdutf::binary_to_base64(bytes.data(), bytes.size(), text.data());
  return text;
}

std::string from_base64(std::string_view text) {
  std::string bytes(simdutf::maximal_binary_length_from_base64(text.data(), text.size()), '\0');
  const auto result = simdutf::base64_to_binary(text.data(), text.size(), bytes.data());
  bytes.resize(result.error == simdutf::SUCCESS ? result.count : 0);
  return bytes;
}

}  // namespace orrery::mcp
