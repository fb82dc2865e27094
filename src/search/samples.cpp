#include "search/samples.hpp"

#include "store/requests.hpp"
#include "store/tool_results.hpp"

namespace orrery {
namespace {

// Any draws before the last were rejected.
const Call* deciding_call(const SearchTree& tree, int node) {
  const auto& deliberation = tree.turns[node].steps.front().deliberation;
  return deliberation.empty() || tree.nodes[node].by_rule ? nullptr : &deliberation.back();
}

Message message_from_json(Store& store, const Json& json) {
  Message message{
      .role = from_name<Role>(text_at(json, "/role")).value(),
      .native = {as_text(json_at(json, "/native/model")), json_at(json, "/native/content")},
      .tool_call_id = as_text(json_at(json, "/tool_call_id")),
      .tool_name = as_text(json_at(json, "/tool_name")),
      .is_error = flag_at(json, "/is_error")};
  for (const Json& part : array_at(json, "/parts")) {
    const auto hash = text_at(part, "/image");
    message.parts.push_back(
        {as_text(json_at(part, "/text")),
         hash.empty() ? nullptr : make_image(read_blob(store, hash), "a stored figure")});
  }
  for (const Json& call : array_at(json, "/tool_calls")) {
    message.tool_calls.push_back({as_text(json_at(call, "/id")), as_text(json_at(call, "/name")),
                                  as_text(json_at(call, "/arguments"))});
  }
  return message;
}

}  // namespace

std::vector<Sample> samples_of(const SearchTree& tree) {
  std::vector<Sample> samples;
  for (const Node& parent : tree.nodes) {
    for (const int child : parent.children) {
      const Node& node = tree.nodes[child];
      if (!node.value || !node.advantage) continue;
      samples.push_back(
          {child, node.parent, *node.value, *node.advantage, deciding_call(tree, child)});
    }
  }
  return samples;
}

std::vector<Trajectory> trajectories_of(const SearchTree& tree) {
  std::vector<Trajectory> trajectories;
  std::vector<double> rewards;
  for (int leaf = 0; leaf < std::ssize(tree.nodes); ++leaf) {
    const Consequence& end = tree.nodes[leaf].consequence;
    if (!end.reward) continue;
    Trajectory& trajectory = trajectories.emplace_back(Trajectory{
        .nodes = path_to(tree.nodes, leaf), .correct = end.solved, .reward = *end.reward});
    for (const int node : trajectory.nodes) {
      if (const Call* call = deciding_call(tree, node)) trajectory.calls.push_back(call);
    }
    rewards.push_back(*end.reward);
  }
  const auto advantages = centred(std::move(rewards));
  for (std::size_t i = 0; i < advantages.size(); ++i) trajectories[i].advantage = advantages[i];
  return trajectories;
}

Request request_of(Store& store, const Call& call) {
  const Json json = read_request(store, call.key);
  Request request{.schema = json_at(json, "/schema")};
  for (const Json& message : array_at(json, "/messages")) {
    request.messages.push_back(message_from_json(store, message));
  }
  for (const Json& tool : array_at(json, "/tools")) {
    request.tools.push_back({as_text(json_at(tool, "/name")),
                             as_text(json_at(tool, "/description")), json_at(tool, "/parameters")});
  }
  return request;
}

}  // namespace orrery
