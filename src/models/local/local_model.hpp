#pragma once

#include <memory>
#include <stop_token>

#include "models/model.hpp"

namespace orrery {

// The model that spec.model names by hub id or path. Opening downloads and converts it if need be,
// and settles spec().vision. Its llama-server starts with the first call and ends with the object.
std::unique_ptr<Model> open_local_model(ModelSpec spec, const std::stop_token& stop);

}  // namespace orrery
