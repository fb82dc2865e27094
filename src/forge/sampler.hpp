#pragma once

#include <cstddef>
#include <expected>
#include <optional>
#include <string>

#include "forge/dice.hpp"
#include "forge/repertoire.hpp"

// SciForge's backward sampling (arXiv 2602.12984, section 5), with execution woven in. A program
// starts as its goal, with every value stated. It grows by putting a scene behind one stated value
// at a time, and each is run at once, so a value out of range costs one part and not the program.
// The choice of a source is stage-aware and epsilon-greedy.
namespace orrery::forge {

// `goal`, with only the parts that it cannot do without, and no more than `most_parts`.
std::expected<Program, std::string> start_program(const Repertoire& repertoire, const Scene& goal,
                                                  std::size_t most_parts, Dice& dice,
                                                  Instance& tools);

// One try at a program of `wanted_parts`, or at least `least_parts`. Every link in it matters to
// the answer, and none so much that rounding it would spoil the answer.
std::optional<Program> sample_program(const Repertoire& repertoire, const Scene& goal,
                                      std::size_t least_parts, std::size_t wanted_parts, Dice& dice,
                                      Instance& tools);

}  // namespace orrery::forge
