#pragma once

#include <expected>
#include <string>
#include <string_view>

#include "policies/turn.hpp"

// The orchestrator's actions as JSON. The fields of SciOrch's authors are enough; `checks`,
// `evidence_steps`, `would_overturn` and `cross_check` are ours, and may be left out.
namespace orrery {

// A grammar gets just what this turn allows. A strict schema is the same on every turn, since
// providers cache it with the prompt.
Json action_schema(const State& state, const Turn& turn, const Context& context);

// The reply that the turn's schema would make of `values`, which hold at least an "action".
std::string write_action(const JsonObject& values, const State& state, const Turn& turn,
                         const Context& context);

struct Rejection {
  enum class Reason { NotAnAction, MustSubmit, MustDelegate, UnknownModel, Repeated, Incomplete };
  Reason reason = Reason::NotAnAction;
  std::string field;  // the one that is empty or unreadable
};
constexpr auto names(Rejection::Reason) {
  return std::array{"not_an_action", "must_submit", "must_delegate",
                    "unknown_model", "repeated",    "incomplete"};
}

std::expected<Action, Rejection> read_action(std::string_view reply, const State& state,
                                             const Turn& turn);

}  // namespace orrery
