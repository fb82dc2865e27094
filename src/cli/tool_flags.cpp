#include "cli/tool_flags.hpp"

#include <algorithm>

#include "base/console.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_input_bytes = std::size_t{256} << 20;

// SQLite keeps recent commits in a log beside the database, which a copy would lack.
void refuse_unmerged_log(const Path& path) {
  std::error_code absent;
  const Path log = canonical(path, absent).concat("-wal");
  if (absent || file_size(log, absent) == 0 || absent) return;
  throw bad_input(
      "{} may lack rows that are still in {}; close the program that has it open, or give a copy "
      "made with SQLite's .backup",
      path.string(), log.string());
}

}  // namespace

void ToolFlags::add_to(const CommandLine& command) {
  const auto tools = command.group("TOOLS");
  tools.add("--toolkit FILE.py", toolkits,
            "A Python file whose functions become tools; repeat it for more");
  tools.add("--no-tools", no_tools, "Offer no tools at all");
  tools.add("--allow-lookups", allow_lookups, "Let tools ask PubChem and the PDB over the network");
}

ToolSources ToolFlags::sources(const Options& options) const {
  if (no_tools && !toolkits.empty()) throw bad_input("--no-tools contradicts --toolkit");
  if (no_tools && allow_lookups) throw bad_input("--no-tools contradicts --allow-lookups");
  if (no_tools) return {.built_in = false};
  ToolSources sources{.configuration = options.tools,
                      .configuration_folder = Path(options.config).parent_path(),
                      .local_only = options.local_only};
  for (const auto& file : toolkits) sources.python.push_back({file});
  if (allow_lookups) {
    // Last, so that it overrides the file's own.
    sources.configuration.members.push_back({"lookups", "--allow-lookups", true});
    if (auto* table = sources.configuration.value.if_object()) (*table)["lookups"] = true;
  }
  return sources;
}

void FileFlags::add_to(const CommandLine& command) {
  const auto tools = command.group("TOOLS");
  tools.add("--file FILE", files, "Copy a file into the tools' workspace; repeat it for more");
  tools.add("--out DIR", out, "Save the files that tools make");
}

std::vector<InputFile> FileFlags::read() const {
  std::vector<InputFile> inputs;
  for (const Path path : files) {
    const std::string name = path.filename();
    if (std::ranges::contains(inputs, name, &InputFile::path)) {
      throw bad_input("two files are named {}, and a workspace can hold only one", name);
    }
    refuse_unmerged_log(path);
    inputs.push_back({name, read_file(path, max_input_bytes)});
  }
  if (!out.empty()) make_folder(out);
  return inputs;
}

void FileFlags::save(Instance& instance) const {
  if (out.empty()) return;
  for (const auto& path : instance.save_outputs(out)) notice("wrote " + path.string());
}

}  // namespace orrery
