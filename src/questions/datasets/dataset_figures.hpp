#pragma once

#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "questions/dataset.hpp"
#include "questions/datasets/dataset_files.hpp"
#include "questions/problems.hpp"

namespace orrery {

// The bytes of a data URL, or of bare base64.
std::string embedded_bytes(std::string_view text);

// Finds and checks the figures that rows name, many at once. A dataset may come from anyone and its
// figures go to providers, so it reaches no URL, and no file outside its own folder and `extra`.
class DatasetFigures {
 public:
  DatasetFigures(const DatasetFiles& files, const Path& extra, Problems& problems,
                 std::stop_token stop);

  // `figures` are paths, data URLs or {"bytes": ..., "path": ...}, from a row of `file`.
  void add(std::size_t item, const JsonArray& figures, const Path& file, const std::string& place);
  // Checks what is left, and gives the items their figures.
  void finish(std::vector<Item>& items);

 private:
  struct Job {
    std::string place;
    std::string name;
    std::string bytes;             // of an embedded figure, until it is checked
    std::vector<Path> candidates;  // for a named one
    std::optional<Figure> figure;
  };

  std::vector<Path> candidates(std::string_view name, const Path& file) const;
  Path locate(const Job& job) const;
  void download_waiting() const;
  void check_waiting();

  const DatasetFiles& files_;
  Path extra_;
  Problems& problems_;
  std::stop_token stop_;
  std::vector<Job> jobs_;
  std::size_t checked_ = 0;
  std::size_t waiting_bytes_ = 0;
  std::map<std::string, std::size_t> job_of_path_;
  std::vector<std::pair<std::size_t, std::size_t>> uses_;  // item and job
};

}  // namespace orrery
