#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/json.hpp"
#include "search/tree.hpp"

namespace orrery {

// How a tree is grown. paper.cpp and thrifty.cpp begin with their rules.
struct Strategy {
  enum class Kind {
    Thrifty,
    Paper,
    Rollouts,  // `leaves` independent episodes, as trajectory-level GRPO needs
  };

  Kind kind = Kind::Thrifty;
  int leaves = 64;
  int candidates = 4;              // drawn for each of a node's two prompts
  int purchases = 8;               // thrifty: the most in a tree
  Pruning pruning = Pruning::Top;  // paper
  int keep = 4;                    // paper: children after pruning

  // Those that apply to its kind.
  JsonObject settings() const;
};

constexpr auto names(Strategy::Kind) { return std::array{"thrifty", "paper", "rollouts"}; }

// Grows `tree` from nothing, and sets its returns and advantages. The same seed gives the same tree
// on any number of threads. If the problem throws, `tree` keeps what had been played.
void grow(Tree& tree, Problem& problem, const Strategy& strategy, std::uint64_t seed,
          std::size_t threads);

}  // namespace orrery
