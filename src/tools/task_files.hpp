#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "store/store.hpp"
#include "tools/sandbox/workspace.hpp"
#include "tools/tool.hpp"

namespace orrery {

// The bytes of files and pictures, by their SHA-256.
using Blobs = std::map<std::string, std::string>;

// One task's files. They are only a list of hashes until a worker needs the real workspace, so
// replaying a task makes none.
class TaskFiles {
 public:
  TaskFiles(const Limits& limits, Store* store) : limits_(limits), store_(store) {}

  // Puts a file there on the user's or a remote tool's behalf.
  WorkspaceFile add(const std::string& path, std::string bytes);
  // Takes over what a journalled call did.
  void replay(const std::vector<WorkspaceFile>& changes);

  // Makes the workspace if there is none, and brings it up to date.
  const Workspace& workspace();
  // Brings it up to date if there is one.
  void refresh();
  // What workers changed since the last time. Adds the new contents to `blobs`.
  std::vector<WorkspaceFile> collect(Blobs& blobs);

  // Nothing if there is no such file.
  std::optional<std::string> read(const std::string& path) const;

 private:
  Limits limits_;
  Store* store_;
  std::map<std::string, std::string> hashes_;  // by path
  std::set<std::string> stale_;                // paths where the workspace lags behind `hashes_`
  Blobs added_;
  std::optional<Workspace> workspace_;
};

}  // namespace orrery
