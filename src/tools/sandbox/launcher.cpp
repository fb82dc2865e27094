#include "tools/sandbox/launcher.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/environment.hpp"
#include "base/error.hpp"

namespace orrery {

using confine::Field;

LaunchOrder::LaunchOrder(confine::Role role) { add(Field::Role, static_cast<std::size_t>(role)); }

void LaunchOrder::add(Field field, std::string_view value) {
  if (value.contains('\0'))
    throw bad_input("a tool's command, paths and variables cannot hold NUL");
  text_ += static_cast<char>(field);
  text_ += value;
  text_ += '\0';
}

void LaunchOrder::add(Field field, std::size_t value) { add(field, std::to_string(value)); }

SocketPair::SocketPair(int type) {
  std::array ends{-1, -1};
  if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw failed("cannot connect to a sandbox: {}", system_error_text());
  }
  ours = std::make_unique<Descriptor>(ends[0]);
  theirs = std::make_unique<Descriptor>(ends[1]);
}

Launcher& Launcher::of_programs() {
  static Launcher launcher;
  return launcher;
}

Launcher::Launcher() {
  SocketPair requests(SOCK_SEQPACKET);
  auto program = beside_program("orrery-sandbox").string();
  const std::array<char*, 2> arguments{program.data()};
  const std::array<char*, 1> no_environment{};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, requests.theirs->get(), STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, "/");
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const int error = posix_spawn(&process_, program.c_str(), &actions, &attributes, arguments.data(),
                                no_environment.data());
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error) throw failed("cannot run {}: {}", program, system_error_text());
  requests_ = std::move(requests.ours);
}

Launcher::Launcher(const std::vector<std::string>& arguments,
                   const std::vector<std::string>& environment) {
  LaunchOrder order(confine::Role::Launcher);
  for (const auto& argument : arguments) order.add(Field::Argument, argument);
  for (const auto& variable : environment) order.add(Field::Variable, variable);
  SocketPair requests(SOCK_SEQPACKET);
  control_ = of_programs().launch(order, {requests.theirs->get(), STDERR_FILENO});
  requests_ = std::move(requests.ours);
}

Launcher::~Launcher() {
  shutdown(requests_->get(), SHUT_RDWR);
  if (control_) end_launched(control_->get());
  if (process_) waitpid(process_, nullptr, 0);
}

std::unique_ptr<Descriptor> Launcher::launch(const LaunchOrder& order, std::vector<int> channels,
                                             std::string_view hint) const {
  SocketPair control(SOCK_SEQPACKET);
  if (!confine::send_packet(control.ours->get(), order.text())) {
    throw failed("cannot describe a sandbox: {}", system_error_text());
  }
  channels.insert(channels.begin(), control.theirs->get());
  // If the launcher is gone, the control socket closes without a report.
  confine::send_packet(requests_->get(), fmt::format("{}\n", hint), channels);
  return std::move(control.ours);
}

bool Launcher::has_ended() const {
  pollfd hang_up{requests_->get()};
  return poll(&hang_up, 1, 0) > 0;
}

void end_launched(int control) {
  constexpr int patience_ms = 10'000;
  shutdown(control, SHUT_WR);
  pollfd hang_up{control};
  poll(&hang_up, 1, patience_ms);
}

std::string no_sandbox_message(std::string_view cause) {
  return fmt::format(
      "tools do not run here, because no sandbox can be made ({}). It needs Linux 5.12 with user "
      "namespaces, which containers and Ubuntu 24.04 forbid by default. docs/sandbox.md shows how "
      "to allow them; --no-tools does without",
      cause);
}

}  // namespace orrery
