#pragma once

#include "base/files.hpp"
#include "base/json.hpp"
#include "policies/router_model.hpp"

// The router file, which docs/router.md describes.
namespace orrery::routing {

inline constexpr int router_version = 1;

// Weights keep four significant digits.
Json to_json(const Router& router);

// All of it is checked, so that next_move can follow any router that these return.
Router router_from_json(const Json& json);
Router read_router(const Path& file);

}  // namespace orrery::routing
