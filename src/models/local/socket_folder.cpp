#include "models/local/socket_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/environment.hpp"

namespace orrery {
namespace {

constexpr const char* socket_name = "llama.sock";
// A socket's whole path may have 107 bytes.
constexpr std::size_t max_parent_bytes = 80;

Path parent_folder() {
  const Path named = environment_variable("TMPDIR");
  return named.is_absolute() && named.native().size() <= max_parent_bytes ? named : "/tmp";
}

int open_folder(const Path& folder) {
  return open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

// An owner locks its folder before the socket is made, so a socket without a lock has no owner.
void remove_if_abandoned(const Path& path) {
  const Descriptor folder(open_folder(path));
  struct stat socket{};
  if (fstatat(folder.get(), socket_name, &socket, AT_SYMLINK_NOFOLLOW) == 0 &&
      S_ISSOCK(socket.st_mode) && socket.st_uid == geteuid() &&
      flock(folder.get(), LOCK_EX | LOCK_NB) == 0) {
    unlinkat(folder.get(), socket_name, 0);
    rmdir(path.c_str());
  }
}

}  // namespace

SocketFolder::SocketFolder() : folder_(parent_folder()), lock_(open_folder(folder_.path())) {
  flock(lock_.get(), LOCK_EX);
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(parent_folder(), ignored)) {
    if (entry.path().filename().native().starts_with("orrery-")) remove_if_abandoned(entry.path());
  }
}

Path SocketFolder::socket() const { return folder_.path() / socket_name; }

}  // namespace orrery
