#pragma once

#include "episode/episode.hpp"

// SciAgentGym's agent (arXiv 2602.12984): one model, the roster's orchestrator, calls tools in one
// growing conversation. A reply with no call ends it, and so does request `max_rounds`. An answer
// in several parts is then asked for in one more request. With no tools it is the paper's baseline,
// a single request. With `text_tools`, calls are written in the reply and not as function calls.
namespace orrery {

// What it says to its model, for traces that others wrote. The rules are for when there are tools.
Message agent_rules(const std::vector<const Tool*>& tools, const Prompts& prompts, bool text_tools);
Message agent_task(const Question& question, const Prompts& prompts);
// A tool's result as it is given where calls are written as text.
Message text_observation(std::string_view result, const Prompts& prompts);
// What the agent is sent in `state`.
Request agent_conversation(const State& state, const Context& context, bool text_tools);

}  // namespace orrery
