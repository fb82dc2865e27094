#pragma once

#include "base/console.hpp"
#include "episode/episode.hpp"

// An episode as people read it.
namespace orrery {

// Who is asked what, as step `number`. A submit prints nothing.
void print_action(Stream stream, int number, const Action& action);
// What came back, and what the step cost.
void print_finding(Stream stream, int number, const Step& step);
// The answer of an ended episode, its evidence, and how it was checked.
void print_conclusion(const State& state);

// Prints each turn on standard error as it happens.
Watcher live_transcript();

}  // namespace orrery
