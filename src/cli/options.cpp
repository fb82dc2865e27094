#include "cli/options.hpp"

#include <limits>

#include "base/environment.hpp"
#include "policies/method.hpp"

namespace orrery {
namespace {

constexpr double most_budget = 1e9;
constexpr std::int64_t most_seed = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t most_concurrency = 4096;

template <class Value>
void fill(Value& option, const auto& configured) {
  if (option == Value{}) option = configured;
}

}  // namespace

void Options::add_store_flags(const CommandLine& command) {
  command.add("--json", json, "Print the result as JSON");
  command.add("--config FILE", config, "Configuration (default: ./orrery.toml, if there is one)");
  command.add("--store DIR", store,
              "Where calls and runs are kept (default ~/.local/share/orrery)");
}

void Options::add_call_flags(const CommandLine& command, double default_budget) {
  default_budget_usd = default_budget;
  add_store_flags(command);
  const auto calls = command.group("CALLS");
  calls.add("--budget USD", budget, 0, most_budget,
            fmt::format("The most that this run may spend over all its invocations (default {})",
                        default_budget));
  calls.add("--fresh", fresh, "Ask anew, and pay anew, instead of reusing stored replies");
  calls.add("--seed N", seed, 0, most_seed, "Another seed draws other samples (default 0)");
  calls.add("--local-only", local_only, "Refuse any model that does not run on this machine");
  calls.add("--prompts DIR", prompts,
            "Prompt files that override the built-in ones, or the built-in set compact");
}

void Options::add_expert_flags(const CommandLine& command) {
  const auto models = command.group("MODELS");
  models.add("--expert MODEL", experts,
             "An expert; repeat it for more. MODEL is a name from the configuration, "
             "local/HUB_ID_OR_PATH, or PROVIDER/NAME with openai, anthropic, gemini, openrouter or "
             "ollama. With no model named anywhere, an open model runs on this machine");
  models.add("--recorded DIR", recorded, "Replay the experts recorded in DIR, at no charge");
}

void Options::add_concurrency_flag(const CommandLine& command, std::int64_t usual) {
  default_concurrency = usual;
  command.group("CALLS").add("--concurrency N", concurrency, 1, most_concurrency,
                             fmt::format("Questions at once (default {})", default_concurrency));
}

void Options::add_method_flags(const CommandLine& command, Method& method) {
  command.group("MODELS")
      .noting(method_flags)
      .add("--orchestrator MODEL", orchestrator,
           "Leads the experts, or is the agent (default: the cheapest expert)");
  command.group("METHOD").add_choice("--method NAME", Registered<MethodKind>::names(),
                                     fmt::format("How to answer (default {})", method.name),
                                     [&method](const std::string& name) { method.name = name; });
  const auto methods = command.group("METHOD").noting(method_flags);
  methods.add("--max-steps N", method.max_steps, 2, 64, "orchestrator: the step that must submit");
  methods.add("--max-rounds N", method.max_rounds, 1, 500,
              "agent: requests before its last text counts");
  methods.add("--text-tools", method.text_tools,
              "agent: call tools in text, for a model without function calling");
  methods.add("--policy FILE", method.policy_file, "router: what `orrery train router` wrote");
  methods.add("--samples N", method.samples, 2, 128, "self-consistency: solutions to draw");
  methods.add("--merge", method.merge, "self-consistency: settle by one more call, not by vote");
  methods.add("--agents N", method.agents, 2, 16, "debate: debaters");
  methods.add("--rounds N", method.rounds, 1, 16, "debate: rounds before the merge");
}

Setting Options::read_configuration() {
  const Path path = config.empty() ? "orrery.toml" : config;
  if (config.empty() && !std::filesystem::exists(path)) return {.value = JsonObject()};
  Setting file = parse_toml(read_text(path), path.string());
  using S = const Setting&;
  const auto folder = [&](S s) { return s.path(path.parent_path()).string(); };
  file.read({
      {"orchestrator", [&](S s) { fill(orchestrator, s.text()); }},
      // --recorded names the experts too.
      {"experts", [&](S s) { fill(experts, recorded.empty() ? s.texts() : experts); }},
      {"store", [&](S s) { fill(store, folder(s)); }},
      {"prompts", [&](S s) { fill(prompts, folder(s)); }},
      {"local_only", [&](S s) { fill(local_only, s.flag()); }},
      {"budget", [&](S s) { fill(budget, s.number(0, most_budget)); }},
      {"seed", [&](S s) { fill(seed, s.integer(0, most_seed)); }},
      {"concurrency", [&](S s) { fill(concurrency, s.integer(1, most_concurrency)); }},
      {"models", [](S s) { s.table(); }},
      {"tools", [&](S s) { tools = s; }},
      {"providers", [](S s) { s.table(); }},
  });
  return file;
}

Path Options::store_folder() const { return store.empty() ? data_folder() : Path(store); }

std::size_t Options::threads() const { return concurrency.value_or(default_concurrency); }

}  // namespace orrery
