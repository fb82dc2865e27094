#include "policies/random.hpp"

#include <algorithm>
#include <random>

#include "base/hash.hpp"
#include "episode/support.hpp"

namespace orrery {

Policy random_policy(int max_steps) {
  return [max_steps](const State& state, const Context& context) -> Decision {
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

}  // namespace orrery
