#include "training/examples.hpp"

#include <algorithm>

#include "search/samples.hpp"

namespace orrery {
namespace {

Utterance sampled_by(Store& store, const Call& call) {
  const Reply& reply = call.reply.value();
  return {request_of(store, call), as_message(reply), reply.usage.value_or(Usage())};
}

Example whole_episode(Store& store, const Trajectory& episode, JsonObject labels) {
  Example example{.labels = std::move(labels)};
  for (const Call* call : episode.calls) example.utterances.push_back(sampled_by(store, *call));
  return example;
}

}  // namespace

std::vector<Example> examples_of(Store& store, const SearchTree& tree, Objective objective) {
  const std::string& id = tree.question.id;
  std::vector<Example> examples;
  if (objective == Objective::ReinforcePlusPlus) {
    for (const Sample& sample : samples_of(tree)) {
      if (!sample.call) continue;
      examples.push_back({{sampled_by(store, *sample.call)},
                          {{"tree", id},
                           {"group", fmt::format("{}/{}", id, sample.group)},
                           {"return", sample.value}}});
    }
    return examples;
  }
  auto episodes = trajectories_of(tree);
  if (objective == Objective::Grpo) {
    for (const Trajectory& episode : episodes) {
      examples.push_back(whole_episode(store, episode,
                                       {{"tree", id},
                                        {"group", id},
                                        {"trajectory", fmt::to_string(episode.nodes.back())},
                                        {"return", episode.reward}}));
    }
    return examples;
  }
  std::erase_if(episodes, std::not_fn(&Trajectory::correct));
  if (episodes.empty()) return {};
  return {whole_episode(store, std::ranges::max(episodes, {}, &Trajectory::reward),
                        {{"tree", id}, {"group", id}})};
}

Example example_of(Store& store, const State& episode) {
  Example example{.labels = {{"group", episode.question.id}}};
  for (const Step& step : episode.steps) {
    for (const Call& call : step.deliberation) {
      example.utterances.push_back({request_of(store, call), as_message(call.reply.value())});
    }
  }
  return example;
}

}  // namespace orrery
