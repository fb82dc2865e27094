#pragma once

#include <unordered_set>

#include "forge/forge.hpp"
#include "forge/trace.hpp"

namespace orrery::forge {

// One place in the set, and what fills it.
struct Job : Draft {
  std::size_t index = 0;
  const Cell* cell = nullptr;
};

// Makes one task and its trace, which depend on the options and the job's place alone. Thread-safe.
class Smith {
 public:
  Smith(const SetOptions& options, const Repertoire& repertoire, const Prompts& prompts)
      : options_(options), repertoire_(repertoire), prompts_(prompts), actor_(prompts) {}

  // Goes on from the job's last attempt until it has a task that is not among those `seen`.
  void fill(Job& job, const std::unordered_set<std::int64_t>& seen, Instance& tools);

 private:
  bool finish(Job& job, Task& task, Dice& dice, Instance& tools);
  bool reword(Task& task, const Toolbox& toolbox) const;

  const SetOptions& options_;
  const Repertoire& repertoire_;
  const Prompts& prompts_;
  Actor actor_;
};

}  // namespace orrery::forge
