#pragma once

#include "episode/episode.hpp"

// Methods in which experts answer the whole question. In all of them a failed call fails the
// episode, so that a result never quietly comes from fewer experts than it claims. Quantities
// within the relative `tolerance` count as one answer.
namespace orrery {

// Every expert once. The most common answer wins, and a tie goes to the expert listed first.
// With one expert, this is the single-model baseline.
Policy vote_policy(double tolerance);

// The first two experts, then each next one until two agree; failing that, the last answer given.
Policy cascade_policy(double tolerance);

}  // namespace orrery
