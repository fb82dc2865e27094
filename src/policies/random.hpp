#pragma once

#include "episode/episode.hpp"

namespace orrery {

// Asks a random expert that it has not asked yet. Once it has heard an answer, half of its turns
// instead submit that of a random expert. It needs no model of its own: it is what search explores
// with when there is no orchestrator, and the floor for a trained policy.
Policy random_policy(int max_steps);

}  // namespace orrery
