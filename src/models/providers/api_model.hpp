#pragma once

#include <memory>

#include "models/model.hpp"

namespace orrery {

// A model behind one of the HTTP dialects. Its key is read from spec.api_key_env; a missing
// one is bad input. Nothing is contacted until the first call.
std::unique_ptr<Model> open_api_model(ModelSpec spec);

// For another endpoint of a server that speaks Chat Completions, such as its tokenizer.
struct ServerQuery {
  std::string path;  // from the server's root, which is base_url without its /v1
  JsonObject fields;
  Request chat;  // if it has messages, all that would decide a call's prompt joins `fields`
};

// Null if the answer is no JSON. It is neither journalled nor retried.
std::expected<Json, Failure> ask_server(const ModelSpec& spec, const ServerQuery& query,
                                        const std::stop_token& stop);

}  // namespace orrery
