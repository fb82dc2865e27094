#pragma once

#include <array>
#include <string>
#include <string_view>

#include "base/json.hpp"

// What MCP's clients and servers share.
namespace orrery::mcp {

// 2026-07-28 has no opening: each request names its version. Earlier ones open with `initialize`.
inline constexpr std::string_view stateless_version = "2026-07-28";
inline constexpr std::array<std::string_view, 4> handshake_versions{"2025-11-25", "2025-06-18",
                                                                    "2025-03-26", "2024-11-05"};

inline constexpr std::string_view version_key = "io.modelcontextprotocol/protocolVersion";
inline constexpr std::string_view capabilities_key = "io.modelcontextprotocol/clientCapabilities";

enum Code {
  ParseError = -32700,
  InvalidRequest = -32600,
  MethodNotFound = -32601,
  InvalidParams = -32602,
  HeaderMismatch = -32020,
  UnsupportedVersion = -32022,
};

JsonObject reply(const Json& id, Json result);
JsonObject error_reply(const Json& id, Code code, std::string_view message);

// The result of tools/call for a failure that the model should read.
JsonObject failure_result(std::string_view text);

}  // namespace orrery::mcp
