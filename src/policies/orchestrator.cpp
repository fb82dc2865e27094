// SciOrch's orchestrator (arXiv 2606.15872). Each turn a language model reads the question and the
// findings so far, and asks one expert one sub-question, calls a tool, or submits. Turn `max_steps`
// must submit. It cannot submit before something has been found, nor while two experts disagree
// without a third. A reply that breaks the rules is drawn again, up to three draws a turn.

#include <algorithm>

#include "episode/tool_use.hpp"
#include "grading/answer.hpp"
#include "policies/action_format.hpp"
#include "policies/method.hpp"

namespace orrery {
namespace {

constexpr int draws_a_turn = 3;

// The least asked, and among those the one in the highest pool.
const ModelSpec& fallback_expert(const State& state, const Turn& turn) {
  return **std::ranges::min_element(turn.offered, {}, [&](const ModelSpec* spec) {
    const auto asked = std::ranges::count_if(
        state.steps, [&](const Step& step) { return step.call && step.call->model == spec->name; });
    return std::pair(asked, std::ranges::min(spec->pools));
  });
}

// Gets what a submit would need: a first answer, or another opinion on the finding in doubt.
Action fallback_delegation(const State& state, const Turn& turn) {
  Delegate delegate;
  if (turn.kind != Turn::Kind::First) {
    const int doubted =
        turn.kind == Turn::Kind::Conflict ? turn.conflict.first : usable_steps(state).back();
    const Delegate* asked = state.step(doubted).delegation();
    if (asked) delegate = *asked;
    if (asked || turn.kind == Turn::Kind::Conflict) delegate.checks = doubted;
  }
  delegate.model = fallback_expert(state, turn).name;
  return {delegate, "The orchestrator gave no valid action, so this one was chosen by rule."};
}

// After the last draw of a turn was rejected.
Action last_resort(const State& state, const Turn& turn, const Call& call, Rejection::Reason why) {
  const bool is_prose = why == Rejection::Reason::NotAnAction;
  if (is_prose && turn.may_submit()) {
    if (auto answer = extract_answer(call.reply->text, state.question)) {
      return {Submit{.answer = std::move(*answer), .evidence = usable_steps(state)},
              call.reply->text};
    }
  }
  if (!is_prose && turn.may_delegate()) return fallback_delegation(state, turn);
  return give_up(call.model,
                 {.evidence = fmt::format("no valid action in {} draws", draws_a_turn)});
}

Decision decide(const State& state, const Context& context, int max_steps) {
  const Turn turn = plan_turn(state, context, max_steps);
  Decision decision;
  const auto choose = [&](Action action) {
    decision.actions.push_back(std::move(action));
    return std::move(decision);
  };
  // An answer with nothing behind it would be the orchestrator's own guess.
  if (turn.kind == Turn::Kind::Forced && usable_steps(state).empty()) {
    decision.by_rule = true;
    return choose(give_up(state.steps.back().source(), state.steps.back().finding));
  }
  Request request = orchestrator_request(state, turn, context);
  for (int draw = 0;; ++draw) {
    const Call& call = decision.deliberation.emplace_back(context.caller.call(
        *context.roster.orchestrator, request, context.branch.draw * draws_a_turn + draw));
    if (const auto problem = mishap(call)) return choose(give_up(call.model, *problem));
    auto action = read_action(call.reply->text, state, turn);
    if (action) return choose(std::move(*action));
    const Rejection& rejection = action.error();
    if (draw + 1 == draws_a_turn) {
      Action fallback = last_resort(state, turn, call, rejection.reason);
      decision.by_rule = std::holds_alternative<Delegate>(fallback.what);
      return choose(std::move(fallback));
    }
    request.messages.back().parts.push_back(
        {context.prompts.render(fmt::format("orchestrator.rejected_{}", name_of(rejection.reason)),
                                {{"field", rejection.field}})});
  }
}

Load orchestrator_load(const Method& method, const ModelSpec&,
                       const std::vector<const Tool*>& tools, const Prompts& prompts) {
  std::string briefing = prompts.render("orchestrator.rules");
  if (!tools.empty()) {
    briefing += prompts.render("orchestrator.tool_rules") + prompts.render("tools.argument_guide") +
                list_tools(tools, prompts);
  }
  const double turns = method.max_steps;
  return {{std::min(4.0, turns), 1}, {turns, 1}, briefing.size()};
}

const Registered<MethodKind> orchestrator_method{{
    .name = "orchestrator",
    .flags = {"--max-steps"},
    .policy = [](const Method& method, const Roster&) -> Policy {
      return [steps = method.max_steps](const State& state, const Context& context) {
        return decide(state, context, steps);
      };
    },
    .settings = [](const Method& method,
                   const Roster&) { return JsonObject{{"max_steps", method.max_steps}}; },
    .expert_load =
        [](const Method& method, std::size_t, std::size_t experts) {
          const double delegations = method.max_steps - 1;
          return Load{{std::min(3.0, delegations) / double(experts)},
                      {delegations / double(experts)}};
        },
    .lead = {{tools_shown_to_orchestrator, orchestrator_load}},
}};

}  // namespace
}  // namespace orrery
