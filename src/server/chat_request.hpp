#pragma once

#include "server/desk.hpp"

namespace orrery::server {

// A request of OpenAI's Chat Completions.
struct ChatRequest {
  Query query;
  bool stream = false;
  bool include_usage = false;
  bool include_steps = false;
};

// What cannot be honoured is a Refusal that names the parameter.
ChatRequest read_chat_request(std::string_view body, const Desk& desk);

// The id that a client is given for a tool call. It leads back to the journalled reply, and so to
// the provider's own ids and reasoning state, for which OpenAI's format has no place.
std::string tool_call_id(const Call& call, std::size_t index);

}  // namespace orrery::server
