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

}  // namespace orrery
