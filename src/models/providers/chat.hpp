#pragma once

#include "models/message.hpp"

namespace orrery {

// The request's `messages` and `tools` as the Chat Completions API takes them, figures included.
JsonObject as_chat(const Request& request);

}  // namespace orrery
