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
  std::set<std::string> given_flags;

  void add_to(const CommandLine& command);
  // Refuses the flags of other strategies.
  SearchOptions options(Strategy::Kind usual = Strategy().kind) const;
};

}  // namespace orrery
