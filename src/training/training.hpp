#pragma once

#include <functional>
#include <optional>

#include "base/clock.hpp"
#include "training/sample_file.hpp"
#include "training/trainee.hpp"
#include "training/trainer.hpp"
#include "training/training_log.hpp"

namespace orrery {

// One trainee's rounds in one output folder, whatever it is taught. Each part of a round that is
// finished stays finished when the command is repeated.
class Training {
 public:
  struct Options {
    Path out;        // absolute
    JsonObject job;  // the trainer's settings that the user chose
    std::vector<std::string> launcher;
    Json prompts;  // by name: those that the result is to be used with
  };

  // Refuses a model or settings that could not be trained, before anything is paid for.
  Training(Store& store, Run run, const Trainee& trainee, Options options, std::stop_token stop);

  TrainingLog& log() { return log_; }
  // The policy as it is after the rounds before `round`. A local one runs until the next teach().
  const Served& policy_before(int round);

  // Trains on what `write` adds to the samples. False if that holds no signal.
  bool teach(int round, Objective objective, const std::function<void(SampleFile&)>& write);
  // `validation` has the `return`, `accuracy` and `mean_cost_usd` of the round's policy, if known.
  void finish_round(int round, const JsonObject& validation);
  // Puts the best adapter so far into the output folder. False if there is none.
  bool publish();

 private:
  Path folder_of(int round) const;
  Path adapter_before(int round) const;
  Path write_job(const Path& folder, Objective objective, const JsonObject& more) const;
  void check_trainable();
  void show_progress(const std::string& line);
  void note_event(int round, const Json& event);

  const Trainee& trainee_;
  const Options options_;
  const std::stop_token stop_;
  TrainingLog log_;
  const Trainer trainer_;
  std::optional<Served> served_;
  Path served_adapter_;
  JsonArray steps_;  // of the round that is being taught
  Clock::time_point noticed_ = Clock::now();
};

}  // namespace orrery
