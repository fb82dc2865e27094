#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <optional>

#include "confine/confine.hpp"

namespace orrery::confine {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds between_looks{200};

// The sum of the lines "NAME: N kB" of a file of /proc.
std::size_t sum_of(const fs::path& path, std::initializer_list<const char*> names) {
  std::array<char, 8192> text{};
  const int file = open(path.c_str(), O_RDONLY);
  if (file < 0) return 0;
  const auto count = read(file, text.data(), text.size() - 1);
  close(file);
  std::size_t bytes = 0;
  for (const char* name : names) {
    const char* line = count > 0 ? std::strstr(text.data(), name) : nullptr;
    if (line) bytes += std::strtoull(line + std::strlen(name), nullptr, 10) << 10;
  }
  return bytes;
}

std::optional<Report> passed_limit(const Order& order) {
  std::size_t threads = 0;
  std::vector<fs::path> processes;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const auto name = entry.path().filename().native();
    if (name == "1" || !std::isdigit(name.front())) continue;
    std::error_code ended;
    fs::path last;  // The first thread may have ended, and then shows no memory.
    for (fs::directory_iterator thread(entry.path() / "task", ended), end; thread != end;
         thread.increment(ended)) {
      last = thread->path();
      ++threads;
    }
    if (!last.empty()) processes.push_back(last);
  }
  if (threads > order.processes) return Report::TooManyProcesses;

  const auto is_over = [&](const char* file, std::initializer_list<const char*> names) {
    std::size_t bytes = 0;
    for (const auto& process : processes) bytes += sum_of(process / file, names);
    return bytes > order.memory;
  };
  // The first is quick, but counts a page once for each process that shares it.
  if (is_over("status", {"\nRssAnon:", "\nRssShmem:", "\nVmSwap:"}) &&
      is_over("smaps_rollup", {"\nPss_Anon:", "\nPss_Shmem:", "\nSwapPss:"})) {
    return Report::OutOfMemory;
  }
  return std::nullopt;
}

struct Ending {
  Report kind;
  int number = 0;
};

Ending await_ending(const Order& order, pid_t worker, int control) {
  sigset_t child_ended;
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child_ended, nullptr);
  const int signals = checked(signalfd(-1, &child_ended, SFD_NONBLOCK), "watching the worker");
  const bool limited = order.role == Role::Worker;
  auto next_look = std::chrono::steady_clock::now() + between_looks;
  while (true) {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
      if (ended != worker) continue;
      return WIFEXITED(status) ? Ending{Report::Exited, WEXITSTATUS(status)}
                               : Ending{Report::Killed, WTERMSIG(status)};
    }
    std::array events{pollfd{control, POLLIN}, pollfd{signals, POLLIN}};
    poll(events.data(), events.size(), limited ? static_cast<int>(between_looks.count()) : -1);
    if (events[0].revents) return {Report::Killed, SIGKILL};
    signalfd_siginfo unused{};
    if (events[1].revents) checked(read(signals, &unused, sizeof unused), "watching the worker");
    if (const auto now = std::chrono::steady_clock::now(); limited && now >= next_look) {
      if (const auto limit = passed_limit(order)) return {*limit};
      next_look = now + between_looks;
    }
  }
}

}  // namespace

void watch(const Order& order, pid_t worker, int control) {
  // Anywhere else, what follows would reach beyond the sandbox.
  if (getpid() != 1) std::abort();
  const auto ending = await_ending(order, worker, control);
  kill(-1, SIGKILL);
  while (waitpid(-1, nullptr, __WALL) > 0) continue;
  report(control, ending.kind, std::to_string(ending.number));
}

}  // namespace orrery::confine
