#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <ranges>
#include <span>

#include "confine/confine.hpp"

namespace orrery::confine {
namespace {

Order read_order(int control) {
  const auto text = receive_packet(control).text;
  if (text.empty()) _exit(0);
  Order order;
  for (const auto field : std::views::split(text, '\0')) {
    if (field.empty()) continue;
    const std::string value(field.begin() + 1, field.end());
    switch (static_cast<Field>(field.front())) {
      case Field::Role:
        order.role = static_cast<Role>(std::stoi(value));
        break;
      case Field::Argument:
        order.arguments.push_back(value);
        break;
      case Field::Variable:
        order.environment.push_back(value);
        break;
      case Field::Readable:
        order.readable.insert(value);
        break;
      case Field::Network:
        order.network = true;
        break;
      case Field::Memory:
        order.memory = std::stoull(value);
        break;
      case Field::Processes:
        order.processes = std::stoull(value);
        break;
      case Field::Disk:
        order.disk = std::stoull(value);
        break;
      case Field::Files:
        order.files = std::stoull(value);
        break;
    }
  }
  return order;
}

void reset_signals() {
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

char** become_worker(Order& order, std::span<const int> channels) {
  checked(setsid(), "making a session");
  if (order.role == Role::Worker) drop_privileges(order);
  clearenv();
  for (auto& variable : order.environment) putenv(variable.data());
  dup2(channels[InputOutput], STDIN_FILENO);
  dup2(channels[InputOutput], STDOUT_FILENO);
  dup2(channels[Errors], STDERR_FILENO);
  report(channels[Control], Report::Started);
  closefrom(STDERR_FILENO + 1);

  static std::vector<char*> arguments;
  arguments.assign(order.arguments.size() + 1, nullptr);
  std::ranges::transform(order.arguments, arguments.begin(),
                         [](auto& text) { return text.data(); });
  return arguments.data();
}

// Runs as process 1 of a new namespace, and returns only in the worker that it forks.
char** keep(std::span<const int> channels) try {
  close(STDIN_FILENO);  // The launcher's socket must end when the launcher does.
  checked(dup(STDERR_FILENO), "filling standard input");
  reset_signals();
  static Order order;  // The worker's arguments and environment point into it.
  order = read_order(channels[Control]);
  if (order.role == Role::Workspace) {
    report(channels[Control], Report::Started, "", make_workspace(order));
    _exit(0);
  }
  if (order.role == Role::Worker) enter_root(order, channels[WorkspaceMounts]);
  const pid_t worker = checked(fork(), "starting a process");
  if (worker == 0) return become_worker(order, channels);
  for (const int channel : channels.subspan(InputOutput)) close(channel);
  watch(order, worker, channels[Control]);
  _exit(0);
} catch (const std::exception& error) {
  report(channels[Control], Report::Refused, error.what());
  _exit(1);
}

}  // namespace
}  // namespace orrery::confine

char** orrery_launch(const int* channels, int count) {
  using namespace orrery::confine;
  const std::span all(channels, count);
  if (all.empty()) return nullptr;
  // unshare and fork would copy a large interpreter's page tables once more.
  const auto keeper = syscall(SYS_clone, CLONE_NEWPID | SIGCHLD, 0, 0, 0, 0);
  if (keeper == 0) return keep(all);
  if (keeper < 0) {
    report(all[Control], Report::Refused,
           "making a process namespace: " + std::generic_category().message(errno));
  }
  for (const int channel : all) close(channel);
  return nullptr;
}
