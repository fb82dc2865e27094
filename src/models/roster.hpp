#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "models/model.hpp"

namespace orrery {

using ModelPointer = std::shared_ptr<Model>;

// The models that a run may call.
struct Roster {
  ModelPointer orchestrator;  // null for a method without one
  std::vector<ModelPointer> experts;

  // Null if there is no expert of that name.
  Model* find_expert(std::string_view name) const;
};

inline bool is_recorded(const ModelPointer& model) { return model->spec().is_recorded(); }
inline bool is_blind(const Model& model) { return model.spec().vision == false; }

// A model that would have to answer without seeing a question's figures, or null. An orchestrator
// can work around blind experts, as long as one sees.
const Model* blind_answerer(const Roster& roster);

// What a run's settings say of a model: its name, price and pools, and reply_settings.
Json describe(const Model& model);

}  // namespace orrery
