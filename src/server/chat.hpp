#pragma once

#include "server/desk.hpp"

// OpenAI's API.
namespace orrery::server {

Outgoing chat_completion(const Incoming& request, Desk& desk);

// All of them, or the one that `name` names.
Outgoing list_models(const std::string& name, const Desk& desk);

}  // namespace orrery::server
