#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "tools/mcp/channel.hpp"

namespace orrery::mcp {

enum class Revision { Unknown, Stateless, Handshake };

// Lists and calls the tools of one server, which it starts when first needed and again after a
// failure. For one thread at a time.
class Client {
 public:
  using Connect = std::function<std::unique_ptr<Channel>()>;

  Client(Connect connect, Revision revision, std::stop_token stop)
      : connect_(std::move(connect)), revision_(revision), stop_(std::move(stop)) {}

  // All pages. It also finds out the revision.
  std::expected<JsonArray, Failure> list(Seconds timeout);
  // The result of tools/call for the tool that was listed as `entry`.
  std::expected<Json, Failure> call(const Json& entry, JsonObject arguments,
                                    std::optional<std::uint32_t> seed, Seconds timeout);

  Revision revision() const { return revision_; }

 private:
  using Answer = std::expected<Json, Failure>;

  Answer request(std::string_view method, JsonObject params, std::vector<std::string> headers,
                 Seconds timeout);
  Answer open(Seconds timeout);
  Answer discover(Seconds timeout, std::optional<Seconds> patience);
  Answer initialize(Seconds timeout);
  Exchange exchange(std::string_view method, JsonObject params, Seconds timeout);

  Connect connect_;
  Revision revision_;
  std::stop_token stop_;
  std::unique_ptr<Channel> channel_;
  std::string version_;
  std::int64_t last_id_ = 0;
};

}  // namespace orrery::mcp
