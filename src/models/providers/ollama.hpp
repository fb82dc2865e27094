#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/http.hpp"
#include "models/model.hpp"

// Ollama answers as if all were well after dropping the images that a model cannot see, or the part
// of a prompt that its context cannot hold. Only its native API can tell.
namespace orrery {

// By its own signature, so that it is known under any provider's name.
bool is_from_ollama(const HttpResponse& response);

// The JSON at `url`, or null. A `body` that is not empty is posted.
using Fetch = std::function<Json(const std::string& url, std::string body)>;

// Why `reply` does not answer the whole request; nothing if it does, or the server will not say.
std::optional<std::string> dropped_by_ollama(const ModelSpec& spec, const Request& request,
                                             const Reply& reply, const Fetch& fetch);

}  // namespace orrery
