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

// `samples` independent solutions by the first expert, settled by vote or by one more call to it.
Policy self_consistency_policy(int samples, bool merge, double tolerance);

// `agents` experts, taken in turn from the pool, answer and then revise in sight of each other's
// replies, for `rounds` rounds in all. The first expert merges the last round.
Policy debate_policy(int agents, int rounds);

}  // namespace orrery
