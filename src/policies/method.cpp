#include "policies/method.hpp"

#include <algorithm>
#include <cmath>

#include "base/console.hpp"
#include "base/hash.hpp"
#include "policies/agent.hpp"
#include "policies/baselines.hpp"
#include "policies/orchestrator.hpp"
#include "policies/random.hpp"
#include "policies/router.hpp"
#include "policies/router_file.hpp"

namespace orrery {
namespace {

bool calls_in_text(const Method& method, const Roster& roster) {
  return method.text_tools || !roster.orchestrator->spec().function_calling;
}

}  // namespace

void Method::check_options() const {
  if (policy_file.empty() != (kind == Kind::Router)) return;
  throw bad_input("--method router and --policy FILE go together; `orrery train router` fits one");
}

std::size_t Method::experts_used(std::size_t listed) const {
  if (kind == Kind::Agent) return 0;
  if (kind == Kind::Single || kind == Kind::SelfConsistency) return 1;
  return kind == Kind::Debate ? std::min<std::size_t>(listed, agents) : listed;
}

Method::Calls Method::calls_to_expert(std::size_t index, std::size_t experts) const {
  const auto share = 1.0 / static_cast<double>(experts);
  const auto exactly = [](auto calls) { return Calls{double(calls), double(calls)}; };
  switch (kind) {
    case Kind::Orchestrator:
      return {std::min(3, max_steps - 1) * share, (max_steps - 1) * share};
    case Kind::Random:
    case Kind::Router:
      return {std::min(1.0, 2 * share), 1};
    case Kind::Cascade:
      return index < 2 ? exactly(1) : Calls{std::pow(0.3, index - 1), 1};
    case Kind::SelfConsistency:
      return exactly(samples + (merge ? 1 : 0));
    case Kind::Debate:
      return exactly((agents - index + experts - 1) / experts * rounds + (index == 0 ? 1 : 0));
    default:
      return exactly(1);
  }
}

Method::Calls Method::calls_to_orchestrator() const {
  const double most = kind == Kind::Agent ? max_rounds : max_steps;
  return {std::min(4.0, most), most};
}

Policy Method::policy(const Roster& roster) const {
  const auto is_recorded = [](const auto& expert) { return expert->spec().api == Api::Recorded; };
  if ((kind == Kind::SelfConsistency || kind == Kind::Debate) &&
      std::ranges::any_of(roster.experts, is_recorded)) {
    throw bad_input("{} needs live experts: a recorded one has a single reply to each question",
                    name_of(kind));
  }
  switch (kind) {
    case Kind::Orchestrator:
      return orchestrator_policy(max_steps);
    case Kind::Agent:
      return agent_policy(max_rounds, calls_in_text(*this, roster));
    case Kind::Single:
    case Kind::Vote:
      return vote_policy(tolerance);
    case Kind::Cascade:
      if (roster.experts.size() < 2) throw bad_input("cascade needs at least two experts");
      return cascade_policy(tolerance);
    case Kind::SelfConsistency:
      return self_consistency_policy(samples, merge, tolerance);
    case Kind::Debate:
      return debate_policy(agents, rounds);
    case Kind::Random:
      return random_policy(max_steps);
    case Kind::Router:
      return routing::router_policy(routing::read_router(policy_file), roster);
  }
  std::unreachable();
}

void Method::check_figures(const Roster& roster) const {
  if (kind == Kind::Agent && is_blind(*roster.orchestrator)) {
    throw bad_input("{} cannot see figures; name a model that can",
                    roster.orchestrator->spec().name);
  }
  const bool any_sees =
      std::ranges::any_of(roster.experts, [](const auto& expert) { return !is_blind(*expert); });
  for (const auto& expert : roster.experts) {
    if (!is_blind(*expert)) continue;
    const auto& name = expert->spec().name;
    if (!any_sees || !has_orchestrator()) {
      throw bad_input("{} cannot see figures; name an expert that can with --expert", name);
    }
    notice(fmt::format("{} cannot see figures, so it is not asked about questions with any", name));
  }
  if (has_orchestrator() && is_blind(*roster.orchestrator)) {
    notice(fmt::format("the orchestrator {} cannot see figures; it is told so, and asks experts",
                       roster.orchestrator->spec().name));
  }
}

JsonObject Method::settings(const Roster& roster, const Prompts& prompts) const {
  JsonObject json{{"method", name_of(kind)}};
  if (has_orchestrator()) json["orchestrator"] = describe(*roster.orchestrator);
  if (kind == Kind::Orchestrator || kind == Kind::Random) {
    json["max_steps"] = max_steps;
  } else if (kind == Kind::Agent) {
    json["max_rounds"] = max_rounds;
    json["text_tools"] = calls_in_text(*this, roster);
  } else if (kind == Kind::SelfConsistency) {
    json["samples"] = samples;
    json["merge"] = merge;
  } else if (kind == Kind::Router) {
    json["policy"] = sha256(dump_json(to_json(routing::read_router(policy_file))));
  } else if (kind == Kind::Debate) {
    json["agents"] = agents;
    json["rounds"] = rounds;
  }
  if (kind == Kind::Vote || kind == Kind::Cascade || (kind == Kind::SelfConsistency && !merge))
    json["vote_tolerance"] = tolerance;
  auto& experts = json["experts"].emplace_array();
  for (const auto& expert : roster.experts) experts.push_back(describe(*expert));
  json["prompts"] =
      prompts.to_json({"question", "expert", name_of(kind), has_orchestrator() ? "tools" : ""});
  return json;
}

}  // namespace orrery
