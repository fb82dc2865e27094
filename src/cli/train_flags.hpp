#pragma once

#include <functional>

#include "cli/workbench.hpp"
#include "training/training.hpp"

namespace orrery {

// What `train orchestrator` and `train agent` share.
struct TrainFlags {
  std::string model;
  std::string weights;
  std::string out;
  std::optional<double> learning_rate;
  std::optional<std::int64_t> epochs;
  std::optional<std::int64_t> batch_size;
  std::optional<std::int64_t> lora_rank;
  std::vector<std::string> settings;  // KEY=VALUE
  std::string launcher;

  void add_to(const CommandLine& command);
  // `options` with the model as their orchestrator. A bare hub id or path is a local model.
  Options seat_model(Options options) const;
  Trainee open_trainee(Workbench& bench) const;

  // Opens the run, whose settings are `training` and what these flags decide. The prompts of
  // `method` go with the result.
  Training open_training(Workbench& bench, const Trainee& trainee, std::string_view method,
                         const std::string& title, JsonObject training) const;

  // Does `work`, and prints the report, also if the work stops resumably. `usage` are the flags
  // with which the result is used as it was trained.
  void work_and_report(Training& training, bool as_json, const std::string& usage,
                       const Money& spent, const std::function<void()>& work) const;
};

}  // namespace orrery
