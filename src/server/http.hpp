#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/json.hpp"

// HTTP as the routes see it. It keeps cpp-httplib, which is slow to compile, in one file.
namespace orrery::server {

inline constexpr std::size_t max_body_bytes = std::size_t{32} << 20;

using Fields = std::map<std::string, std::string, std::less<>>;

struct Incoming {
  std::string method;
  std::string path;
  Fields query;
  Fields headers;  // names in lower case
  std::string_view body;
  std::function<bool()> is_gone;  // whether the client has hung up

  // Empty if absent.
  std::string_view header(std::string_view name) const;
  std::string_view parameter(std::string_view name) const;
};

// False once the client is gone.
using Send = std::function<bool(std::string_view)>;

struct Outgoing {
  int status = 200;
  std::string type = "application/json";
  std::string body;
  Fields headers;
  // If set, it writes the body piece by piece, while the Incoming still lives. It must not throw.
  std::function<void(const Send&)> stream;
};

// Thrown by a route; the client gets it as an error in OpenAI's shape.
struct Refusal : std::runtime_error {
  Refusal(int http_status, std::string_view error_code, const std::string& message,
          std::string parameter_name = "")
      : std::runtime_error(message),
        status(http_status),
        code(error_code),
        parameter(std::move(parameter_name)) {}

  int status;
  std::string_view code;  // a literal
  std::string parameter;
};

// For the exception being handled: bad input is the client's fault, and anything else ours.
Refusal current_refusal();
Json to_json(const Refusal& refusal);

// Each connection has a thread, so that a slow one holds up no other.
class Listener {
 public:
  struct Routes {
    std::function<void(const Incoming&)> admit;  // sees no body, which is read only if it returns
    std::function<Outgoing(const Incoming&)> answer;
  };

  // Port 0 takes a free one. It accepts connections until it is destroyed.
  Listener(const std::string& host, int port, Routes routes);
  ~Listener();
  int port() const;

 private:
  struct Internals;
  std::unique_ptr<Internals> internals_;
};

}  // namespace orrery::server
