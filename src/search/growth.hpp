#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "search/strategy.hpp"

namespace orrery {

struct Prompting {
  int node = 0;
  Offer offer;
};

struct Candidate {
  int node = 0;  // that it would be a child of
  DrawId draw = start_state;
  Move move;
  int times_drawn = 1;
};

// What strategies grow a tree with. Work is done in waves, and every choice is made between them,
// so that nothing depends on which call returns first.
class Growth {
 public:
  Growth(Tree& tree, Problem& problem, std::uint64_t seed, std::size_t threads)
      : tree(tree), problem(problem), random_(seed), threads_(threads) {}

  // One candidate for each, in order.
  std::vector<Candidate> draw(const std::vector<Prompting>& promptings);
  // Adds a node for each, and returns those that have not ended.
  std::vector<int> play(const std::vector<Candidate>& candidates);

  std::size_t random_below(std::size_t count) { return random_() % count; }

  Tree& tree;
  Problem& problem;

 private:
  std::mt19937_64 random_;
  std::size_t threads_;
  DrawId last_draw_ = start_state;
};

void grow_as_in_paper(Growth& growth, const Strategy& strategy);
void grow_thriftily(Growth& growth, const Strategy& strategy);

}  // namespace orrery
