#pragma once

#include "episode/state.hpp"
#include "store/episodes.hpp"

namespace orrery {

// The episode as the store keeps it, ungraded, at position 0.
EpisodeRow episode_row(const State& state, Money cost);

}  // namespace orrery
