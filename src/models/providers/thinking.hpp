#pragma once

#include "models/message.hpp"

namespace orrery {

// Moves <think> spans from reply.text to reply.reasoning, in linear time. That includes a span that
// the chat template opened in the prompt, and one that begins a line and was cut off. Tags inside a
// JSON reply are its content, and stay.
void separate_thinking(Reply& reply);

}  // namespace orrery
