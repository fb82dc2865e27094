#include "tools/task_files.hpp"

#include "base/hash.hpp"
#include "store/tool_results.hpp"

namespace orrery {

WorkspaceFile TaskFiles::add(const std::string& path, std::string bytes) {
  const WorkspaceFile file{path, sha256(bytes), std::ssize(bytes)};
  added_[file.hash] = std::move(bytes);
  replay({file});
  return file;
}

void TaskFiles::replay(const std::vector<WorkspaceFile>& changes) {
  for (const auto& file : changes) {
    stale_.insert(file.path);
    hashes_[file.path] = file.hash;
    if (file.hash.empty()) hashes_.erase(file.path);
  }
}

const Workspace& TaskFiles::workspace() {
  if (!workspace_) workspace_.emplace(limits_);
  refresh();
  return *workspace_;
}

void TaskFiles::refresh() {
  if (!workspace_) return;
  // Removals go first, to make room.
  for (const auto& path : stale_) workspace_->remove(path);
  for (const auto& path : stale_) {
    if (const auto bytes = read(path)) workspace_->put(path, *bytes);
  }
  stale_.clear();
}

std::vector<WorkspaceFile> TaskFiles::collect(Blobs& blobs) {
  if (!workspace_) return {};
  std::vector<WorkspaceFile> files;
  const auto changes = workspace_->changes();
  for (const auto& path : changes.removed) {
    if (hashes_.erase(path) > 0) files.push_back({path});
  }
  for (const auto& path : changes.written) {
    auto bytes = workspace_->read(path);
    if (!bytes) continue;
    const auto hash = sha256(*bytes);
    if (std::exchange(hashes_[path], hash) == hash) continue;
    files.push_back({path, hash, std::ssize(*bytes)});
    blobs[hash] = std::move(*bytes);
  }
  return files;
}

std::optional<std::string> TaskFiles::read(const std::string& path) const {
  const auto file = hashes_.find(path);
  if (file == hashes_.end()) return {};
  if (!stale_.contains(path)) return workspace_->read(path);
  const auto added = added_.find(file->second);
  return added != added_.end() ? added->second : read_blob(*store_, file->second);
}

}  // namespace orrery
