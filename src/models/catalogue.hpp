#pragma once

#include <string>
#include <vector>

#include "base/setting.hpp"
#include "models/spec.hpp"

namespace orrery {

// Turns a model's name into its spec. Later layers override earlier ones: the provider's table and
// the model's table in data/models.toml, the same two in the user's configuration, and last the
// user's table for a name of their own. Names match whole: no prefix lends its price.
class Catalogue {
 public:
  // `configuration` is the user's file, of which [providers] and [models] are read and checked.
  explicit Catalogue(Setting configuration);

  // An unknown name, or a paid model with no price, is bad input.
  ModelSpec resolve(const std::string& name) const;

  bool is_configured(const std::string& name) const;

  // What runs on this machine when no model is named.
  std::string default_model() const { return built_in_.find("default_model")->text(); }
  // data/models.toml
  const Setting& built_in() const { return built_in_; }

 private:
  std::vector<const Setting*> layers(const std::string& provider, const std::string& model) const;
  std::vector<std::string> keys_of(std::string_view section) const;

  Setting built_in_;
  Setting configuration_;
};

}  // namespace orrery
