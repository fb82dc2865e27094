#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/hub.hpp"

namespace orrery {

struct DatasetFiles {
  Path root;                         // the folder that was named, or that of the file
  std::vector<Path> data;            // the shards of one split, in order
  bool are_the_split = false;        // their names say that they hold the split asked for
  std::optional<HubRepository> hub;  // where the files of `root` come from
};

// Finds, and if need be downloads, the files of a dataset. `split` and `subset` may be empty.
DatasetFiles find_dataset_files(const std::string& name, const std::string& split,
                                const std::string& usual_split, const std::string& subset,
                                const std::stop_token& stop);

}  // namespace orrery
