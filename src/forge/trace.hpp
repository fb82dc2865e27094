#pragma once

#include <optional>
#include <string>

#include "episode/episode.hpp"
#include "forge/task.hpp"

namespace orrery::forge {

inline constexpr int trace_version = 1;

// A script's turn: some words, and one call.
const ToolResult& say_and_call(State& state, const Context& context, std::string_view said,
                               std::string_view tool, const Json& arguments);

// Plays the tool agent's part from a script, through the same `step` and the same conversation as
// an evaluation, so that a trace holds what a model would be shown. Thread-safe.
class Actor {
 public:
  explicit Actor(const Prompts& prompts);

  // The task's solution, as `messages` and `tools` of the Chat Completions API. With `stumbles`,
  // one call first fails for real. Nothing if it does not come to the task's answer.
  std::optional<JsonObject> solve(const Task& task, bool stumbles, Dice& dice, Instance& tools);

  // Makes the calls of a trace again, and says where it first differs from them or from its task.
  std::optional<std::string> replay(const Json& trace, const Json& task, Instance& tools);

 private:
  const Prompts& prompts_;
  // An episode's context has a way to models, which a script never takes.
  const Roster nobody_;
  TemporaryFolder folder_;
  Store store_;
  Gateway gateway_;
  Caller caller_;
};

}  // namespace orrery::forge
