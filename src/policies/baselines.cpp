#include "policies/baselines.hpp"

#include <algorithm>

#include <cmath>
#include "base/error.hpp"
#include "episode/support.hpp"
#include "grading/answer.hpp"
#include "policies/method.hpp"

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

// The largest group of usable steps that agree. Its leader comes first: the one whose very answer
// is the most common. Ties go to the earliest.
std::vector<int> plurality(const State& state, double tolerance) {
  const auto voters = usable_steps(state);
  const auto answer_of = [&](int number) -> const std::string& {
    return state.step(number).finding.answer;
  };
  std::vector<int> best;
  std::ptrdiff_t best_repeats = 0;
  for (const int voter : voters) {
    std::vector group{voter};
    std::ranges::copy_if(voters, std::back_inserter(group), [&](int other) {
      return other != voter && compare_answers(answer_of(voter), answer_of(other), state.question,
                                               tolerance) == Agreement::Same;
    });
    const auto repeats = std::ranges::count(group, answer_of(voter), answer_of);
    if (std::pair(group.size(), repeats) <= std::pair(best.size(), best_repeats)) continue;
    best = std::move(group);
    best_repeats = repeats;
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

// `samples` independent solutions by the first expert, settled by vote or by one more call to it.
Policy self_consistency_policy(int samples, bool merge, double tolerance) {
  return failing_with_any_call([=](const State& state, const Context& context) {
    if (state.steps.empty()) return ask(context.roster, 0, 1, samples);
    if (merge) return merge_or_submit(state, context, 2);
    return submit(state, plurality(state, tolerance));
  });
}

// `agents` experts, taken in turn from the pool, answer and then revise in sight of each other's
// replies, for `rounds` rounds in all. The first expert merges the last round.
Policy debate_policy(int agents, int rounds) {
  return failing_with_any_call([=](const State& state, const Context& context) {
    if (state.steps.empty()) return ask(context.roster, 0, context.roster.experts.size(), agents);
    if (state.next_turn() <= rounds && !usable_in_last_turn(state).empty()) {
      return debate_round(state, context, agents);
    }
    return merge_or_submit(state, context, rounds + 1);
  });
}

JsonObject vote_settings(const Method& method, const Roster&) {
  return {{"vote_tolerance", method.tolerance}};
}

const Registered<MethodKind> single_method{{
    .name = "single",
    .policy = [](const Method& method, const Roster&) { return vote_policy(method.tolerance); },
    .most_experts = [](const Method&) { return 1UZ; },
}};

const Registered<MethodKind> vote_method{{
    .name = "vote",
    .policy = [](const Method& method, const Roster&) { return vote_policy(method.tolerance); },
    .settings = vote_settings,
}};

const Registered<MethodKind> cascade_method{{
    .name = "cascade",
    .policy =
        [](const Method& method, const Roster& roster) {
          if (roster.experts.size() < 2) throw bad_input("cascade needs at least two experts");
          return cascade_policy(method.tolerance);
        },
    .settings = vote_settings,
    .expert_load =
        [](const Method&, std::size_t index, std::size_t) {
          return Load{{index < 2 ? 1 : std::pow(0.3, index - 1)}, {1}};
        },
}};

const Registered<MethodKind> self_consistency_method{{
    .name = "self-consistency",
    .flags = {"--samples", "--merge"},
    .policy =
        [](const Method& method, const Roster&) {
          return self_consistency_policy(method.samples, method.merge, method.tolerance);
        },
    .settings =
        [](const Method& method, const Roster&) {
          JsonObject json{{"samples", method.samples}, {"merge", method.merge}};
          if (!method.merge) json["vote_tolerance"] = method.tolerance;
          return json;
        },
    .most_experts = [](const Method&) { return 1UZ; },
    .expert_load =
        [](const Method& method, std::size_t, std::size_t) {
          const double samples = method.samples;
          return method.merge ? Load{{samples + 1, samples / (samples + 1)}} : Load{{samples}};
        },
    .needs_live_experts = true,
}};

const Registered<MethodKind> debate_method{{
    .name = "debate",
    .flags = {"--agents", "--rounds"},
    .policy = [](const Method& method,
                 const Roster&) { return debate_policy(method.agents, method.rounds); },
    .settings =
        [](const Method& method, const Roster&) {
          return JsonObject{{"agents", method.agents}, {"rounds", method.rounds}};
        },
    .most_experts = [](const Method& method) { return std::size_t(method.agents); },
    .expert_load =
        [](const Method& method, std::size_t index, std::size_t experts) {
          const auto seats = (method.agents - index + experts - 1) / experts;
          const double all_calls = method.agents * method.rounds + 1;
          return Load{{double(seats * method.rounds + (index == 0 ? 1 : 0)),
                       method.agents * (all_calls - method.agents) / all_calls}};
        },
    .needs_live_experts = true,
}};

}  // namespace

Policy vote_policy(double tolerance) {
  return failing_with_any_call([=](const State& state, const Context& context) {
    const auto experts = context.roster.experts.size();
    if (state.steps.empty()) return ask(context.roster, 0, experts, experts);
    return submit(state, plurality(state, tolerance));
  });
}

Policy cascade_policy(double tolerance) {
  return failing_with_any_call([=](const State& state, const Context& context) {
    if (state.steps.empty()) return ask(context.roster, 0, 2, 2);
    const auto usable = usable_steps(state);
    auto group = plurality(state, tolerance);
    if (group.size() < 2 && state.steps.size() < context.roster.experts.size()) {
      return ask(context.roster, state.steps.size(), 1, 1);
    }
    if (group.size() == 1) group = {usable.back()};
    return submit(state, std::move(group));
  });
}

}  // namespace orrery
