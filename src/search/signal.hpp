#pragma once

#include <vector>

#include "evaluation/report.hpp"
#include "search/search_tree.hpp"

// How much there is to learn from in what a search bought.
namespace orrery {

// The distinct calls of a tree, those for candidates that were never played included.
struct Bill {
  Money cost;
  int paid_calls = 0;
  int expert_calls = 0;
  int policy_calls = 0;
  std::string failure;  // why one of them gave no reply, if one did
};

// A tree's counts, for the `grading` of its row.
Json measure_signal(const SearchTree& tree, const Bill& bill);

// Of the trees in `rows`. Open ones add to the bill, and to nothing else.
Report report_search(const Run& run, const std::vector<EpisodeRow>& rows);

}  // namespace orrery
