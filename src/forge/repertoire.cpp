#include "forge/repertoire.hpp"

#include <algorithm>
#include <numeric>

#include "forge/graph.hpp"
#include "forge/sampler.hpp"
#include "tools/types.hpp"

namespace orrery::forge {

Repertoire::Repertoire(std::vector<Scene> scenes, Workers& workers)
    : scenes_(std::move(scenes)), entries_(scenes_.size()) {
  std::vector<std::size_t> waiting(scenes_.size());
  std::ranges::iota(waiting, 0);
  for (const auto index : waiting) entries_[index].sources.resize(scenes_[index].slots.size());
  // A scene with a slot that must be linked is tried once another has been found to fill it.
  while (true) {
    const auto rest = std::ranges::stable_partition(waiting, [&](auto i) { return is_ready(i); });
    const std::vector ready(waiting.begin(), rest.begin());
    if (ready.empty()) break;
    waiting.erase(waiting.begin(), rest.begin());
    workers.for_each(ready.size(),
                     [&](std::size_t i, Instance& tools) { try_out(ready[i], tools); });
    for (const auto index : ready) offer(index);
  }
  bound_sizes();
}

bool Repertoire::is_ready(std::size_t index) {
  Entry& entry = entries_[index];
  entry.least_parts = 1;
  for (std::size_t i = 0; i < entry.sources.size(); ++i) {
    const Slot& slot = scenes_[index].slots[i];
    if (slot.source != Slot::Source::Linked) continue;
    if (entry.sources[i].empty()) {
      entry.problem = fmt::format(
          "nothing gives its {}, of type {}, and there is no range or sample to draw it from",
          slot.name, slot.type);
      return false;
    }
    const auto size = [&](const Source& source) { return (*this)[*source.scene].least_parts; };
    entry.least_parts += size(std::ranges::min(entry.sources[i], {}, size));
  }
  entry.problem.clear();
  return true;
}

void Repertoire::try_out(std::size_t index, Instance& tools) {
  const Scene& scene = scenes_[index];
  Entry& entry = entries_[index];
  Dice dice(scene.name);
  for (std::size_t trial = 0; trial < (scene.slow ? 2 : trial_count); ++trial) {
    if (auto program = start_program(*this, scene, entry.least_parts, dice, tools)) {
      entry.trials.push_back(std::move(*program));
    } else {
      entry.problem = program.error();
    }
  }
  for (std::size_t find = 0; find < scene.finds.size(); ++find) {
    const auto has_number = [&](const Program& trial) {
      return trial.number({0, find}).has_value();
    };
    if (std::ranges::any_of(entry.trials, has_number)) entry.askable.push_back(find);
  }
}

void Repertoire::offer(std::size_t index) {
  const Scene& scene = scenes_[index];
  const auto& trials = entries_[index].trials;
  for (std::size_t find = 0; find < scene.finds.size() && !trials.empty(); ++find) {
    const auto& type = scene.finds[find].type;
    auto kinds = type.ends_with("[]") ? std::vector{type} : supertypes(type);
    std::erase_if(kinds, is_vague);
    for (std::size_t other = 0; other < scenes_.size(); ++other) {
      for (std::size_t i = 0; i < scenes_[other].slots.size(); ++i) {
        const Slot& slot = scenes_[other].slots[i];
        if (slot.source == Slot::Source::Stated || !std::ranges::contains(kinds, slot.type))
          continue;
        const std::size_t fitting = std::ranges::count_if(trials, [&](const Program& trial) {
          const auto value = trial.value_for(slot, {0, find});
          return value && is_realistic(slot, *value);
        });
        if (fitting * 6 >= trials.size()) entries_[other].sources[i].push_back({&scene, find});
      }
    }
  }
}

void Repertoire::bound_sizes() {
  for (std::size_t round = 0; round < max_parts; ++round) {
    for (Entry& entry : entries_) {
      if (entry.trials.empty()) continue;
      std::size_t parts = 1;
      for (const auto& sources : entry.sources) {
        std::size_t most = 0;
        for (const auto& source : sources) most = std::max(most, (*this)[*source.scene].most_parts);
        parts += most;
      }
      entry.most_parts = std::min(parts, max_parts);
    }
  }
}

}  // namespace orrery::forge
