#include <memory>

#include "base/console.hpp"
#include "base/embedded.hpp"
#include "base/files.hpp"
#include "cli/commands.hpp"
#include "models/starter.hpp"

namespace orrery {
namespace {

struct InitOptions {
  std::string config = "orrery.toml";
  std::string prompts;
  bool local_only = false;
};

int init(const InitOptions& options) {
  std::map<Path, std::string> files;
  if (options.prompts.empty()) {
    files[options.config] =
        starter_configuration(Catalogue({.value = JsonObject()}), options.local_only);
  } else {
    make_folder(options.prompts);
    for (const auto& [name, text] : embedded_files()) {
      if (Path(name).parent_path() == "prompts")
        files[options.prompts / Path(name).filename()] = text;
    }
  }
  for (const auto& [path, text] : files) {
    if (exists(path)) throw bad_input("{} exists already; move it away first", path.string());
  }
  for (const auto& [path, text] : files) {
    write_file(path, text);
    notice("wrote " + path.string());
  }
  return 0;
}

}  // namespace

void add_init(const CommandLine& program) {
  const auto options = std::make_shared<InitOptions>();
  const auto command =
      program.command("init", "Write a configuration for the providers whose keys are set",
                      [options] { return init(*options); });
  command.add("--config FILE", options->config, "Where to write it (default ./orrery.toml)");
  command.add("--local-only", options->local_only, "Ignore the keys, and name a local model");
  command.add("--prompts DIR", options->prompts, "Write the prompts into DIR instead, for editing");
}

}  // namespace orrery
