#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/sandbox/limits.hpp"

namespace orrery {

// Where workers see their workspace. It is their working directory.
inline constexpr std::string_view workspace_path = "/run/workspace";

// A name such as "plots/" stands for a folder with nothing in it, and its bytes are empty.
inline bool is_empty_folder(std::string_view name) { return name.ends_with('/'); }

// One task's private folder: a file system in memory that has no path on this machine, and is gone
// with this object or this process. A name is a relative path such as "plots/a.png". Whatever a
// tool leaves there, only plain files are read and no link is followed. For one thread at a time.
class Workspace {
 public:
  // Throws, with the cause and the remedy, where no sandbox can be made.
  explicit Workspace(const Limits& limits = {});
  ~Workspace();

  // Makes the folders, and replaces what is there. Bad input if the name leads out or room lacks.
  void put(std::string_view name, std::string_view bytes);
  // Nothing unless it is a plain file within the disk limit.
  std::optional<std::string> read(std::string_view name) const;
  void remove(std::string_view name);

  struct Changes {
    std::vector<std::string> written;  // New, or perhaps altered.
    std::vector<std::string> removed;
  };
  // The plain files and empty folders that tools touched since the last call, sorted. put() and
  // remove() do not count. Files with names that are not UTF-8, and sparse files past the disk
  // limit, are left out.
  Changes changes();

  const Limits& limits() const;
  // For starting workers.
  int mount_namespace() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace orrery
