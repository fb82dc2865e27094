#pragma once

#include "cli/benchmark.hpp"
#include "training/cases.hpp"

// What train router and curve share.
namespace orrery {

struct Profiled {
  routing::Casebook book;
  std::string run;
  Money spent;
};

// Does what `orrery profile` would, in the same run, so that neither pays for the other's replies.
// `use` gets the result while the models are still open, and is not called in a dry run.
void profile_experts(BenchmarkOptions options,
                     const std::function<void(Profiled&, const Evaluation&, const Roster&)>& use,
                     const std::function<void(const State&)>& visit = nullptr);

}  // namespace orrery
