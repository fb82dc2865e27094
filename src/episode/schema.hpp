#pragma once

#include <string_view>
#include <vector>

#include "models/spec.hpp"

namespace orrery {

// Writes JSON Schemas with no more than a model's provider takes.
struct SchemaWriter {
  SchemaSupport support;

  // Every property is required, and the model writes them in this order. Null without support.
  Json object(JsonObject properties) const;
  // A grammar bounds it, which keeps a small model from running on to its output limit.
  Json text(int max_characters) const;
  static Json one_of(const std::vector<std::string_view>& texts);
  static Json or_null(Json schema);
};

}  // namespace orrery
