#include "models/starter.hpp"

#include <fmt/ranges.h>

#include "base/embedded.hpp"
#include "base/environment.hpp"

namespace orrery {
namespace {

std::string expert_line(const ModelSpec& spec) {
  std::vector<std::string_view> pools;
  pools.reserve(spec.pools.size());
  for (const Pool pool : spec.pools) pools.push_back(name_of(pool));
  return fmt::format("  \"{}\",  # {}; ${} in, ${} out\n", spec.name, fmt::join(pools, ", "),
                     spec.price.rates.input, spec.price.rates.output);
}

}  // namespace

std::string starter_configuration(const Catalogue& catalogue, bool local_only) {
  const Setting& table = catalogue.built_in();
  std::string orchestrator;
  std::string experts;
  for (const auto& suggestion : table.find("suggestions")->list()) {
    const auto spec = catalogue.resolve(suggestion.find("orchestrator")->text());
    if (local_only || environment_variable(spec.api_key_env).empty()) continue;
    if (orchestrator.empty()) orchestrator = spec.name;
    for (const auto& name : suggestion.find("experts")->texts()) {
      experts += expert_line(catalogue.resolve(name));
    }
  }
  if (orchestrator.empty()) {
    orchestrator = catalogue.default_model();
    experts = expert_line(catalogue.resolve(orchestrator));
  }
  return fmt::format(fmt::runtime(embedded_files().at("data/starter.toml.in")),
                     fmt::arg("orchestrator", orchestrator), fmt::arg("experts", experts),
                     fmt::arg("date", table.find("prices_checked")->text()));
}

}  // namespace orrery
