#pragma once

#include "episode/state.hpp"
#include "store/episodes.hpp"

namespace orrery {

// The episode as the store keeps it, ungraded, at position 0. `extra` joins its JSON.
EpisodeRow episode_row(const State& state, Money cost, const JsonObject& extra = {});

}  // namespace orrery
