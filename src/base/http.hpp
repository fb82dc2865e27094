#pragma once

#include <cstddef>
#include <expected>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace orrery {

// A request body in pieces, so that a figure shared by many calls is never copied or held encoded.
class HttpBody {
 public:
  void append(std::string text);
  // `bytes` must outlive the request.
  void append_as_base64(std::string_view bytes);

  std::size_t size() const;
  // Copies from `offset` into `out` and returns how much; 0 at the end.
  std::size_t read(std::size_t offset, char* out, std::size_t capacity) const;

 private:
  struct Piece {
    std::string text;
    std::string_view unencoded;
    std::size_t size = 0;
  };
  std::vector<Piece> pieces_;
};

struct HttpRequest {
  std::string url;
  std::vector<std::string> headers;  // "Name: value"
  HttpBody body;                     // POST if there is one, else GET
  std::string method;                // if set, used in place of those
  std::string unix_socket;           // if set, used in place of the URL's host
  int timeout_seconds = 600;         // the longest silence
};

struct HttpResponse {
  int status = 0;
  std::map<std::string, std::string, std::less<>> headers;  // names in lower case
  std::string body;

  std::string_view header(std::string_view name) const;
};

struct NetworkFailure {
  std::string message;
  bool request_sent = false;  // the server may have acted on it
};

// Reuses connections, follows no redirect, never sends a loopback request through a proxy, and
// takes replies of up to 64 MiB. Thread-safe. Throws interrupted() on a stop.
std::expected<HttpResponse, NetworkFailure> send_http(const HttpRequest& request,
                                                      const std::stop_token& stop);

struct Url {
  std::string host;
  std::string port;  // empty if not written
  bool has_credentials = false;
  bool is_loopback = false;
};

// An http or https URL; otherwise why it is none.
std::expected<Url, std::string> parse_url(const std::string& url);

}  // namespace orrery
