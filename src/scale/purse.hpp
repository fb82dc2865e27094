#pragma once

#include <string>
#include <vector>

#include "evaluation/shard.hpp"
#include "store/calls.hpp"
#include "store/runs.hpp"

namespace orrery {

// A run that calls models, as its shards see it.
struct Purse {
  Store& store;
  Run run;
  Money budget;
  std::vector<std::string> question_ids;  // by position

  std::vector<std::string> ids_of(Shard shard) const;
  // Of the budget, what is neither spent nor held.
  Money left() const;
  // The cap on the run in this store under which the shard's own questions get one share.
  Money cap_for(Shard shard) const;
};

}  // namespace orrery
