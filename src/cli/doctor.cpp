#include <fmt/ranges.h>

#include <memory>

#include "base/console.hpp"
#include "base/environment.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/tool_flags.hpp"
#include "models/choice.hpp"
#include "training/trainer.hpp"

// Each check says what it found, or throws what is wrong and how to mend it. None downloads
// anything or calls a model.
namespace orrery {
namespace {

std::string check_keys(const Options&, const Catalogue& catalogue) {
  std::vector<std::string> set, unset;
  for (const auto& suggestion : catalogue.built_in().find("suggestions")->list()) {
    const auto variable = catalogue.resolve(suggestion.find("orchestrator")->text()).api_key_env;
    (environment_variable(variable).empty() ? unset : set).push_back(variable);
  }
  if (!set.empty()) return fmt::format("{} set; not tried", fmt::join(set, ", "));
  return fmt::format("none set. For hosted experts, set one of {} and run `orrery init`",
                     fmt::join(unset, ", "));
}

std::string check_models(const Options& options, const Catalogue& catalogue) {
  ModelOpener models(catalogue, {options.orchestrator, options.experts, {}, options.local_only},
                     {});
  models.check_roster(models.experts().size(), true);
  return fmt::format("{} leads {}", models.orchestrator(), fmt::join(models.experts(), ", "));
}

std::string check_store(const Options& options, const Catalogue&) {
  Store(options.store_folder()).require_room();
  return options.store_folder();
}

std::string check_sandbox(const Options& options, const Catalogue&) {
  Instance instance({ToolFlags().sources(options), {}}, {});
  const auto result = instance.call("molar_mass", JsonObject{{"formula", "H2O"}});
  if (result.is_error) throw failed("{}", result.text);
  return fmt::format("works, with {} tools", instance.toolbox().tools().size());
}

std::string check_gpu(const Options&, const Catalogue& catalogue) {
  Path program = catalogue.resolve(catalogue.default_model()).llama_server;
  if (program.empty()) program = bundled_program("llama-server");
  const Child server({{program, "--list-devices"}, inherited_environment({"CUDA_", "LD_"})});
  if (server.wait({}) != 0) throw failed("{} does not run: {}", program.string(), server.output());
  const auto output = server.output();
  for (const auto line : split(output, '\n')) {
    // A BLAS library is listed too, with no memory.
    if (line.ends_with("MiB free)") && !line.contains("(0 MiB")) {
      return fmt::format("local models use {}", trim(line));
    }
  }
  if (!std::filesystem::exists("/dev/nvidiactl")) return "none found; local models use the CPU";
  return "there is one, but local models use the CPU. Name a llama-server that was built for it, "
         "as llama_server under [providers.local]";
}

std::string check_trainer(const Options&, const Catalogue&) {
  const Path program = trainer_program();
  if (exists(program)) return program;
  if (!environment_variable("ORRERY_TRAINER").empty()) {
    throw bad_input("ORRERY_TRAINER names {}, which does not exist", program.string());
  }
  return fmt::format(
      "installed on first use, for the CPU. For a GPU, run ORRERY_TORCH_PYTHON=YOUR_PYTHON {}",
      project_path("scripts/install-trainer").string());
}

int doctor(Options& options) {
  const Catalogue catalogue(options.read_configuration());
  const std::pair<const char*, decltype(&check_keys)> checks[] = {
      {"keys", check_keys},       {"models", check_models}, {"store", check_store},
      {"sandbox", check_sandbox}, {"gpu", check_gpu},       {"trainer", check_trainer}};
  JsonObject report;
  bool healthy = true;
  for (const auto& [name, check] : checks) {
    bool ok = true;
    std::string finding;
    try {
      finding = check(options, catalogue);
    } catch (const Error& error) {
      healthy = ok = false;
      finding = error.what();
    }
    report[name] = JsonObject{{"ok", ok}, {"finding", finding}};
    if (options.json) continue;
    const auto mark = styled(Stream::Out, ok ? Style::Green : Style::Red, ok ? "ok   " : "FAULT");
    print_line(Stream::Out, fmt::format("{} {:8} {}", mark, name, printable(finding)));
  }
  if (options.json) print_line(Stream::Out, dump_json(report));
  return healthy ? 0 : 1;
}

}  // namespace

void add_doctor(const CommandLine& program) {
  const auto options = std::make_shared<Options>();
  options->add_store_flags(
      program.command("doctor", "Check the set-up: keys, models, store, sandbox, GPU and trainer",
                      [options] { return doctor(*options); }));
}

}  // namespace orrery
