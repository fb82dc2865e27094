#pragma once

#include <string>
#include <vector>

#include "episode/episode.hpp"
#include "episode/support.hpp"

namespace orrery {

// Each costs tokens on every turn; the rest can be searched for.
inline constexpr std::size_t tools_shown_to_orchestrator = 6;

// What the orchestrator may do now. Its prompt, its schema and the check of its reply all follow
// it.
struct Turn {
  enum class Kind {
    First,     // nothing has been found yet: delegate or call a tool
    Conflict,  // two experts disagree: delegate for a third opinion
    Open,      // any action
    Forced,    // submit
  };

  Kind kind = Kind::Open;
  std::vector<const ModelSpec*> offered;  // experts that can see the figures and have not failed
  std::vector<const Tool*> tools;         // those that its prompt shows
  Conflict conflict;
  bool is_short = false;  // the prompts ask for the short action format

  bool may_delegate() const { return kind != Kind::Forced; }
  bool may_call_tool() const { return kind != Kind::Forced && !tools.empty(); }
  bool may_submit() const { return kind == Kind::Open || kind == Kind::Forced; }
};

Turn plan_turn(const State& state, const Context& context, int max_steps);

// Rules, question, tools, history, then the offer and the directive: only the end differs between
// turns.
Request orchestrator_request(const State& state, const Turn& turn, const Context& context);

}  // namespace orrery
