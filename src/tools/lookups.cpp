#include "tools/lookups.hpp"

#include "base/environment.hpp"

namespace orrery {
namespace {

// PubChem allows 5 requests a second and 400 a minute.
constexpr std::chrono::milliseconds spacing{250};
constexpr int attempts = 3;

// Whoever comes next waits too, so a busy service gets a rest from every task.
void wait_for_turn(Clock::duration rest, const std::stop_token& stop) {
  static std::mutex mutex;
  static Clock::time_point next;
  std::unique_lock lock(mutex);
  const auto turn = std::max(next, Clock::now() + rest);
  next = turn + spacing;
  lock.unlock();
  sleep_for(turn - Clock::now(), stop);
}

class PacedChannel : public mcp::Channel {
 public:
  explicit PacedChannel(std::unique_ptr<Channel> worker) : worker_(std::move(worker)) {}

  std::expected<Json, mcp::Failure> send(const mcp::Exchange& exchange,
                                         const std::stop_token& stop) override {
    std::string reason;
    for (int attempt = 0; attempt < attempts; ++attempt) {
      wait_for_turn(std::chrono::seconds(attempt), stop);
      auto response = worker_->send(exchange, stop);
      if (!response) return unavailable(response.error().message);
      if (!flag_at(*response, "/result/transient")) return response;
      reason = text_at(*response, "/result/content/0/text");
    }
    return unavailable(fmt::format("failed {} times, and may work later: {}", attempts, reason));
  }

 private:
  static std::unexpected<mcp::Failure> unavailable(std::string message) {
    return std::unexpected(mcp::Failure{mcp::Failure::Kind::Unavailable, std::move(message)});
  }

  std::unique_ptr<Channel> worker_;
};

}  // namespace

Grants lookup_grants(const LookupSettings& settings) {
  Grants grants{.environment = {"ORRERY_PUBCHEM_URL=" + settings.pubchem_url,
                                "ORRERY_PDB_URL=" + settings.pdb_url},
                .network = true};
  for (const char* name : {"https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY"}) {
    // A proxy's password must not reach a sandbox.
    if (const auto value = environment_variable(name); !value.empty() && !value.contains('@'))
      grants.environment.push_back(fmt::format("{}={}", name, value));
  }
  if (const Path file = environment_variable("SSL_CERT_FILE"); is_regular_file(file)) {
    grants.environment.push_back("SSL_CERT_FILE=" + absolute(file).string());
    grants.readable.push_back(file);
  }
  return grants;
}

std::unique_ptr<mcp::Channel> paced_channel(std::unique_ptr<mcp::Channel> worker) {
  return std::make_unique<PacedChannel>(std::move(worker));
}

}  // namespace orrery
