#include "episode/episode.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "episode/expert.hpp"
#include "episode/tool_use.hpp"

namespace orrery {

std::vector<const ModelSpec*> experts_on_offer(const Context& context,
                                               const std::function<bool(const Model&)>& suits) {
  std::vector<const ModelSpec*> all, pooled;
  for (std::size_t i = 0; i < context.roster.experts.size(); ++i) {
    const Model& expert = *context.roster.experts[i];
    if (!suits(expert)) continue;
    all.push_back(&expert.spec());
    if (std::ranges::contains(context.branch.pool, i)) pooled.push_back(&expert.spec());
  }
  return pooled.empty() ? all : pooled;
}

bool same_request(Delegate a, const Delegate& b) {
  a.checks = b.checks;  // The expert is not told.
  return a == b;
}

Instance open_instance(Toolbox toolbox, const Caller& caller, std::vector<InputFile> files) {
  auto draw = dump_json(caller.draw());
  const auto seed = static_cast<std::uint32_t>(digest_prefix(sha256(draw)));
  return {std::move(toolbox),
          {&caller.store(), std::move(draw), seed, std::move(files), caller.stop()}};
}

void step(State& state, Decision decision, const Context& context) {
  std::vector<Step> steps;
  steps.reserve(decision.actions.size());
  for (auto& action : decision.actions) steps.push_back({state.next_turn(), std::move(action)});
  steps.front().deliberation = std::move(decision.deliberation);

  const auto delegate = [&](std::size_t index) {
    Step& current = steps[index];
    const Delegate* delegation = current.delegation();
    if (!delegation) return;
    // To ask the same again is to draw a new sample.
    const auto repeats = [&](const Step& other) {
      return other.delegation() && same_request(*other.delegation(), *delegation);
    };
    const auto sample = std::ranges::count_if(state.steps, repeats) +
                        std::count_if(steps.data(), &current, repeats);
    Model& expert = *context.roster.find_expert(delegation->model);
    const auto request = expert_request(state, *delegation, expert.spec().schema, context.prompts);
    current.call = context.caller.call(expert, request, static_cast<int>(sample));
    current.finding = read_finding(*current.call, delegation->view, state.question);
    if (!current.call->reply) context.caller.keep_failure(*current.call);
  };
  // A recorded reply comes sooner than a thread starts.
  const auto waits = [&](const Step& step) {
    return step.delegation() &&
           !context.roster.find_expert(step.delegation()->model)->spec().is_recorded();
  };
  parallel_for(steps.size(), std::ranges::count_if(steps, waits), delegate);
  for (auto& current : steps) {
    if (current.tool_call()) run_tool(state, current, context);
    state.steps.push_back(std::move(current));
  }
}

void play(State& state, const Policy& policy, const Context& context, const Watcher& watcher) {
  while (!state.submission()) {
    Decision decision = policy(state, context);
    if (watcher.decided) watcher.decided(state, decision);
    step(state, std::move(decision), context);
    if (watcher.stepped) watcher.stepped(state);
  }
  if (state.submission()->ending == Ending::Failed) context.caller.forget_failures();
}

Action give_up(const std::string& model, const Finding& mishap) {
  return {Submit{.ending = mishap.ending}, model + ": " + mishap.evidence};
}

}  // namespace orrery
