#include <fcntl.h>
#include <linux/mount.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "confine/confine.hpp"

namespace orrery::confine {
namespace {

namespace fs = std::filesystem;

// Where new file systems are put together: a folder that every system has and no worker is shown.
constexpr auto staging = "/sys";

// <sys/mount.h> clashes with the kernel's header in some C libraries, and lacks the newer calls.
void mount(const char* type, const char* target, unsigned long flags, const std::string& options) {
  checked(syscall(SYS_mount, type, target, type, flags, options.c_str()),
          std::string("mounting ") + (type ? type : target));
}

void mount_memory(std::size_t bytes, std::size_t files) {
  // To tmpfs, 0 means no limit.
  mount("tmpfs", staging, MS_NOSUID | MS_NODEV,
        "mode=700,size=" + std::to_string(std::max<std::size_t>(bytes, 1)) +
            ",nr_inodes=" + std::to_string(files + 1));
}

// A copy of a file or folder's mounts, and where the worker will see it.
struct Graft {
  int tree;
  fs::path target;
};

Graft copy_tree(const std::string& source, fs::path target, std::uint64_t attributes) {
  const int tree = checked(
      syscall(SYS_open_tree, AT_FDCWD, source.c_str(), OPEN_TREE_CLONE | AT_RECURSIVE), source);
  mount_attr change{.attr_set = attributes | MOUNT_ATTR_NOSUID, .propagation = MS_PRIVATE};
  checked(
      syscall(SYS_mount_setattr, tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &change, sizeof change),
      "restricting " + source);
  return {tree, std::move(target)};
}

std::vector<Graft> copy_trees(const Order& order) {
  std::vector<Graft> grafts;
  for (const auto& path : order.readable) {
    const auto holds_it = [&](const Graft& g) { return path.starts_with(g.target.native() + '/'); };
    if (std::ranges::any_of(grafts, holds_it)) continue;
    grafts.push_back(copy_tree(path, path, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV));
  }
  for (const char* device : {"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"}) {
    grafts.push_back(copy_tree(device, device, MOUNT_ATTR_RDONLY));
  }
  grafts.push_back(copy_tree(staging, workspace_folder, MOUNT_ATTR_NODEV));
  return grafts;
}

void attach(const Graft& graft) {
  struct stat status{};
  checked(fstat(graft.tree, &status), graft.target.native());
  const bool folder = S_ISDIR(status.st_mode);
  fs::create_directories(folder ? graft.target : graft.target.parent_path());
  if (!folder) mknod(graft.target.c_str(), S_IFREG, 0);
  checked(syscall(SYS_move_mount, graft.tree, "", AT_FDCWD, graft.target.c_str(),
                  MOVE_MOUNT_F_EMPTY_PATH),
          "mounting " + graft.target.native());
  close(graft.tree);
}

// RLIMIT_NPROC does not bind root. Before Linux 6.14 this setting is the whole machine's.
void cap_process_ids(std::size_t processes) {
  constexpr std::size_t reserved_ids = 300;
  utsname system{};
  uname(&system);
  if (strverscmp(system.release, "6.14") < 0) return;
  const int file = open("proc/sys/kernel/pid_max", O_WRONLY);
  if (file < 0) return;
  dprintf(file, "%zu", reserved_ids + processes + 1);
  close(file);
}

}  // namespace

std::vector<int> make_workspace(const Order& order) {
  checked(unshare(CLONE_NEWNS), "making a mount namespace");
  mount(nullptr, "/", MS_REC | MS_SLAVE, "");
  mount_memory(order.disk, order.files);
  return {checked(open("/proc/self/ns/mnt", O_RDONLY), "/proc/self/ns/mnt"),
          checked(open(staging, O_RDONLY | O_DIRECTORY), "opening the workspace")};
}

void enter_root(const Order& order, int workspace_mounts) {
  checked(setns(workspace_mounts, CLONE_NEWNS), "entering the workspace");
  checked(unshare(CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS | (order.network ? 0 : CLONE_NEWNET)),
          "making namespaces");
  constexpr std::string_view host_name = "sandbox";
  checked(sethostname(host_name.data(), host_name.size()), "naming the host");
  umask(022);
  const auto grafts = copy_trees(order);

  constexpr std::size_t folders_of_our_own = 1024;
  mount_memory(order.disk, order.files + folders_of_our_own);
  fs::current_path(staging);
  for (const char* folder : {"proc", "tmp", "dev/shm"}) fs::create_directories(folder);
  fs::create_symlink("/proc/self/fd", "dev/fd");
  fs::create_symlink("fd/2", "dev/stderr");
  mount("proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, "");
  cap_process_ids(order.processes);
  mount(nullptr, "proc", MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC, "");

  constexpr int detach = 2;  // MNT_DETACH
  checked(syscall(SYS_pivot_root, ".", "."), "changing the root");
  checked(syscall(SYS_umount2, ".", detach), "leaving the old root");
  fs::current_path("/");
  std::ranges::for_each(grafts, attach);
  fs::current_path(workspace_folder);
}

}  // namespace orrery::confine
