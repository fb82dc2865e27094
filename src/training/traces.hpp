#pragma once

#include <functional>
#include <map>

#include "episode/prompts.hpp"
#include "store/runs.hpp"
#include "training/sample_file.hpp"

// Right episodes of a tool agent, to be learned by another model.
namespace orrery {

struct Trace {
  Request conversation;  // with the last reply
  // The places of the replies to learn, and how many of the tools had been shown by then.
  std::map<std::size_t, std::size_t> learnt;
};
using TakeTrace = std::function<void(const Trace&)>;

// The right episodes of an `eval` run of the agent. Turns with a failed call are not learnt.
void read_traces(Store& store, const Run& run, const TakeTrace& take);

// A file of chats, as docs/training.md describes it. They get the agent's rules and task.
void read_traces(const Path& file, const Prompts& prompts, const TakeTrace& take,
                 const std::stop_token& stop);

// The trace as agent_policy would have put it to a model that calls functions, or writes its calls.
Example example_of(const Trace& trace, const Prompts& prompts, bool text_tools);

}  // namespace orrery
