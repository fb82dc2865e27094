#pragma once

#include <sys/types.h>

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "confine/wire.hpp"

// Serves a request whose descriptors are `channels`, and closes them. Like fork, it returns twice:
// null in the launcher, and the order's arguments in the new worker, which is confined by then.
// The launcher must have one thread, and ignore SIGCHLD.
extern "C" [[gnu::visibility("default")]] char** orrery_launch(const int* channels, int count);

namespace orrery::confine {

struct Order {
  Role role = Role::Worker;
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::set<std::string> readable;
  bool network = false;
  std::size_t memory = 0;
  std::size_t processes = 0;
  std::size_t disk = 0;
  std::size_t files = 0;
};

// The result of a system call, or an exception that names `action`.
inline int checked(long result, std::string_view action) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), std::string(action));
  return static_cast<int>(result);
}

inline void report(int control, Report kind, const std::string& text = "",
                   const std::vector<int>& descriptors = {}) {
  send_packet(control, static_cast<char>(kind) + text, descriptors);
}

// Returns the descriptors of a new mount namespace, and of an empty file system in it.
std::vector<int> make_workspace(const Order& order);

// Leaves this process with a root that holds only what the order names, and the workspace.
void enter_root(const Order& order, int workspace_mounts);

// For good: capabilities, and the system calls that reach past the namespaces.
void drop_privileges(const Order& order);

// As process 1, waits until `worker` ends or passes a limit, or `control` closes. Then it kills
// every process, and reports.
void watch(const Order& order, pid_t worker, int control);

}  // namespace orrery::confine
