#pragma once

#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "models/catalogue.hpp"
#include "models/roster.hpp"

namespace orrery {

// The models that the user named. No question goes to any other, except that with none named it
// goes to the default model, on this machine.
struct ModelChoice {
  std::string orchestrator;          // if empty, the cheapest expert
  std::vector<std::string> experts;  // if empty, the recorded ones, or else the orchestrator
  Path recorded;
  bool local_only = false;
};

// Opens models by name, each once.
class ModelOpener {
 public:
  ModelOpener(const Catalogue& catalogue, ModelChoice choice, std::stop_token stop);

  // The chosen experts' names, with the defaults filled in.
  const std::vector<std::string>& experts() const { return choice_.experts; }
  std::string orchestrator() const;
  // Needs no key and downloads nothing.
  ModelSpec resolve(const std::string& name) const;

  // Checks the name, price and key of the first `expert_count` experts, and of the orchestrator if
  // wanted. It downloads nothing.
  void check_roster(std::size_t expert_count, bool with_orchestrator);
  // Checks them all, and then opens them.
  Roster open_roster(std::size_t expert_count, bool with_orchestrator);
  ModelPointer open(const std::string& name);

 private:
  const Catalogue& catalogue_;
  ModelChoice choice_;
  std::stop_token stop_;
  std::map<std::string, ModelPointer> opened_;
};

}  // namespace orrery
