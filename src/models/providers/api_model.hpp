#pragma once

#include <memory>

#include "models/model.hpp"

namespace orrery {

// A model behind one of the four HTTP dialects. Its key is read from spec.api_key_env; a missing
// one is bad input. Nothing is contacted until the first call.
std::unique_ptr<Model> open_api_model(ModelSpec spec);

}  // namespace orrery
