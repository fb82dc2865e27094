#include "policies/baselines.hpp"

#include <algorithm>

#include "episode/support.hpp"
#include "grading/answer.hpp"

namespace orrery {
namespace {

Decision only(Action action) { return {.actions = {std::move(action)}}; }

// `count` whole-question delegations, to the `pool_size` experts from `first` on, in turn.
Decision ask(const Roster& roster, std::size_t first, std::size_t pool_size, std::size_t count) {
  Decision decision;
  for (std::size_t i = 0; i < count; ++i) {
    decision.actions.push_back({Delegate{roster.experts.at(first + i % pool_size)->spec().name}});
  }
  return decision;
}

std::vector<int> agreeing_with(const State& state, int number, std::vector<int> candidates) {
  std::erase_if(candidates, [&](int other) {
    return other != number &&
           compare_answers(state.step(number).finding.answer, state.step(other).finding.answer,
                           state.question) != Agreement::Same;
  });
  return candidates;
}

// The largest group of `voters` that agree, its leader first; of equal groups, the earliest.
std::vector<int> plurality(const State& state, const std::vector<int>& voters) {
  std::vector<int> best;
  for (const int voter : voters) {
    auto group = agreeing_with(state, voter, voters);
    if (group.size() <= best.size()) continue;
    std::iter_swap(group.begin(), std::ranges::find(group, voter));
    best = std::move(group);
  }
  return best;
}

// Submits the first step's answer; with no steps, says why the last call gave none.
Decision submit(const State& state, std::vector<int> steps) {
  if (steps.empty())
    return only(give_up(state.steps.back().call->model, state.steps.back().finding));
  const Finding& chosen = state.step(steps.front()).finding;
  return only({Submit{.answer = chosen.answer, .evidence = std::move(steps)}});
}

std::vector<int> usable_in_last_turn(const State& state) {
  auto steps = usable_steps(state);
  std::erase_if(steps, [&](int number) { return state.step(number).turn < state.next_turn() - 1; });
  return steps;
}

// Has the first expert make one answer of the last turn's, and then submits that.
Decision merge_or_submit(const State& state, const Context& context, int merge_turn) {
  auto steps = usable_in_last_turn(state);
  if (state.next_turn() > merge_turn || steps.empty()) return submit(state, std::move(steps));
  return only({Delegate{.model = context.roster.experts.front()->spec().name,
                        .view = View::WithPeers,
                        .instruction = context.prompts.render("expert.merge"),
                        .peers = std::move(steps)}});
}

Decision debate_round(const State& state, const Context& context, int agents) {
  Decision decision = ask(context.roster, 0, context.roster.experts.size(), agents);
  const auto peers = usable_in_last_turn(state);
  int own_step = state.size() - agents;
  for (auto& action : decision.actions) {
    const auto own = std::ranges::find(peers, ++own_step);
    auto& delegate = std::get<Delegate>(action.what);
    delegate.view = View::WithPeers;
    delegate.peers = peers;
    delegate.instruction =
        context.prompts.render(own == peers.end() ? "expert.debate_without_own" : "expert.debate",
                               {{"number", fmt::to_string(own - peers.begin() + 1)}});
  }
  return decision;
}

Policy failing_with_any_call(Policy policy) {
  return [policy = std::move(policy)](const State& state, const Context& context) {
    for (const auto& step : state.steps) {
      if (step.finding.ending == Ending::Failed)
        return only(give_up(step.call->model, step.finding));
    }
    return policy(state, context);
  };
}

}  // namespace

Policy vote_policy() {
  return failing_with_any_call([](const State& state, const Context& context) {
    const auto experts = context.roster.experts.size();
    if (state.steps.empty()) return ask(context.roster, 0, experts, experts);
    return submit(state, plurality(state, usable_steps(state)));
  });
}

Policy cascade_policy() {
  return failing_with_any_call([](const State& state, const Context& context) {
    if (state.steps.empty()) return ask(context.roster, 0, 2, 2);
    const auto usable = usable_steps(state);
    auto group = plurality(state, usable);
    if (group.size() < 2 && state.steps.size() < context.roster.experts.size()) {
      return ask(context.roster, state.steps.size(), 1, 1);
    }
    if (group.size() == 1) group = {usable.back()};
    return submit(state, std::move(group));
  });
}

Policy self_consistency_policy(int samples, bool merge) {
  return failing_with_any_call([=](const State& state, const Context& context) {
    if (state.steps.empty()) return ask(context.roster, 0, 1, samples);
    if (merge) return merge_or_submit(state, context, 2);
    return submit(state, plurality(state, usable_steps(state)));
  });
}

Policy debate_policy(int agents, int rounds) {
  return failing_with_any_call([=](const State& state, const Context& context) {
    if (state.steps.empty()) return ask(context.roster, 0, context.roster.experts.size(), agents);
    if (state.next_turn() <= rounds && !usable_in_last_turn(state).empty()) {
      return debate_round(state, context, agents);
    }
    return merge_or_submit(state, context, rounds + 1);
  });
}

}  // namespace orrery
