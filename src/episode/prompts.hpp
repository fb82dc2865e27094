#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "base/files.hpp"
#include "base/json.hpp"

namespace orrery {

// Every word that Orrery says to a model. The key `rules` of prompts/expert.toml is "expert.rules".
class Prompts {
 public:
  using Values = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  // The built-in prompts, with the keys replaced that same-named files in `overrides` hold. A file,
  // key or placeholder that the built-in ones lack is bad input.
  explicit Prompts(const Path& overrides = {});

  // Fills each {{name}} in one pass, so that a value is never read as a template.
  std::string render(std::string_view name, Values values = {}) const;

  // The prompts of the given files ("expert"), for a run's settings.
  Json to_json(std::initializer_list<std::string_view> files) const;

 private:
  void override_with(const Path& file);

  std::map<std::string, std::string, std::less<>> texts_;
};

}  // namespace orrery
