#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "questions/dataset.hpp"

namespace orrery {

struct DatasetFlags {
  std::string name;
  std::vector<std::string> columns;
  std::string figures;
  DatasetOptions options;
  bool no_figures = false;
  std::optional<std::int64_t> limit;
  bool limit_samples = false;  // rather than takes the first; set it before add_to

  void add_to(const CommandLine& command);
  // Refuses a file that cannot be written, before anything is bought, or that is the dataset.
  void check_output(const Path& out) const;
  Dataset load(const std::stop_token& stop) const;
};

// Bad input if `out` is the dataset of that name.
void refuse_replacing(const std::string& dataset, const Path& out);

}  // namespace orrery
