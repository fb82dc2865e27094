#include "tools/sandbox/python_host.hpp"

#include <atomic>
#include <mutex>

#include "base/embedded.hpp"
#include "base/environment.hpp"
#include "base/installer.hpp"
#include "base/text.hpp"
#include "tools/sandbox/exposure.hpp"
#include "tools/sandbox/launcher.hpp"

namespace orrery {
namespace {

Path python_prefix() { return project_path("build/env/envs/python"); }
Path our_python() { return project_path("python"); }

std::vector<std::string> python_command(const char* module, const Path& argument) {
  return {python_prefix() / "bin/python", "-sBP", "-m", module, argument};
}

std::vector<std::string> python_environment() {
  const auto prefix = python_prefix().string();
  return {fmt::format("PATH={}/bin:/usr/local/bin:/usr/bin:/bin", prefix), "PYTHONHASHSEED=0",
          "PYTHONUTF8=1", "PYTHONPATH=" + our_python().string(), "MPLBACKEND=Agg"};
}

void install(const JsonArray& packages, const std::stop_token& stop) {
  std::vector<std::string> arguments{project_path("scripts/install-python")};
  for (const auto& package : packages) arguments.push_back(as_text(package));
  if (run_installer(std::move(arguments), stop) != 0) {
    throw failed("the packages for Python tools could not be installed; the cause is shown above");
  }
}

// What a file needs, found without running it: see python/orrery/survey.py.
Json survey(const Path& file, const std::stop_token& stop) {
  const Child child({.arguments = python_command("orrery.survey", absolute(file)),
                     .environment = python_environment(),
                     .kept_output = std::size_t{1} << 20});
  const int status = child.wait(stop);
  const auto needs = parse_json(child.output());
  if (status != 0 || !needs) throw bad_input("{}: {}", file.string(), trim(child.output()));
  return *needs;
}

// It loads only installed libraries, and each worker is confined before it sees a toolkit.
std::shared_ptr<const Launcher> warm_interpreter() {
  Launcher::of_programs();  // Made first, so that it ends last.
  static std::mutex mutex;
  static std::shared_ptr<const Launcher> interpreter;
  const std::scoped_lock lock(mutex);
  if (!interpreter || interpreter->has_ended()) {
    auto environment = worker_environment({.environment = python_environment()});
    // Libraries read settings from the home directory, and out here others can write to /tmp.
    environment.push_back("HOME=" + python_prefix().string());
    interpreter = std::make_shared<const Launcher>(
        python_command("orrery.host", beside_program("liborrery-confine.so")), environment);
  }
  return interpreter;
}

}  // namespace

struct PythonHost::State {
  PythonSource source;
  std::mutex preparing;
  Json needs;
  std::atomic<bool> has_started = false;

  void prepare(const Path& file, const std::stop_token& stop) {
    const std::scoped_lock lock(preparing);
    if (!needs.is_null()) return;
    if (!std::filesystem::is_regular_file(file)) throw bad_input("{}: no such file", file.string());
    install({}, stop);
    auto found = survey(file, stop);
    if (const auto& packages = array_at(found, "/packages"); !packages.empty()) {
      install(packages, stop);
    }
    needs = std::move(found);
  }
};

PythonHost::PythonHost(PythonSource source) : state_(std::make_unique<State>(std::move(source))) {}

PythonHost::~PythonHost() = default;

std::unique_ptr<Worker> PythonHost::start(const Workspace& workspace, std::uint64_t seed,
                                          const std::stop_token& stop) const {
  const auto& source = state_->source;
  const bool bundled = source.file.empty();
  state_->prepare(
      bundled ? our_python() / "orrery/toolkits" / (source.bundled + ".py") : source.file, stop);
  const auto& needs = state_->needs;

  Grants grants = source.grants;
  grants.environment.insert_range(grants.environment.begin(), python_environment());
  grants.readable.append_range(std::array{our_python(), python_prefix()});
  grants.readable.append_range(files());

  JsonObject task{{"files", array_at(needs, "/files")},
                  {"roots", array_at(needs, "/roots")},
                  {"functions", JsonArray(source.functions.begin(), source.functions.end())},
                  {"seed", seed}};
  if (bundled) task["declared"] = bundled_tools().at(source.bundled);
  // Code may import any library. Loading them all pays only once a second task comes.
  const bool loads_all =
      state_->has_started.exchange(true) && bundled && source.bundled == "execute_code";
  return std::make_unique<Worker>(*warm_interpreter(),
                                  dump_json(json_at(needs, loads_all ? "/common" : "/warm")),
                                  workspace, std::vector{dump_json(task)}, grants);
}

std::vector<Path> PythonHost::files() const {
  std::vector<Path> files;
  for (const auto& file : array_at(state_->needs, "/files")) files.emplace_back(as_text(file));
  return files;
}

JsonObject PythonHost::bundled_tools() {
  return parse_json(embedded_files().at("data/python-tools.json")).value().as_object();
}

}  // namespace orrery
