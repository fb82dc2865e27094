#include "models/roster.hpp"

#include "models/call.hpp"

namespace orrery {

Model* Roster::find_expert(std::string_view name) const {
  for (const auto& expert : experts) {
    if (expert->spec().name == name) return expert.get();
  }
  return nullptr;
}

Json describe(const Model& model) {
  const ModelSpec& spec = model.spec();
  JsonObject json{{"name", spec.name}};
  json["price"] =
      JsonObject{{"input", spec.price.rates.input}, {"output", spec.price.rates.output}};
  auto& pools = json["pools"].emplace_array();
  for (const Pool pool : spec.pools) pools.emplace_back(name_of(pool));
  if (spec.vision) json["vision"] = *spec.vision;
  const Json settings = reply_settings(model);
  for (const auto& [key, value] : settings.as_object()) json[key] = value;
  return json;
}

const Model* blind_answerer(const Roster& roster) {
  const auto& experts = roster.experts;
  const auto blind = [](const ModelPointer& model) { return is_blind(*model); };
  if (experts.empty()) return blind(roster.orchestrator) ? roster.orchestrator.get() : nullptr;
  if (roster.orchestrator && !std::ranges::all_of(experts, blind)) return nullptr;
  const auto found = std::ranges::find_if(experts, blind);
  return found == experts.end() ? nullptr : found->get();
}

}  // namespace orrery
