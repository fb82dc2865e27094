#include "policies/router.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "policies/method.hpp"
#include "policies/router_file.hpp"

namespace orrery::routing {
namespace {

// The roster's name for each of the router's experts.
std::vector<std::string> match_pool(const Router& router, const Roster& roster) {
  std::vector<std::string> pool(router.experts.size());
  std::vector<std::string> differences;
  for (const auto& model : roster.experts) {
    const RoutedExpert given = routed_expert(model->spec());
    const auto fitted = std::ranges::find(router.experts, given.name, &RoutedExpert::name);
    if (fitted == router.experts.end() || !pool[fitted - router.experts.begin()].empty()) {
      differences.push_back(fmt::format("it does not know {}", model->spec().name));
      continue;
    }
    pool[fitted - router.experts.begin()] = model->spec().name;
    if (!given.model.empty() && !fitted->model.empty() && given.model != fitted->model) {
      differences.push_back(
          fmt::format("{} was {} and is now {}", given.name, fitted->model, given.model));
    } else if (given.input_price > fitted->input_price ||
               given.output_price > fitted->output_price) {
      notice(fmt::format("{} costs more than when the router was fitted, so its cap may not hold",
                         given.name));
    }
  }
  for (std::size_t i = 0; i < pool.size(); ++i) {
    if (pool[i].empty()) differences.push_back(router.experts[i].name + " is missing");
  }
  if (differences.empty()) return pool;
  throw bad_input("the router was fitted for another pool: {}. Name its experts, or fit another",
                  fmt::join(differences, "; "));
}

Action submit(const State& state, const Evidence& evidence, const Move& move) {
  if (move.candidates.empty()) {
    // A failure comes first, since it makes the episode worth another attempt.
    const auto last = members(evidence.failed != 0 ? evidence.failed : evidence.asked).back();
    const Step& step = state.step(evidence.opinions[last].step);
    return give_up(step.source(), step.finding);
  }
  const Candidate& best = move.candidates.front();
  std::vector steps{evidence.opinions[best.speaker].step};
  for (const auto backer : members(best.backers & ~only_expert(best.speaker))) {
    steps.push_back(evidence.opinions[backer].step);
  }
  const auto reasoning = fmt::format("The likeliest answer, given by {} of the {} asked.",
                                     steps.size(), std::popcount(move.asked));
  return {Submit{.answer = state.step(steps.front()).finding.answer,
                 .evidence = steps,
                 .confidence = best.chance},
          reasoning};
}

std::string reason_to_ask(const Move& move) {
  if (move.asked == 0) return "";
  if (move.candidates.empty()) return "There is no answer yet.";
  return fmt::format("The best answer so far has a chance of {:.0f}%.",
                     100 * move.candidates.front().chance);
}

const Registered<MethodKind> router_method{{
    .name = "router",
    .flags = {"--policy"},
    .policy =
        [](const Method& method, const Roster& roster) {
          return router_policy(read_router(method.policy_file), roster);
        },
    .settings =
        [](const Method& method, const Roster&) {
          return JsonObject{
              {"policy", sha256(dump_json(to_json(read_router(method.policy_file))))}};
        },
    .expert_load =
        [](const Method&, std::size_t, std::size_t experts) {
          return Load{{std::min(1.0, 2 / double(experts))}, {1}};
        },
}};

}  // namespace

RoutedExpert routed_expert(const ModelSpec& spec) {
  return {.name = spec.is_recorded() ? spec.model : spec.name,
          .model = spec.is_recorded() ? "" : spec.model,
          .input_price = spec.price.rates.input,
          .output_price = spec.price.rates.output};
}

Policy router_policy(Router router, const Roster& roster) {
  auto pool = match_pool(router, roster);
  return [router = std::move(router), pool = std::move(pool)](const State& state, const Context&) {
    const Evidence evidence = read_evidence(state, pool, router.tolerance);
    const Move move = next_move(router, evidence);
    return Decision{.actions = {move.ask ? Action{Delegate{pool[*move.ask]}, reason_to_ask(move)}
                                         : submit(state, evidence, move)}};
  };
}

}  // namespace orrery::routing
