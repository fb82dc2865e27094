#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "server/http.hpp"
#include "store/runs.hpp"
#include "tools/toolbox.hpp"

namespace orrery::server {

// The files of web/, and the read-only routes under /api/ that docs/viewer.md lists. Thread-safe.
class Viewer {
 public:
  Viewer(const Path& store_folder, Toolbox toolbox);

  // Nothing if the path is not the viewer's.
  std::optional<Outgoing> answer(const Incoming& request);

 private:
  struct Described {
    std::int64_t revision = 0;
    Json json;
  };

  Json data(const Incoming& request);
  Json runs(const Incoming& request);
  Json described(const Run& run);

  Store store_;  // a connection of its own, so that no episode in flight waits for a reader
  const Toolbox toolbox_;
  std::mutex mutex_;
  std::map<std::string, Described> large_runs_;
};

}  // namespace orrery::server
