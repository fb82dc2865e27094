#include "base/http.hpp"

#include <arpa/inet.h>
#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_reply_bytes = std::size_t{64} << 20;

template <auto Free>
struct Freeing {
  void operator()(auto* pointer) const { Free(pointer); }
};

// libcurl cannot share live connections between threads, so threads take turns with whole clients.
// The multi handle holds the connections, and lets a stop wake the transfer at once.
struct Client {
  std::unique_ptr<CURLM, Freeing<curl_multi_cleanup>> multi{curl_multi_init()};
  std::unique_ptr<CURL, Freeing<curl_easy_cleanup>> easy{curl_easy_init()};
};

class ClientPool {
 public:
  ClientPool() { curl_global_init(CURL_GLOBAL_DEFAULT); }

  Client take() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return {};
    }
    Client client = std::move(idle_.back());
    idle_.pop_back();
    return client;
  }

  void give_back(Client client) {
    curl_easy_reset(client.easy.get());
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(client));
  }

 private:
  std::mutex mutex_;
  std::vector<Client> idle_;
};

struct Transfer {
  const HttpBody& body;
  std::size_t offset = 0;
  HttpResponse response;
  std::unique_ptr<curl_slist, Freeing<curl_slist_free_all>> headers;
  std::array<char, CURL_ERROR_SIZE> error{};
};

std::size_t on_read(char* out, std::size_t, std::size_t capacity, Transfer* transfer) {
  const auto count = transfer->body.read(transfer->offset, out, capacity);
  transfer->offset += count;
  return count;
}

// libcurl sends a request again when a kept connection closes without a reply. One that went out
// whole may have been billed, so repeating it is the caller's decision.
int on_seek(Transfer* transfer, curl_off_t offset, int) {
  if (transfer->offset == transfer->body.size()) return CURL_SEEKFUNC_FAIL;
  transfer->offset = offset;
  return CURL_SEEKFUNC_OK;
}

std::size_t on_write(char* bytes, std::size_t, std::size_t count, Transfer* transfer) {
  return transfer->response.body.append(bytes, count).size() > max_reply_bytes ? 0 : count;
}

void configure(CURL* easy, const HttpRequest& request, Transfer& transfer) {
  static const std::string certificates = environment_variable("SSL_CERT_FILE");
  auto& headers = transfer.headers;
  headers.reset(curl_slist_append(nullptr, "Expect:"));
  for (const auto& header : request.headers) {
    if (header.find_first_of("\r\n") != std::string::npos) {
      throw bad_input("the HTTP header {} holds a line break", split(header, ':').front());
    }
    headers.reset(curl_slist_append(headers.release(), header.c_str()));
  }
  curl_easy_setopt(easy, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(easy, CURLOPT_USERAGENT, "orrery/" ORRERY_VERSION);
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, 10L);
  curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer.error.data());
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_write);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, long{request.timeout_seconds});
  if (!certificates.empty()) curl_easy_setopt(easy, CURLOPT_CAINFO, certificates.c_str());
  if (const auto url = parse_url(request.url); url && url->is_loopback) {
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
  }
  if (!request.method.empty()) {
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  }
  if (!request.unix_socket.empty()) {
    curl_easy_setopt(easy, CURLOPT_UNIX_SOCKET_PATH, request.unix_socket.c_str());
  }
  if (const auto size = static_cast<curl_off_t>(request.body.size())) {
    curl_easy_setopt(easy, CURLOPT_POST, 1L);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, size);
    // Each client keeps this buffer, which by default has 64 KiB however small the body is.
    curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, std::clamp<long>(size, 16 << 10, 64 << 10));
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, on_read);
    curl_easy_setopt(easy, CURLOPT_READDATA, &transfer);
    curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, on_seek);
    curl_easy_setopt(easy, CURLOPT_SEEKDATA, &transfer);
  }
}

CURLcode perform(const Client& client, const std::stop_token& stop) {
  CURLM* multi = client.multi.get();
  const std::stop_callback wake(stop, [multi] { curl_multi_wakeup(multi); });
  curl_multi_add_handle(multi, client.easy.get());
  int running = 1;
  while (!stop.stop_requested() && curl_multi_perform(multi, &running) == CURLM_OK && running) {
    curl_multi_poll(multi, nullptr, 0, 1000, nullptr);
  }
  int queued = 0;
  const CURLMsg* done = curl_multi_info_read(multi, &queued);
  const CURLcode code = done ? done->data.result : CURLE_ABORTED_BY_CALLBACK;
  curl_multi_remove_handle(multi, client.easy.get());
  return code;
}

}  // namespace

std::string_view HttpResponse::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : found->second;
}

std::expected<HttpResponse, NetworkFailure> send_http(const HttpRequest& request,
                                                      const std::stop_token& stop) {
  static ClientPool pool;
  Transfer transfer{request.body};
  Client client = pool.take();
  CURL* easy = client.easy.get();
  configure(easy, request, transfer);
  if (const CURLcode code = perform(client, stop); code != CURLE_OK) {
    if (stop.stop_requested()) throw interrupted();
    const char* message = transfer.error[0] ? transfer.error.data() : curl_easy_strerror(code);
    if (code == CURLE_SEND_FAIL_REWIND) message = "the connection closed without a reply";
    if (transfer.response.body.size() > max_reply_bytes) message = "the reply is over 64 MiB";
    return std::unexpected(NetworkFailure{message, transfer.offset == request.body.size()});
  }
  long status = 0;
  curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
  transfer.response.status = static_cast<int>(status);
  for (curl_header* h = nullptr; (h = curl_easy_nextheader(easy, CURLH_HEADER, -1, h));) {
    transfer.response.headers[lower(h->name)] = h->value;
  }
  pool.give_back(std::move(client));
  return std::move(transfer.response);
}

std::expected<Url, std::string> parse_url(const std::string& url) {
  const std::unique_ptr<CURLU, Freeing<curl_url_cleanup>> parsed(curl_url());
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, 0);
    const std::unique_ptr<char, Freeing<curl_free>> owned(text);
    return std::string(text ? text : "");
  };
  const CURLUcode code = curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0);
  const auto scheme = part(CURLUPART_SCHEME);
  if (code != CURLUE_OK || (scheme != "http" && scheme != "https")) {
    return std::unexpected("it is not a URL that begins with http:// or https://");
  }
  const auto host = lower(part(CURLUPART_HOST));
  std::array<unsigned char, 4> ipv4{};
  const bool is_ipv4 = inet_pton(AF_INET, host.c_str(), ipv4.data()) == 1;
  return Url{.host = host,
             .port = part(CURLUPART_PORT),
             .has_credentials = !(part(CURLUPART_USER) + part(CURLUPART_PASSWORD)).empty(),
             .is_loopback = host == "localhost" || host == "[::1]" || host == "0.0.0.0" ||
                            (is_ipv4 && ipv4[0] == 127)};
}

}  // namespace orrery
