#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

// All that search knows of what it searches: states, moves that a policy draws, and a reward.
namespace orrery {

// Numbers a draw from the policy, and names the move drawn and the state that it leads to.
using DrawId = int;
inline constexpr DrawId start_state = 0;

// How the policy is prompted.
struct Offer {
  std::vector<std::size_t> pool;  // the experts to choose from; empty for all
  bool must_end = false;          // a policy that cannot end yet goes on regardless
};

struct Move {
  bool ends = false;
  bool by_rule = false;  // the policy gave nothing valid, so it is not to learn from this move
  std::string meaning;   // equal for moves from one state that do the same
  std::string purchase;  // what must be bought for it, once in a tree; empty if nothing
  std::string text;      // what it asks, if it has words for that
};

struct Consequence {
  bool ends = false;
  std::optional<double> reward;  // missing where an ending could not be scored
  bool solved = false;
};

// Is called from many threads. Equal calls must give equal results; any of them may throw.
class Problem {
 public:
  virtual ~Problem() = default;

  virtual std::size_t experts() const = 0;
  // Every path of moves must come to an end.
  virtual Move propose(DrawId state, const Offer& offer, DrawId draw) = 0;
  virtual Consequence play(DrawId draw) = 0;
  // The cosine of two different texts, neither empty.
  virtual double similarity(const std::string& a, const std::string& b) = 0;
};

}  // namespace orrery
