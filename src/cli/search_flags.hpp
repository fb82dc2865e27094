#pragma once

#include "cli/command_line.hpp"
#include "search/search.hpp"

namespace orrery {

// How trees are grown.
struct SearchFlags {
  SearchOptions given;
  std::optional<Strategy::Kind> kind;
  std::optional<std::int64_t> leaves;
  std::optional<double> cost_weight;

  void add_to(const CommandLine& command);
  SearchOptions options(Strategy::Kind usual = Strategy().kind) const;
};

}  // namespace orrery
