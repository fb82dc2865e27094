#include <algorithm>
#include <condition_variable>
#include <thread>
#include <tuple>

#include "base/base64.hpp"
#include "base/event_stream.hpp"
#include "base/http.hpp"
#include "base/text.hpp"
#include "tools/mcp/channel.hpp"
#include "tools/mcp/protocol.hpp"

namespace orrery::mcp {
namespace {

using Kind = Failure::Kind;

// send_http's own limit is on silence, which a stream of keep-alives never reaches.
std::expected<HttpResponse, Failure> send_within(const HttpRequest& request, Seconds timeout,
                                                 const std::stop_token& stop) {
  std::stop_source cancel;
  const std::stop_callback forward(stop, [&] { cancel.request_stop(); });
  const std::jthread timer([&](const std::stop_token& done) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, done, timeout, [] { return false; });
    cancel.request_stop();
  });
  try {
    return send_http(request, cancel.get_token()).transform_error([](const NetworkFailure& why) {
      return Failure{Kind::Unavailable, "could not be reached: " + why.message};
    });
  } catch (const Error& error) {
    if (stop.stop_requested() || error.kind() != Error::Kind::Stopped) throw;
    return std::unexpected(
        Failure{Kind::Tool, fmt::format("did not answer within {:g} s", timeout.count())});
  }
}

// The response in a body of JSON or of server-sent events; null if there is none.
Json find_response(const HttpResponse& response, const Json& id) {
  if (!response.header("content-type").starts_with("text/event-stream")) {
    auto message = parse_json(response.body).value_or(Json());
    return text_at(message, "/jsonrpc") == "2.0" ? message : Json();
  }
  std::string_view stream = response.body;
  while (!stream.empty()) {
    auto message = parse_json(next_event(stream)).value_or(Json());
    if (json_at(message, "/id") == id && json_at(message, "/method").is_null()) return message;
  }
  return {};
}

class HttpChannel : public Channel {
 public:
  HttpChannel(std::string url, std::map<std::string, std::string> headers)
      : url_(std::move(url)), secret_headers_(std::move(headers)) {}

  ~HttpChannel() override {
    if (session_.empty()) return;
    HttpRequest farewell = request(version_);
    farewell.method = "DELETE";
    std::ignore = send_within(farewell, Seconds(2), {});
  }

  std::expected<Json, Failure> send(const Exchange& exchange,
                                    const std::stop_token& stop) override {
    version_ = exchange.version;
    HttpRequest post = request(version_);
    post.headers.append_range(exchange.headers);
    post.body.append(dump_json(exchange.message));
    auto response = send_within(post, exchange.timeout, stop);
    if (!response) return std::unexpected(response.error());
    const int status = response->status;
    if (status == 404 && !session_.empty()) {
      session_.clear();
      return std::unexpected(Failure{Kind::SessionLost, "lost its session"});
    }
    if (text_at(exchange.message, "/method") == "initialize") {
      const auto session = response->header("mcp-session-id");
      session_ = session.substr(0, session.find_first_of("\r\n"));
    }
    const Json& id = json_at(exchange.message, "/id");
    if (id.is_null() && status < 300) return Json();
    hide_secrets(response->body);
    const bool passing = status == 401 || status == 403 || status == 429 || status >= 500;
    if (Json message = find_response(*response, id); !message.is_null() && !passing) return message;
    return std::unexpected(
        Failure{status >= 400 && !passing ? Kind::Refused : Kind::Unavailable,
                fmt::format("answered HTTP {}: {}", status,
                            clip(collapse_space(valid_utf8_prefix(response->body)), 300))});
  }

 private:
  HttpRequest request(std::string_view version) const {
    HttpRequest request{.url = url_,
                        .headers = {"Content-Type: application/json",
                                    "Accept: application/json, text/event-stream"},
                        .timeout_seconds = 86400};
    for (const auto& [name, value] : secret_headers_) {
      request.headers.push_back(fmt::format("{}: {}", name, value));
    }
    if (!version.empty())
      request.headers.push_back(encoded_header("MCP-Protocol-Version", version));
    if (!session_.empty()) request.headers.push_back("MCP-Session-Id: " + session_);
    return request;
  }

  // A server may quote the key that it refuses. A short value is no key, and may occur in results.
  void hide_secrets(std::string& text) const {
    for (const auto& [name, value] : secret_headers_) {
      const auto secret = split(value, ' ').back();
      if (secret.size() >= 12) text = replace_all(text, secret, "[key]");
    }
  }

  std::string url_;
  std::map<std::string, std::string> secret_headers_;
  std::string version_;
  std::string session_;
};

}  // namespace

std::unique_ptr<Channel> http_channel(std::string url, std::map<std::string, std::string> headers) {
  return std::make_unique<HttpChannel>(std::move(url), std::move(headers));
}

std::string encoded_header(std::string_view name, std::string_view value) {
  const bool plain = std::ranges::all_of(value, [](char c) { return c >= ' ' && c <= '~'; }) &&
                     trim(value) == value && !value.starts_with("=?base64?");
  if (plain && !value.empty()) return fmt::format("{}: {}", name, value);
  return fmt::format("{}: =?base64?{}?=", name, to_base64(value));
}

}  // namespace orrery::mcp
