#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/json.hpp"

namespace orrery {

enum class Objective { ReinforcePlusPlus, Sft, Grpo };
constexpr auto names(Objective) { return std::array{"reinforce++", "sft", "grpo"}; }

// Where the trainer is, or will be once it is installed.
Path trainer_program();

// The program orrery-trainer, as docs/trainer.md describes it. Its refusals and failures are
// thrown.
class Trainer {
 public:
  // Installs it if it is missing. `launcher`, such as torchrun, comes before it when it trains.
  Trainer(std::vector<std::string> launcher, std::stop_token stop);

  void check(const Path& job) const;
  // Tells `on_event` of each line of progress. False if the samples hold no signal.
  bool train(const Path& job, const std::function<void(const Json&)>& on_event) const;
  // For TensorBoard.
  void log(const Path& folder, std::int64_t step, const std::string& tag, double value) const;

 private:
  bool run(std::vector<std::string> arguments,
           const std::function<void(const Json&)>& on_event) const;

  std::string program_;
  std::vector<std::string> launcher_;
  std::stop_token stop_;
};

}  // namespace orrery
