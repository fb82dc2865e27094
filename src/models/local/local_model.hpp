#pragma once

#include <memory>
#include <stop_token>

#include "models/providers/api_model.hpp"

namespace orrery {

// The model that spec.model names by hub id or path. Opening downloads and converts it if need be,
// and settles spec().vision. Its llama-server starts with the first call and ends with the object.
std::unique_ptr<Model> open_local_model(ModelSpec spec, const std::stop_token& stop);

// ask_server, for a model that open_local_model gave.
std::expected<Json, Failure> ask_local_server(const Model& model, ServerQuery query,
                                              const std::stop_token& stop);

}  // namespace orrery
