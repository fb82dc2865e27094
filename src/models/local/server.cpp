#include "models/local/server.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <csignal>
#include <cstdlib>

#include "base/clock.hpp"
#include "base/http.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "models/local/model_cache.hpp"
#include "models/local/socket_folder.hpp"

namespace orrery {
namespace {

constexpr Seconds poll_interval{0.01};

// The cores that a scheduler or a container lets us keep busy.
long usable_cores() {
  cpu_set_t allowed;
  long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : LONG_MAX;
  // It holds "QUOTA PERIOD", or "max PERIOD" where there is no limit.
  if (const Path limit = "/sys/fs/cgroup/cpu.max"; access(limit.c_str(), R_OK) == 0) {
    const std::string text = read_text(limit);
    char* rest = nullptr;
    const long quota = std::strtol(text.c_str(), &rest, 10);
    const long period = std::strtol(rest, nullptr, 10);
    if (period > 0) cores = std::clamp(quota / period, 1L, cores);
  }
  return cores;
}

Command server_command(const ServerSettings& settings, const Path& socket) {
  // The slots share one cache of keys and values, where each keeps its last prompt.
  Command command{{settings.program, "--flash-attn", "on", "--jinja", "--no-context-shift",
                   "--parallel", std::to_string(settings.slots), "--kv-unified", "--cache-ram", "0",
                   "--no-webui", "--offline", "--log-verbosity", "2"}};
  // llama.cpp would start a busy thread for each core of the machine, even if few are ours.
  if (const long cores = usable_cores(); cores < sysconf(_SC_NPROCESSORS_ONLN)) {
    command.arguments.insert(command.arguments.end(), {"--threads", std::to_string(cores)});
  }
  command.arguments.append_range(settings.arguments);
  // Last, so that no other argument opens a port.
  command.arguments.insert(command.arguments.end(), {"--host", socket});
  command.environment =
      inherited_environment({"PATH=", "HOME=", "XDG_", "LD_LIBRARY_PATH=", "GGML_", "OMP_", "KMP_",
                             "MKL_", "CUDA_", "HIP_", "HSA_", "ROCR_", "ONEAPI_", "VK_"});
  return command;
}

// The first error of a log is the cause, and later ones are its consequences.
std::string telling_line(const std::string& log) {
  const auto lines = split(trim(log), '\n');
  const auto found = std::ranges::find_if(lines, [](std::string_view line) {
    const auto text = lower(line);
    return text.contains("error") || text.contains("failed");
  });
  return clip(collapse_space(valid_utf8_prefix(found == lines.end() ? lines.back() : *found)), 300);
}

}  // namespace

class LlamaServer::Process {
 public:
  explicit Process(const ServerSettings& settings) : child_(server_command(settings, socket())) {}

  Path socket() const { return folder_.socket(); }
  bool has_ended() const { return child_.status().has_value(); }

  // Waits until it answers with its model loaded, or has ended.
  bool is_alive(const std::stop_token& stop) const {
    while (!has_ended()) {
      const auto health =
          send_http({.url = "http://localhost/health", .unix_socket = socket()}, stop);
      if (health && health->status == 200) return true;
      sleep_for(poll_interval, stop);
    }
    return false;
  }

  bool becomes_ready(const std::stop_token& stop) {
    if (!ready_ && is_alive(stop)) ready_ = true;
    return ready_;
  }

  std::string why_it_ended() const {
    const int status = child_.status().value();
    if (status == 128 + SIGKILL) return "it was killed, perhaps for lack of memory";
    return fmt::format("{} (exit status {})", telling_line(child_.output()), status);
  }

 private:
  SocketFolder folder_;
  Child child_;
  std::atomic<bool> ready_ = false;
};

// A place in the queue. A call runs once there is a slot for it and for all that came before it.
class LlamaServer::Turn {
 public:
  Turn(LlamaServer& server, int slots_taken) : server_(server), slots_taken_(slots_taken) {
    const std::scoped_lock lock(server_.mutex_);
    server_.queue_.push_back(this);
    for (Turn* turn : server_.queue_) turn->had_company_ |= server_.queue_.size() > 1;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    const std::scoped_lock lock(server_.mutex_);
    std::erase(server_.queue_, this);
    server_.changed_.notify_all();
  }

  void wait(const std::stop_token& stop) const {
    std::unique_lock lock(server_.mutex_);
    if (!server_.changed_.wait(lock, stop, [&] { return has_come(); })) throw interrupted();
  }

  bool had_company() const {
    const std::scoped_lock lock(server_.mutex_);
    return had_company_;
  }

 private:
  bool has_come() const {
    const int slots = server_.settings_.slots;
    int taken = 0;
    for (const Turn* turn : server_.queue_) {
      taken += turn->slots_taken_;
      if (turn == this || taken > slots) break;
    }
    return taken <= slots;
  }

  LlamaServer& server_;
  int slots_taken_;
  bool had_company_ = false;
};

std::expected<std::shared_ptr<LlamaServer::Process>, Failure> LlamaServer::ready_process(
    const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!process_ || process_->has_ended()) {
    // Replies of other weights would be stored under the identity of those that were opened.
    if (stamp_of(settings_.files) != settings_.stamp) {
      return std::unexpected(Failure{Failure::Kind::Unusable,
                                     "its files changed during this run; run the command again"});
    }
    process_ = std::make_shared<Process>(settings_);
  }
  auto process = process_;
  lock.unlock();
  if (process->becomes_ready(stop)) return process;
  return std::unexpected(
      Failure{Failure::Kind::Unusable, "llama-server could not start: " + process->why_it_ended()});
}

LlamaServer::Outcome LlamaServer::serve(const Call& call, const std::stop_token& stop) {
  // Calls that each fit the context may not fit it together. The server then fails them all, and
  // each is made again alone.
  Outcome outcome;
  for (const int slots_taken : {1, settings_.slots}) {
    Turn turn(*this, slots_taken);
    turn.wait(stop);
    const auto process = ready_process(stop);
    if (!process) return std::unexpected(process.error());
    outcome = call((*process)->socket());
    if (outcome || outcome.error().kind != Failure::Kind::Transient) break;
    if (!(*process)->is_alive(stop)) {
      outcome.error().message = "llama-server crashed: " + (*process)->why_it_ended();
      break;
    }
    if (!turn.had_company()) break;
  }
  return outcome;
}

}  // namespace orrery
