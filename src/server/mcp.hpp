#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "server/desk.hpp"

namespace orrery::server {

// MCP's Streamable HTTP in both revisions: the toolbox, and `ask`. Each session has a workspace,
// and clients of the revision without sessions share one. Thread-safe.
class McpRoute {
 public:
  explicit McpRoute(Desk& desk) : desk_(desk) {}

  Outgoing answer(const Incoming& request);

 private:
  struct Session;
  // Null unless it is there or `may_open`.
  std::shared_ptr<Session> session(const std::string& id, bool may_open);

  Desk& desk_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Session>> sessions_;
};

}  // namespace orrery::server
