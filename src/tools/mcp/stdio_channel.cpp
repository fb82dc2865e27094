#include "tools/mcp/channel.hpp"
#include "tools/mcp/protocol.hpp"
#include "tools/sandbox/worker.hpp"

namespace orrery::mcp {
namespace {

Failure to_failure(const WorkerFailure& failure) {
  return {failure.had_started ? Failure::Kind::Tool : Failure::Kind::Unavailable,
          failure.errors.empty() ? failure.message : failure.message + ":\n" + failure.errors};
}

class StdioChannel : public Channel {
 public:
  StdioChannel(std::unique_ptr<Worker> worker, WholeFloats floats)
      : worker_(std::move(worker)), floats_(floats) {}

  std::expected<Json, Failure> send(const Exchange& exchange,
                                    const std::stop_token& stop) override {
    worker_->send(dump_json(exchange.message, floats_));
    const Json& id = json_at(exchange.message, "/id");
    if (id.is_null()) return Json();
    const auto start = Clock::now();
    const Seconds timeout = exchange.patience.value_or(exchange.timeout);
    for (Seconds left = timeout; left > Seconds(0); left = timeout - (Clock::now() - start)) {
      const auto line = worker_->poll(left, stop);
      if (!line) return std::unexpected(to_failure(line.error()));
      if (!*line) break;
      auto message = parse_json(**line);
      // Servers print banners and logs, though they should not.
      if (!message && !(*line)->contains("\"jsonrpc\"")) continue;
      if (!message) {
        return std::unexpected(
            Failure{Failure::Kind::Tool, "gave a reply that is not JSON: " + message.error()});
      }
      if (!json_at(*message, "/method").is_null()) {
        answer_server(*message);
      } else if (json_at(*message, "/id") == id) {
        return std::move(*message);
      }
    }
    return std::unexpected(Failure{exchange.patience ? Failure::Kind::Refused : Failure::Kind::Tool,
                                   fmt::format("did not answer within {:g} s", timeout.count())});
  }

 private:
  void answer_server(const Json& request) {
    const Json& id = json_at(request, "/id");
    if (id.is_null()) return;
    worker_->send(dump_json(text_at(request, "/method") == "ping"
                                ? reply(id, JsonObject())
                                : error_reply(id, MethodNotFound, "this client only calls tools")));
  }

  std::unique_ptr<Worker> worker_;
  WholeFloats floats_;
};

}  // namespace

std::unique_ptr<Channel> stdio_channel(std::unique_ptr<Worker> worker, WholeFloats floats) {
  return std::make_unique<StdioChannel>(std::move(worker), floats);
}

}  // namespace orrery::mcp
