#pragma once

#include <string>

#include "server/desk.hpp"
#include "server/mcp.hpp"
#include "server/viewer.hpp"

namespace orrery::server {

inline constexpr const char* key_variable = "ORRERY_API_KEY";

// Where to listen, and who may come.
class Door {
 public:
  // Any address but loopback is bad input without a key.
  Door(std::string host, int port);

  const std::string& host() const { return host_; }
  int port() const { return port_; }
  std::string url(int port) const;

  // Throws a Refusal unless the request is the user's own.
  void admit(const Incoming& request) const;

 private:
  std::string host_;
  int port_;
  std::string key_digest_;  // empty without a key
};

// Answers requests for as long as it lives.
class Server {
 public:
  Server(const Door& door, Desk& desk, const Path& store_folder);
  int port() const { return listener_.port(); }

 private:
  Outgoing route(const Incoming& request);

  Desk& desk_;
  McpRoute mcp_;
  Viewer viewer_;
  Listener listener_;
};

}  // namespace orrery::server
