#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "episode/state.hpp"

// An episode as the numbers that a router decides by. Each is scaled to vary by about 1.
namespace orrery::routing {

// A bit for each expert, by its place in the pool.
using ExpertSet = std::uint32_t;
inline constexpr std::size_t max_routed_experts = 24;
constexpr ExpertSet only_expert(std::size_t expert) { return ExpertSet{1} << expert; }
constexpr bool holds(ExpertSet set, std::size_t expert) { return (set & only_expert(expert)) != 0; }
std::vector<std::size_t> members(ExpertSet set);

// Of a question: its length, the share of its options with numbers, and how many answers it admits.
using Traits = std::array<double, 3>;

// Of a reply: its length; whether it reports a misfit or a slip; how much it hedges; whether its
// working reaches the chosen option's numbers, or rather another's; the confidence that it states;
// where the chosen option stands, and whether that is first.
using Cues = std::array<double, 8>;

struct Opinion {
  int step = 0;  // its number in the episode
  Cues cues{};
  // By the grader's rules. An answer that they cannot compare with this one is in neither.
  ExpertSet same = 0;
  ExpertSet different = 0;
};

struct Evidence {
  std::string discipline;  // in lower case
  Traits traits{};
  ExpertSet asked = 0;
  ExpertSet failed = 0;
  ExpertSet answered = 0;
  std::vector<Opinion> opinions;  // by expert
};

// From each expert's first call on the whole question. `pool` has their names.
Evidence read_evidence(const State& state, std::span<const std::string> pool, double tolerance);

}  // namespace orrery::routing
