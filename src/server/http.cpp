#include "server/http.hpp"

#define CPPHTTPLIB_LISTEN_BACKLOG 4096
#define CPPHTTPLIB_KEEPALIVE_TIMEOUT_CHECK_INTERVAL_USECOND 500000
#include <httplib.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace orrery::server {
namespace {

constexpr int max_connections = 8192;
constexpr int silence_seconds = 30;
constexpr std::size_t max_held_bytes = 16 * max_body_bytes;
// Once parsed, "0," takes 24 bytes and "[]," more, so a body's size alone does not bound its
// memory.
constexpr int max_body_values = 4'000'000;

// cpp-httplib's own pool can leave a connection waiting behind others that idle.
class ThreadEach : public httplib::TaskQueue {
 public:
  bool enqueue(std::function<void()> connection) override try {
    const std::scoped_lock lock(mutex_);
    if (open_ == max_connections) return false;
    std::thread([this, connection = std::move(connection)] {
      connection();
      // Under the lock, since the queue may be gone as soon as that is released.
      const std::scoped_lock ending(mutex_);
      --open_;
      closed_.notify_all();
    }).detach();
    ++open_;
    return true;
  } catch (const std::system_error&) {
    return false;
  }

  void shutdown() override {
    std::unique_lock lock(mutex_);
    closed_.wait(lock, [&] { return open_ == 0; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable closed_;
  int open_ = 0;
};

std::string_view field(const Fields& fields, std::string_view name) {
  const auto found = fields.find(name);
  return found == fields.end() ? std::string_view() : found->second;
}

Refusal too_large() {
  return {413, "request_too_large",
          fmt::format("a request has at most {} MiB", max_body_bytes >> 20)};
}

// A request, and its body's share of the memory that all bodies may take.
struct Exchange {
  Exchange(const httplib::Request& request, std::atomic<std::size_t>& all_bodies)
      : incoming{request.method,
                 request.path,
                 {request.params.begin(), request.params.end()},
                 {},
                 {},
                 request.is_connection_closed},
        held(all_bodies) {
    for (const auto& [name, value] : request.headers) incoming.headers[lower(name)] = value;
  }
  Exchange(const Exchange&) = delete;
  ~Exchange() { held -= body.size(); }

  void read(const httplib::ContentReader& reader) {
    std::optional<Refusal> refusal;
    const bool whole = reader([&](const char* bytes, std::size_t count) {
      body.append(bytes, count);
      held += count;
      if (held > max_held_bytes)
        refusal.emplace(429, "overloaded", "too many large requests at once");
      if (body.size() > max_body_bytes) refusal = too_large();
      return !refusal;
    });
    if (!whole)
      throw refusal.value_or(Refusal(400, "invalid_body", "the request's body could not be read"));
    const auto starts_value = [](char c) { return c == ',' || c == '[' || c == '{'; };
    if (std::ranges::count_if(body, starts_value) > max_body_values) {
      throw Refusal(
          413, "request_too_large",
          fmt::format("a request has at most {} commas and opening brackets", max_body_values));
    }
    incoming.body = body;
  }

  Incoming incoming;
  std::string body;
  std::atomic<std::size_t>& held;
};

void refuse(const Refusal& refusal, httplib::Response& response) {
  response.status = refusal.status;
  response.set_content(dump_json(to_json(refusal)), "application/json");
  // OpenAI's clients would repeat a failed episode unasked, and so pay for it again.
  const bool passing = refusal.code == "overloaded" || refusal.code == "shutting_down";
  response.set_header(passing ? "Retry-After" : "x-should-retry", passing ? "1" : "false");
}

}  // namespace

std::string_view Incoming::header(std::string_view name) const { return field(headers, name); }
std::string_view Incoming::parameter(std::string_view name) const { return field(query, name); }

Refusal current_refusal() try { throw; } catch (const Refusal& refusal) {
  return refusal;
} catch (const std::exception& error) {
  const auto* own = dynamic_cast<const Error*>(&error);
  if (own && own->kind() == Error::Kind::BadInput) return {400, "invalid_request", error.what()};
  notice(error.what());
  return {500, "internal_error", error.what()};
}

Json to_json(const Refusal& refusal) {
  const std::string_view type = refusal.status >= 500   ? "server_error"
                                : refusal.status == 429 ? "rate_limit_error"
                                                        : "invalid_request_error";
  JsonObject error{{"message", valid_utf8_prefix(refusal.what())},
                   {"type", type},
                   {"param", nullptr},
                   {"code", refusal.code}};
  if (!refusal.parameter.empty()) error["param"] = refusal.parameter;
  return JsonObject{{"error", std::move(error)}};
}

struct Listener::Internals {
  void respond(const httplib::Request& request, httplib::Response& response,
               const httplib::ContentReader* reader) try {
    const auto exchange = std::make_shared<Exchange>(request, held_bytes);
    routes.admit(exchange->incoming);
    if (request.get_header_value_u64("Content-Length") > max_body_bytes) throw too_large();
    if (request.is_multipart_form_data()) throw bad_input("the body must be JSON, not a form");
    if (reader) exchange->read(*reader);
    Outgoing outgoing = routes.answer(exchange->incoming);
    response.status = outgoing.status;
    for (const auto& [name, value] : outgoing.headers) response.set_header(name, value);
    if (!outgoing.stream) return response.set_content(std::move(outgoing.body), outgoing.type);
    response.set_chunked_content_provider(
        outgoing.type,
        [exchange, stream = std::move(outgoing.stream)](std::size_t, httplib::DataSink& sink) {
          stream([&](std::string_view bytes) { return sink.write(bytes.data(), bytes.size()); });
          sink.done();
          return true;
        });
  } catch (const std::exception&) {
    refuse(current_refusal(), response);
  }

  Routes routes;
  std::atomic<std::size_t> held_bytes = 0;
  httplib::Server server;
  int port = 0;
  std::jthread accepting;
};

Listener::Listener(const std::string& host, int port, Routes routes)
    : internals_(std::make_unique<Internals>(std::move(routes))) {
  Internals& self = *internals_;
  httplib::Server& server = self.server;
  server.new_task_queue = [] { return new ThreadEach; };
  // The default would share the port with a server that already has it.
  server.set_socket_options(
      [](int socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
  server.set_tcp_nodelay(true).set_payload_max_length(4 * max_body_bytes);
  server.set_read_timeout(silence_seconds).set_write_timeout(silence_seconds);
  server.set_keep_alive_timeout(silence_seconds).set_keep_alive_max_count(100000);
  server.set_default_headers(
      {{"X-Content-Type-Options", "nosniff"}, {"Cross-Origin-Resource-Policy", "same-origin"}});
  server.set_pre_routing_handler([&self](const auto& request, auto& response) {
    if (request.method == "POST") return httplib::Server::HandlerResponse::Unhandled;
    self.respond(request, response, nullptr);
    return httplib::Server::HandlerResponse::Handled;
  });
  server.Post(".*", [&self](const httplib::Request& request, httplib::Response& response,
                            const httplib::ContentReader& reader) {
    self.respond(request, response, &reader);
  });
  self.port = port == 0                         ? server.bind_to_any_port(host)
              : server.bind_to_port(host, port) ? port
                                                : -1;
  if (self.port < 0)
    throw bad_input("cannot listen on {} port {}: {}", host, port, system_error_text());
  self.accepting = std::jthread([&server] { server.listen_after_bind(); });
  server.wait_until_ready();
}

Listener::~Listener() { internals_->server.stop(); }

int Listener::port() const { return internals_->port; }

}  // namespace orrery::server
