#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "episode/prompts.hpp"
#include "episode/state.hpp"
#include "models/caller.hpp"
#include "models/roster.hpp"
#include "tools/instance.hpp"

namespace orrery {

// How a search varies a turn. A policy is free to ignore the pool and `must_submit`.
struct Branch {
  int draw = 0;                   // turns that differ in it are sampled independently
  std::vector<std::size_t> pool;  // the roster's experts that are on offer; empty for all
  bool must_submit = false;       // if there is anything to submit
};

// What one episode acts through.
struct Context {
  const Roster& roster;
  const Prompts& prompts;
  Caller& caller;
  Instance& tools;
  // Runs a call that has just failed again, as a faithful benchmark must, instead of giving a hint.
  bool repeats_failed_calls = false;
  Branch branch;
  // The tools that suit the question and their listing, which a policy makes at its first turn.
  mutable std::optional<std::pair<std::vector<const Tool*>, std::string>> briefing;
};

// The experts of the branch's pool that suit, or if there is none, all that suit.
std::vector<const ModelSpec*> experts_on_offer(const Context& context,
                                               const std::function<bool(const Model&)>& suits);

// Whether an expert would be sent the same for both.
bool same_request(Delegate a, const Delegate& b);

// The episode's own instance of `toolbox`: journalled in the run's store, and seeded by its draw.
Instance open_instance(Toolbox toolbox, const Caller& caller, std::vector<InputFile> files = {});

struct Decision {
  std::vector<Action>
      actions;  // one submit, or delegations (run at once) and tool calls (in order)
  std::vector<Call> deliberation;
  bool by_rule = false;  // a fallback chose the action, and not the last of those calls
};

// Maps a state to what happens next, and must come to a submit. It keeps nothing between calls, so
// one policy serves any number of episodes at once.
using Policy = std::function<Decision(const State&, const Context&)>;

// Carries the decision out, and appends a step for each of its actions.
void step(State& state, Decision decision, const Context& context);

// Is told of each turn: before it is carried out, and after.
struct Watcher {
  std::function<void(const State&, const Decision&)> decided;
  std::function<void(const State&)> stepped;
};

// Steps until a submit. If a call throws, `state` keeps the turns that were finished.
void play(State& state, const Policy& policy, const Context& context, const Watcher& watcher = {});

// Ends an episode without an answer, for the reason that `mishap` gives.
Action give_up(const std::string& model, const Finding& mishap);

}  // namespace orrery
