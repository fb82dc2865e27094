#include "tools/sandbox/workspace.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <tuple>

#include "base/text.hpp"
#include "tools/sandbox/launcher.hpp"

namespace orrery {
namespace {

static_assert(workspace_path == confine::workspace_folder);

constexpr std::size_t longest_name = 1024;

// Inode, size and time of the last write.
using Stamp = std::tuple<ino_t, off_t, time_t, long>;
using Stamps = std::map<std::string, Stamp, std::less<>>;

Stamp stamp_of(const struct stat& status) {
  return {status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

std::string path_of(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

// Opens `name` only if it is itself of that `type`, whatever mode a tool gave it. Else -1.
int open_plain(int folder, const std::string& name, mode_t type) {
  const Descriptor place(openat(folder, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  if (fstat(place.get(), &status) != 0 || (status.st_mode & S_IFMT) != type) return -1;
  const auto path = path_of(place.get());
  const mode_t needed = type == S_IFDIR ? S_IRWXU : S_IRUSR;
  if ((status.st_mode & needed) != needed) chmod(path.c_str(), status.st_mode | needed);
  return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

// Whatever it is, and without following links.
void clear(int folder, const std::string& name) {
  std::error_code ignored;
  std::filesystem::remove_all(Path(path_of(folder)) / name, ignored);
}

bool stays_inside(std::string_view name) {
  const auto is_odd = [](auto part) { return part.empty() || part == "." || part == ".."; };
  return !name.empty() && name.size() <= longest_name && !name.contains('\0') &&
         std::ranges::none_of(split(name, '/'), is_odd);
}

// The folder that holds a file, which is -1 if there is none, and the file's name in it.
struct Place {
  std::unique_ptr<Descriptor> folder;
  std::string name;
};

enum class Missing { Fail, Make };

Place locate(int root, std::string_view name, Missing missing) {
  if (!stays_inside(name)) return {std::make_unique<Descriptor>(), ""};
  fchmod(root, S_IRWXU);
  Place place{nullptr, "."};
  for (const auto part : split(name, '/')) {
    const int parent = place.folder ? place.folder->get() : root;
    int folder = open_plain(parent, place.name, S_IFDIR);
    if (folder < 0 && missing == Missing::Make) {
      unlinkat(parent, place.name.c_str(), 0);
      if (mkdirat(parent, place.name.c_str(), 0755) == 0) {
        folder = open_plain(parent, place.name, S_IFDIR);
      }
    }
    place = {std::make_unique<Descriptor>(folder), std::string(part)};
    if (folder < 0) break;
  }
  return place;
}

// Sparse files and hard links can claim any size, so the sizes of the files found share `room`.
void scan(int folder, const std::string& prefix, off_t& room, Stamps& found) {
  std::vector<std::string> folders;
  alignas(dirent64) std::array<char, 4096> entries;
  lseek(folder, 0, SEEK_SET);
  for (ssize_t size = 0; (size = getdents64(folder, entries.data(), entries.size())) > 0;) {
    for (ssize_t offset = 0; offset < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + offset);
      offset += entry->d_reclen;
      const std::string name = entry->d_name;
      if (!stays_inside(prefix + name) || valid_utf8_prefix(name) != name) continue;
      struct stat status{};
      if (entry->d_type == DT_DIR) {
        folders.push_back(name);
      } else if (fstatat(folder, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                 S_ISREG(status.st_mode) && status.st_size <= room) {
        room -= status.st_size;
        found.emplace(prefix + name, stamp_of(status));
      }
    }
  }
  for (const auto& name : folders) {
    const Descriptor inner(open_plain(folder, name, S_IFDIR));
    const auto before = found.size();
    if (inner.get() >= 0) scan(inner.get(), prefix + name + '/', room, found);
    if (found.size() == before) found.emplace(prefix + name + '/', Stamp());
  }
}

// File times may advance only with the clock's tick. Dating a file back makes the next write show.
Stamp settle(int folder, const std::string& name) {
  struct stat status{};
  if (fstatat(folder, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return {};
  --status.st_mtim.tv_sec;
  const std::array times{status.st_atim, status.st_mtim};
  utimensat(folder, name.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
  return stamp_of(status);
}

}  // namespace

struct Workspace::State {
  State(const Limits& limits, int mounts, int root) : limits(limits), mounts(mounts), root(root) {}
  Limits limits;
  Descriptor mounts;
  Descriptor root;
  Stamps known;
};

Workspace::Workspace(const Limits& limits) {
  LaunchOrder order(confine::Role::Workspace);
  order.add(confine::Field::Disk, limits.disk);
  order.add(confine::Field::Files, limits.files);
  const auto reply = confine::receive_packet(Launcher::of_programs().launch(order, {})->get());
  if (reply.text.empty()) throw failed("orrery-sandbox has ended");
  if (reply.descriptors.size() != 2) throw failed("{}", no_sandbox_message(reply.text.substr(1)));
  state_ = std::make_unique<State>(limits, reply.descriptors[0], reply.descriptors[1]);
}

Workspace::~Workspace() = default;

void Workspace::put(std::string_view name, std::string_view bytes) {
  if (is_empty_folder(name)) {
    const auto place = locate(state_->root.get(), name.substr(0, name.size() - 1), Missing::Make);
    if (mkdirat(place.folder->get(), place.name.c_str(), 0755) != 0 && errno != EEXIST) {
      throw bad_input("cannot make the folder {:?} in the workspace", name);
    }
    state_->known.emplace(name, Stamp());
    return;
  }
  if (!stays_inside(name)) throw bad_input("{:?} is not a path inside the workspace", name);
  const auto place = locate(state_->root.get(), name, Missing::Make);
  const int folder = place.folder->get();
  if (folder >= 0) clear(folder, place.name);
  const Descriptor file(folder < 0 ? -1
                                   : openat(folder, place.name.c_str(),
                                            O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  try {
    if (file.get() < 0) throw failed("cannot write {}: {}", name, system_error_text());
    write_all(file.get(), bytes, name);
  } catch (const Error& error) {
    remove(name);
    throw bad_input("{} (a workspace holds {} in {} files)", error.what(), size_text(limits().disk),
                    limits().files);
  }
  state_->known.insert_or_assign(std::string(name), settle(folder, place.name));
}

std::optional<std::string> Workspace::read(std::string_view name) const {
  if (is_empty_folder(name) && state_->known.contains(name)) return "";
  const auto place = locate(state_->root.get(), name, Missing::Fail);
  const Descriptor file(open_plain(place.folder->get(), place.name, S_IFREG));
  struct stat status{};
  if (fstat(file.get(), &status) != 0 || std::cmp_greater(status.st_size, limits().disk)) {
    return std::nullopt;
  }
  // A worker's files cannot grow past this limit.
  return read_all(file.get(), name, limits().disk);
}

void Workspace::remove(std::string_view name) {
  const bool folder = is_empty_folder(name);
  const auto place =
      locate(state_->root.get(), name.substr(0, name.size() - (folder ? 1 : 0)), Missing::Fail);
  if (folder) {
    unlinkat(place.folder->get(), place.name.c_str(), AT_REMOVEDIR);  // It may have been filled.
  } else if (place.folder->get() >= 0) {
    clear(place.folder->get(), place.name);
  }
  state_->known.erase(std::string(name));
}

Workspace::Changes Workspace::changes() {
  Stamps found;
  auto room = static_cast<off_t>(limits().disk);
  fchmod(state_->root.get(), S_IRWXU);
  scan(state_->root.get(), "", room, found);
  Changes changes;
  for (auto& [name, stamp] : found) {
    const auto before = state_->known.find(name);
    if (before != state_->known.end() && before->second == stamp) continue;
    changes.written.push_back(name);
    const auto place = locate(state_->root.get(), name, Missing::Fail);
    stamp = settle(place.folder->get(), place.name);
  }
  for (const auto& [name, stamp] : state_->known) {
    if (!found.contains(name)) changes.removed.push_back(name);
  }
  state_->known = std::move(found);
  return changes;
}

const Limits& Workspace::limits() const { return state_->limits; }

int Workspace::mount_namespace() const { return state_->mounts.get(); }

}  // namespace orrery
