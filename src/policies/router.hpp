#pragma once

#include "episode/episode.hpp"
#include "policies/router_model.hpp"

namespace orrery::routing {

// What a router's file says of a model before anything is fitted.
RoutedExpert routed_expert(const ModelSpec& spec);

// Puts the whole question to one expert at a time, as `router` says, and submits the likeliest
// answer with its chance of being right. A roster of other experts than its own is bad input; their
// order does not matter.
Policy router_policy(Router router, const Roster& roster);

}  // namespace orrery::routing
