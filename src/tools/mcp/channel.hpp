#pragma once

#include <expected>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/json.hpp"

namespace orrery {
class Worker;
}

namespace orrery::mcp {

struct Failure {
  enum class Kind {
    Tool,         // it hung or crashed, as it would again
    Unavailable,  // the machine or the network failed, so the result is not one to keep
    Refused,      // by a server that may speak the other revision
    SessionLost,  // the request was not acted on; open anew
  };
  Kind kind;
  std::string message;  // completes "the tool ..."
};

struct Exchange {
  Json message;
  std::string_view version;          // that has been agreed on; empty for `initialize`
  std::vector<std::string> headers;  // that HTTP adds
  Seconds timeout;
  // If set, silence for so long on standard output is a refusal, and the server lives on.
  std::optional<Seconds> patience;
};

// Carries messages to one server. After a failure other than a refusal, it is of no more use.
class Channel {
 public:
  virtual ~Channel() = default;
  // The response, or null for a notification. Throws interrupted() on a stop.
  virtual std::expected<Json, Failure> send(const Exchange& exchange,
                                            const std::stop_token& stop) = 0;
};

std::unique_ptr<Channel> stdio_channel(std::unique_ptr<Worker> worker,
                                       WholeFloats floats = WholeFloats::Bare);
std::unique_ptr<Channel> http_channel(std::string url, std::map<std::string, std::string> headers);

// "Name: value", with a value that is not plain ASCII in base64.
std::string encoded_header(std::string_view name, std::string_view value);

}  // namespace orrery::mcp
