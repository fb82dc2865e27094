#include "policies/method.hpp"

#include <algorithm>

#include "base/console.hpp"
#include "base/error.hpp"

namespace orrery {

const MethodKind& Method::kind() const { return Registered<MethodKind>::named(name); }

bool Method::has_orchestrator() const { return kind().lead.has_value(); }

std::size_t Method::experts_used(std::size_t listed) const {
  return std::min(listed, kind().most_experts(*this));
}

void Method::check_options() const {
  if (!policy_file.empty() || !std::ranges::contains(kind().flags, "--policy")) return;
  throw bad_input("--method {0} needs --policy FILE; `orrery train {0}` fits one", name);
}

Policy Method::policy(const Roster& roster) const {
  if (kind().needs_live_experts && std::ranges::any_of(roster.experts, is_recorded)) {
    throw bad_input("{} needs live experts: a recorded one has a single reply to each question",
                    name);
  }
  return kind().policy(*this, roster);
}

void Method::check_figures(const Roster& roster) const {
  if (const Model* blind = blind_answerer(roster)) {
    throw bad_input(
        "{} cannot see figures; name {}", blind->spec().name,
        roster.experts.empty() ? "a model that can" : "an expert that can with --expert");
  }
  for (const auto& expert : roster.experts) {
    if (!is_blind(*expert)) continue;
    notice(fmt::format("{} cannot see figures, so it is not asked about questions with any",
                       expert->spec().name));
  }
  if (has_orchestrator() && is_blind(*roster.orchestrator)) {
    notice(fmt::format("the orchestrator {} cannot see figures; it is told so, and asks experts",
                       roster.orchestrator->spec().name));
  }
}

JsonObject Method::settings(const Roster& roster, const Prompts& prompts) const {
  JsonObject json{{"method", name}};
  if (has_orchestrator()) json["orchestrator"] = describe(*roster.orchestrator);
  const JsonObject own = kind().settings(*this, roster);
  json.insert(own.begin(), own.end());
  auto& experts = json["experts"].emplace_array();
  for (const auto& expert : roster.experts) experts.push_back(describe(*expert));
  json["prompts"] =
      prompts.to_json({"question", "expert", name, has_orchestrator() ? "tools" : ""});
  return json;
}

}  // namespace orrery
