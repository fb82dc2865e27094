#pragma once

#include <vector>

#include "evaluation/report.hpp"

namespace orrery {

inline constexpr int training_log_version = 1;

inline bool is_training(const Run& run) { return run.command == "train"; }

// How far a training run is, as docs/training.md describes it. It lives in training.json of the
// output folder, and the store has a copy: one of the run's rows for each round.
class TrainingLog {
 public:
  // Makes the folder. One that holds anything else than this run is bad input.
  TrainingLog(Store& store, Run run, const Path& folder, const std::stop_token& stop);

  const Run& run() const { return run_; }
  // Empty if it has not begun.
  Json round(int number) const;
  // Sets those fields of a round that has begun, or of the next, and saves.
  void update(int number, const JsonObject& fields);
  // The round whose adapter did best on validation, and of equals the last; -1 if none made one.
  int best_round() const;
  Report report() const;

 private:
  void save_round(std::size_t number);

  Store& store_;
  Run run_;
  Path file_;
  Claims::Claim claim_;
  JsonArray rounds_;
};

// Its JSON is that of training.json.
Report report_training(const Run& run, const std::vector<EpisodeRow>& rows);

}  // namespace orrery
