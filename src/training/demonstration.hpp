#pragma once

#include "episode/episode.hpp"

namespace orrery {

// Shows an orchestrator its format and nothing else: it asks a random expert, another if that one
// gives no answer, and submits the answer. Each action is journalled as the reply to the very
// request that the roster's orchestrator would have got, which is never called.
Policy demonstration_policy(int max_steps);

}  // namespace orrery
