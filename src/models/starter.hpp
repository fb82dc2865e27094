#pragma once

#include <string>

#include "models/catalogue.hpp"

namespace orrery {

// A commented orrery.toml with a pool and a cheap orchestrator from the providers whose keys are in
// the environment; with no keys or `local_only`, with the default local model.
std::string starter_configuration(const Catalogue& catalogue, bool local_only);

}  // namespace orrery
