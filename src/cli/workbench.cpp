#include "cli/workbench.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "base/console.hpp"
#include "base/hash.hpp"
#include "models/local/model_files.hpp"
#include "store/episodes.hpp"

namespace orrery {
namespace {

bool is_unfinished(Store& store, std::string_view run) {
  const RunTotals totals = run_totals(store, run);
  return totals.episodes == 0 || totals.open > 0;
}

// Unless the user names others, a trained orchestrator gets the prompts that it was trained on.
Path chosen_prompts(const Options& options, const Catalogue& catalogue) {
  if (!options.prompts.empty() || options.orchestrator.empty()) return options.prompts;
  ModelSpec spec;
  try {
    spec = catalogue.resolve(options.orchestrator);
  } catch (const Error&) {
    return {};  // It is reported if the model is opened, which not every method does.
  }
  const Path folder = spec.is_local() ? adapter_folder(spec.model) : Path();
  return !folder.empty() && exists(folder / "prompts") ? folder / "prompts" : Path();
}

}  // namespace

Workbench::Workbench(Options given, Interrupts::PaidCalls on_interrupt)
    : options(std::move(given)),
      catalogue(options.read_configuration()),
      prompts(chosen_prompts(options, catalogue)),
      interrupts(on_interrupt),
      models(catalogue,
             {options.orchestrator, options.experts, options.recorded, options.local_only},
             interrupts.stops().drain),
      store(options.store_folder()) {}

void Workbench::check_method(const Method& method) const {
  for (const auto& flag : options.method_flags) {
    auto readers = Registered<MethodKind>::names();
    std::erase_if(readers, [&](const std::string& name) {
      return !std::ranges::contains(Method{name}.kind().flags, flag);
    });
    if (readers.empty() || std::ranges::contains(readers, method.name)) continue;
    throw bad_input("{} is for --method {}, and the method is {}", flag, fmt::join(readers, " or "),
                    method.name);
  }
  method.check_options();
  if (options.method_flags.contains("--orchestrator") && !method.has_orchestrator() &&
      models.experts() != std::vector{options.orchestrator}) {
    notice(fmt::format(
        "{} has no orchestrator, so --orchestrator does nothing; --expert names its models",
        method.name));
  }
  const auto listed = models.experts().size();
  const auto used = method.experts_used(listed);
  if (used > 0 && used < listed) {
    notice(fmt::format("{} uses only {} of the {} experts; --expert chooses others", method.name,
                       fmt::join(models.experts() | std::views::take(used), ", "), listed));
  }
}

Roster Workbench::open_roster(const Method& method) {
  return models.open_roster(method.experts_used(models.experts().size()),
                            method.has_orchestrator());
}

Toolbox Workbench::open_toolbox(const Method& method, const ToolFlags& flags) const {
  if (method.has_orchestrator()) return {flags.sources(options), interrupts.stops().drain};
  if (!flags.toolkits.empty())
    throw bad_input("{} uses no tools; orchestrator and agent do", method.name);
  return {};
}

Run Workbench::open_run(const std::string& command, const std::string& title, JsonObject settings) {
  settings["seed"] = options.seed.value_or(0);
  auto salt = latest_salt(store, command, settings);
  if (options.fresh && !salt.empty() && is_unfinished(store, run_id(command, settings, salt))) {
    notice("going on with the unfinished run that --fresh began");
  } else if (options.fresh) {
    salt = random_token();
  }
  return orrery::open_run(store, command, title, settings, salt);
}

Gateway::Options Workbench::call_options(bool needs_every_model) const {
  return {Money::from_usd(options.budget_usd()), options.seed.value_or(0), interrupts.stops(),
          needs_every_model ? Gateway::OnTrouble::StopRun : Gateway::OnTrouble::StopOnQuota};
}

Gateway Workbench::open_gateway(Run run, bool needs_every_model) {
  return {store, std::move(run), call_options(needs_every_model)};
}

}  // namespace orrery
