// orrery-sandbox: the launcher of programs and workspaces. It ends when its standard input does.
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "confine/confine.hpp"

namespace orrery::confine {
namespace {

void write_setting(const char* path, const std::string& text) {
  const int file = checked(open(path, O_WRONLY | O_CLOEXEC), path);
  checked(write(file, text.data(), text.size()), path);
  close(file);
}

// Returns why not, if it fails.
std::string gain_right_to_mount() try {
  if (unshare(CLONE_NEWNS) == 0 && geteuid() == 0) return "";
  const auto user = std::to_string(geteuid());
  const auto group = std::to_string(getegid());
  checked(unshare(CLONE_NEWUSER), "making a user namespace");
  write_setting("/proc/self/setgroups", "deny");
  write_setting("/proc/self/uid_map", "0 " + user + " 1");
  write_setting("/proc/self/gid_map", "0 " + group + " 1");
  return "";
} catch (const std::system_error& error) {
  return error.what();
}

void serve() {
  const auto problem = gain_right_to_mount();
  for (Packet request; !(request = receive_packet(STDIN_FILENO)).text.empty();) {
    const auto& channels = request.descriptors;
    if (!problem.empty()) {
      report(channels.at(Control), Report::Refused, problem);
      for (const int channel : channels) close(channel);
    } else if (char** arguments =
                   orrery_launch(channels.data(), static_cast<int>(channels.size()))) {
      execv(arguments[0], arguments);
      std::perror(arguments[0]);
      _exit(127);
    }
  }
}

}  // namespace
}  // namespace orrery::confine

int main() {
  closefrom(STDERR_FILENO + 1);
  std::signal(SIGCHLD, SIG_IGN);
  orrery::confine::serve();
}
