// Asks a random expert that it has not asked yet. Once it has heard an answer, half of its turns
// instead submit that of a random expert. It needs no model of its own: it is what search explores
// with when there is no orchestrator, and the floor for a trained policy.

#include <algorithm>
#include <random>

#include "base/hash.hpp"
#include "episode/support.hpp"
#include "policies/method.hpp"

namespace orrery {

namespace {

Policy random_policy(const Method& method, const Roster&) {
  return [max_steps = method.max_steps](const State& state, const Context& context) -> Decision {
    std::mt19937_64 random(digest_prefix(
        sha256(dump_json(JsonArray{context.caller.draw(), context.branch.draw, state.size()}))));
    const auto unasked = experts_on_offer(context, [&](const Model& expert) {
      return std::ranges::none_of(
          state.steps, [&](const Step& step) { return step.source() == expert.spec().name; });
    });
    const auto heard = usable_steps(state);
    const bool is_over = unasked.empty() || state.next_turn() >= max_steps;
    if (!heard.empty() && (is_over || context.branch.must_submit || random() % 2 == 0)) {
      const int chosen = heard[random() % heard.size()];
      return {{{Submit{.answer = state.step(chosen).finding.answer, .evidence = {chosen}}}}};
    }
    if (is_over) return {{give_up(state.steps.back().source(), state.steps.back().finding)}};
    return {{{Delegate{unasked[random() % unasked.size()]->name}}}};
  };
}

const Registered<MethodKind> random_method{{
    .name = "random",
    .flags = {"--max-steps"},
    .policy = random_policy,
    .settings = [](const Method& method,
                   const Roster&) { return JsonObject{{"max_steps", method.max_steps}}; },
    .expert_load =
        [](const Method&, std::size_t, std::size_t experts) {
          return Load{{std::min(1.0, 2 / double(experts))}, {1}};
        },
}};

}  // namespace
}  // namespace orrery
