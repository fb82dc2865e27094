#include "scale/driver.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

constexpr int moment_ms = 100;

// The program's path, and then its arguments.
std::vector<std::string> own_command() {
  auto line = read_file("/proc/self/cmdline", std::size_t{16} << 20);
  std::vector<std::string> words;
  for (std::size_t at = 0; at < line.size(); at += words.back().size() + 1) {
    words.emplace_back(&line[at]);
  }
  words.front() = std::filesystem::read_symlink("/proc/self/exe");
  return words;
}

}  // namespace

RayDriver::RayDriver(const std::string& address, const Path& folder) {
  std::array ends{-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) {
    throw failed("cannot start Ray's driver: {}", system_error_text());
  }
  socket_.emplace(ends[0]);
  fcntl(ends[0], F_SETFD, FD_CLOEXEC);
  const Descriptor theirs(ends[1]);
  const auto python = environment_variable("ORRERY_RAY_PYTHON");
  Command command{
      .arguments = {python.empty() ? "python3" : python,
                    project_path("python/orrery/ray_driver.py"), std::to_string(theirs.get()),
                    folder, address},
      // Ray may log or forward its driver's environment, so that has no provider's key.
      .environment = inherited_environment({"PATH=", "HOME=", "TMPDIR=", "LANG=", "LC_", "PYTHON",
                                            "PYENV_", "LD_LIBRARY_PATH=", "RAY_"}),
      .kept_output = 2000};
  command.arguments.append_range(own_command());
  child_.emplace(command);
}

void RayDriver::send(const JsonObject& message) {
  const auto line = dump_json(message) + '\n';
  // If the driver has ended, receive() will say why.
  ::send(socket_->get(), line.data(), line.size(), MSG_NOSIGNAL);
}

Json RayDriver::receive() {
  while (!unread_.contains('\n')) {
    pollfd readable{socket_->get(), POLLIN, 0};
    if (poll(&readable, 1, moment_ms) <= 0) return {};
    std::array<char, 4096> piece{};
    const auto count = read(socket_->get(), piece.data(), piece.size());
    if (count <= 0) {
      const int status = child_->wait({});
      const auto why = std::string(trim(child_->output()));
      constexpr int no_program = 127;
      if (status == no_program) {
        throw bad_input("--ray: {}; ORRERY_RAY_PYTHON can name a Python that has Ray", why);
      }
      if (status == static_cast<int>(Error::Kind::BadInput)) throw bad_input("--ray: {}", why);
      throw failed("Ray's driver ended with status {}: {}", status, why);
    }
    unread_.append(piece.data(), count);
  }
  const auto end = unread_.find('\n');
  Json message = parse_json(unread_.substr(0, end)).value();
  unread_.erase(0, end + 1);
  return message;
}

}  // namespace orrery
