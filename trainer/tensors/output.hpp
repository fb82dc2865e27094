#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "plan/architecture.hpp"
#include "plan/samples.hpp"
#include "tensors/weights.hpp"

namespace orrery::trainer {

// What a checkpoint holds besides the weights and their moments.
struct Progress {
  std::int64_t step = 0;              // the steps of this job that are done
  std::int64_t earlier_steps = 0;     // of the jobs that it goes on from
  std::vector<float> old, reference;  // by target: its log-probability
};

// A job's output folder.
class Output {
 public:
  // Refuses a folder that holds other work. Writes nothing.
  Output(const Job& job, const Samples& samples);

  // Makes the folder, and keeps other trainers out of it.
  void claim();

  // The steps that its checkpoint has done, if it has one.
  std::optional<std::int64_t> saved_step() const;
  Progress restore(const Weights& trained) const;
  void save(const Weights& trained, const Progress& progress) const;

  // Writes the adapter or the model, and then `summary`.
  void finish(const Weights& trained, const Architecture& shape, const Json& summary) const;

 private:
  const Job& job_;
  std::string identity_;
  std::optional<File> lock_;
};

// Takes over the optimiser from the job whose output is `folder`, and returns its steps in all.
// Zero, with nothing changed, if the folder has no checkpoint.
std::int64_t inherit_optimiser(const Weights& trained, const Path& folder);

}  // namespace orrery::trainer
