#include "training/trainer.hpp"

#include <csignal>
#include <ranges>

#include "base/clock.hpp"
#include "base/console.hpp"
#include "base/environment.hpp"
#include "base/installer.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

constexpr Seconds poll_interval{0.05};
constexpr std::string_view message_prefix = "orrery-trainer: ";

std::string installed_trainer(const std::stop_token& stop) {
  const Path program = trainer_program();
  if (exists(program) || !environment_variable("ORRERY_TRAINER").empty()) return program;
  notice("installing the trainer, which happens once");
  if (run_installer({project_path("scripts/install-trainer")}, stop) != 0) {
    throw failed("the trainer could not be installed; the cause is shown above");
  }
  return program;
}

// The trainer's own last word, or else the end of whatever was printed.
std::string complaint_in(const std::vector<std::string>& lines, int status) {
  for (const auto& line : std::views::reverse(lines)) {
    if (line.starts_with(message_prefix)) return line.substr(message_prefix.size());
  }
  if (status == 128 + SIGKILL) return "it was killed, perhaps for lack of memory";
  return fmt::format("{} (exit status {})",
                     lines.empty() ? "" : clip(valid_utf8_prefix(lines.back()), 300), status);
}

}  // namespace

Path trainer_program() {
  const Path named = environment_variable("ORRERY_TRAINER");
  return named.empty() ? project_path("build/release/bin/orrery-trainer") : named;
}

Trainer::Trainer(std::vector<std::string> launcher, std::stop_token stop)
    : program_(installed_trainer(stop)), launcher_(std::move(launcher)), stop_(std::move(stop)) {}

bool Trainer::run(std::vector<std::string> arguments,
                  const std::function<void(const Json&)>& on_event) const {
  const Child child({.arguments = std::move(arguments),
                     .environment = inherited_environment(
                         {"PATH=", "HOME=", "TMPDIR=", "LD_LIBRARY_PATH=", "OMP_", "KMP_", "MKL_",
                          "CUDA_", "NCCL_", "GLOO_", "PYTORCH_", "TORCH_"}),
                     .kept_output = std::string::npos});
  std::vector<std::string> messages;
  std::optional<int> status;
  bool has_signal = true;
  for (std::size_t read = 0; !status; sleep_for(status ? Seconds() : poll_interval, stop_)) {
    status = child.status();
    const std::string output = child.output();
    for (std::size_t end = 0; (end = output.find('\n', read)) != output.npos; read = end + 1) {
      const auto line = std::string_view(output).substr(read, end - read);
      const Json event = parse_json(line).value_or(nullptr);
      if (text_at(event, "/event").empty()) {
        messages.emplace_back(line);
        continue;
      }
      if (text_at(event, "/event") == "plan") has_signal = integer_at(event, "/trained") > 0;
      on_event(event);
    }
  }
  if (status == 0 || !has_signal) return has_signal;
  const auto kind = *status <= 3 ? static_cast<Error::Kind>(*status) : Error::Kind::Failed;
  throw Error(kind, "the trainer: " + complaint_in(messages, *status));
}

void Trainer::check(const Path& job) const {
  run({program_, "check", job}, [](const Json&) {});
}

bool Trainer::train(const Path& job, const std::function<void(const Json&)>& on_event) const {
  auto arguments = launcher_;
  arguments.insert(arguments.end(), {program_, "train", job});
  return run(std::move(arguments), on_event);
}

void Trainer::log(const Path& folder, std::int64_t step, const std::string& tag,
                  double value) const {
  run({program_, "log", folder, fmt::to_string(step), tag, dump_json(Json(value))},
      [](const Json&) {});
}

}  // namespace orrery
