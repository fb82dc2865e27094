#include "models/choice.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "models/local/local_model.hpp"
#include "models/providers/api_model.hpp"
#include "models/recorded.hpp"

namespace orrery {

ModelOpener::ModelOpener(const Catalogue& catalogue, ModelChoice choice, std::stop_token stop)
    : catalogue_(catalogue), choice_(std::move(choice)), stop_(std::move(stop)) {
  auto& experts = choice_.experts;
  if (!choice_.recorded.empty()) {
    const bool takes_all = experts.empty();
    for (auto& model : open_recording(choice_.recorded, stop_)) {
      const ModelSpec& spec = model->spec();
      if (takes_all) experts.push_back(spec.name);
      std::ranges::replace(experts, spec.model, spec.name);
      opened_[spec.name] = std::move(model);
    }
  }
  if (experts.empty()) {
    experts = {choice_.orchestrator.empty() ? catalogue_.default_model() : choice_.orchestrator};
  }
  for (const auto& name : experts) {
    if (std::ranges::count(experts, name) > 1)
      throw bad_input("the expert {} is named twice", name);
  }
}

ModelSpec ModelOpener::resolve(const std::string& name) const {
  if (const auto found = opened_.find(name); found != opened_.end()) return found->second->spec();
  const bool is_configured = name.contains('/') || catalogue_.is_configured(name);
  if (name.starts_with("recorded/") || (!choice_.recorded.empty() && !is_configured)) {
    if (choice_.recorded.empty()) throw bad_input("{} needs --recorded DIR", name);
    std::vector<std::string> known;
    known.reserve(opened_.size());
    for (const auto& entry : opened_) known.push_back(entry.first);
    throw bad_input("{} has no {}; it has {}", choice_.recorded.string(), name,
                    fmt::join(known, ", "));
  }
  ModelSpec spec = catalogue_.resolve(name);
  if (choice_.local_only && !spec.on_this_machine) {
    throw bad_input("--local-only refuses {}, which does not run on this machine", name);
  }
  if (spec.is_recorded()) throw bad_input("{}: only --recorded DIR gives recorded models", name);
  return spec;
}

std::string ModelOpener::orchestrator() const {
  if (!choice_.orchestrator.empty()) return choice_.orchestrator;
  std::optional<ModelSpec> cheapest;
  for (const auto& name : choice_.experts) {
    auto spec = resolve(name);
    if (spec.is_recorded()) continue;
    if (!cheapest || spec.price.rates.output < cheapest->price.rates.output) cheapest = spec;
  }
  return cheapest ? cheapest->name : catalogue_.default_model();
}

ModelPointer ModelOpener::open(const std::string& name) {
  if (!opened_.contains(name)) {
    ModelSpec spec = resolve(name);
    opened_[name] = spec.is_local() ? open_local_model(std::move(spec), stop_)
                                    : open_api_model(std::move(spec));
  }
  return opened_[name];
}

void ModelOpener::check_roster(std::size_t expert_count, bool with_orchestrator) {
  auto names = choice_.experts;
  names.resize(expert_count);
  if (with_orchestrator) names.push_back(orchestrator());
  for (const auto& name : names) {
    if (!resolve(name).is_local()) open(name);
  }
}

Roster ModelOpener::open_roster(std::size_t expert_count, bool with_orchestrator) {
  check_roster(expert_count, with_orchestrator);
  Roster roster;
  for (std::size_t i = 0; i < expert_count; ++i) roster.experts.push_back(open(choice_.experts[i]));
  if (with_orchestrator) roster.orchestrator = open(orchestrator());
  return roster;
}

}  // namespace orrery
