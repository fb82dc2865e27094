#pragma once

#include <expected>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace orrery::mcp {

struct Service {
  std::string instructions;
  std::function<JsonArray()> list;
  // The result of tools/call. The error is for a tool that does not exist.
  std::function<std::expected<JsonObject, std::string>(std::string_view name,
                                                       const Json& arguments)>
      call;
};

// Answers one client in either revision, whatever carries the messages. For one thread at a time.
class Server {
 public:
  explicit Server(Service service, bool initialized = false)
      : service_(std::move(service)), initialized_(initialized) {}

  // Nothing for a notification or a response.
  std::optional<JsonObject> answer(std::string_view message);

 private:
  JsonObject dispatch(const Json& id, std::string_view method, const Json& params);
  JsonObject initialize(const Json& params);
  JsonObject call(const Json& id, const Json& params, bool stateless) const;

  Service service_;
  bool initialized_;
};

// Answers the lines of standard input on standard output, until the input ends. Throws if it is
// stopped.
void serve_standard_streams(Server server, const std::stop_token& stop = {});

}  // namespace orrery::mcp
