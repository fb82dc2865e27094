#include "base/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/error.hpp"

namespace orrery {
namespace {

constexpr int could_not_start = 127;

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(),
                         [](const auto& text) { return const_cast<char*>(text.c_str()); });
  return pointers;
}

pid_t spawn(const Command& command, int output) {
  const auto arguments = c_strings(command.arguments);
  const auto environment = c_strings(command.environment);
  const auto complaint = fmt::format("cannot run {}\n", command.arguments.front());
  const pid_t parent = getpid();
  const pid_t id = fork();
  if (id != 0) return id;

  // Other threads' locks were copied while held, so only async-signal-safe calls follow.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(could_not_start);
  setsid();
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  signal(SIGPIPE, SIG_DFL);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  if (!command.shows_errors) dup2(output, STDERR_FILENO);
  execvpe(arguments.front(), arguments.data(), environment.data());
  [[maybe_unused]] const auto written = write(STDOUT_FILENO, complaint.data(), complaint.size());
  _exit(could_not_start);
}

}  // namespace

std::vector<std::string> inherited_environment(const std::vector<std::string>& prefixes) {
  std::vector<std::string> kept;
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view variable = *entry;
    if (std::ranges::any_of(prefixes, [&](const auto& p) { return variable.starts_with(p); })) {
      kept.emplace_back(variable);
    }
  }
  return kept;
}

// The kernel ties the death signal to the thread that forked, so that thread outlives the child.
Child::Child(const Command& command) : supervisor_([this, command] { supervise(command); }) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return id_ != 0; });
}

Child::~Child() {
  const std::scoped_lock lock(mutex_);
  if (status_) return;
  kill(id_, SIGKILL);  // It may not have its own group yet.
  kill(-id_, SIGKILL);
}

void Child::supervise(const Command& command) {
  std::array ends{-1, -1};
  const pid_t id = pipe2(ends.data(), O_CLOEXEC) == 0 ? spawn(command, ends[1]) : -1;
  const Descriptor reading(ends[0]);
  std::unique_lock lock(mutex_);
  id_ = id;
  if (id < 0) {
    output_ = system_error_text();
    status_ = could_not_start;
  }
  close(ends[1]);
  changed_.notify_all();
  if (id < 0) return;
  lock.unlock();

  std::array<char, 4096> piece{};
  for (ssize_t count = 0; (count = read(reading.get(), piece.data(), piece.size())) > 0;) {
    const std::scoped_lock appending(mutex_);
    output_.append(piece.data(), count);
    output_.erase(0, output_.size() - std::min(output_.size(), command.kept_output));
  }
  // The id stays taken until the status is set, so that the destructor never kills a stranger.
  siginfo_t ending{};
  waitid(P_PID, id, &ending, WEXITED | WNOWAIT);
  lock.lock();
  waitpid(id, nullptr, 0);
  status_ = ending.si_status + (ending.si_code == CLD_EXITED ? 0 : 128);
  changed_.notify_all();
}

std::optional<int> Child::status() const {
  const std::scoped_lock lock(mutex_);
  return status_;
}

int Child::wait(const std::stop_token& stop) const {
  std::unique_lock lock(mutex_);
  if (!changed_.wait(lock, stop, [&] { return status_.has_value(); })) throw interrupted();
  return *status_;
}

std::string Child::output() const {
  const std::scoped_lock lock(mutex_);
  return output_;
}

}  // namespace orrery
