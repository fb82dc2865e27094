#include "forge/scene_report.hpp"

#include <algorithm>

#include "forge/task.hpp"

namespace orrery::forge {
namespace {

std::size_t takers(const Scene& scene, std::size_t find, const Repertoire& repertoire) {
  std::size_t count = 0;
  for (const Scene& other : repertoire.scenes()) {
    for (const auto& sources : repertoire[other].sources) {
      count += std::ranges::count_if(
          sources, [&](const auto& s) { return s.scene == &scene && s.find == find; });
    }
  }
  return count;
}

}  // namespace

SceneReport report_scene(const Scene& scene, const Repertoire& repertoire, const Prompts& prompts,
                         Instance& tools) {
  const auto& entry = repertoire[scene];
  SceneReport report{fmt::format("{}: {} trials ran", scene.name, entry.trials.size())};
  if (!scene.slow && entry.trials.size() * 4 < Repertoire::trial_count)
    report.problem = "few trials ran: " + entry.problem;
  if (entry.trials.empty()) return {report.text, entry.problem};

  Program sample = entry.trials.front();
  const auto shown = std::ranges::find_if(
      entry.askable, [&](auto find) { return sample.number({0, find}).has_value(); });
  if (shown != entry.askable.end()) {
    sample.asked = *shown;
    const Task task = write_task(sample, prompts, tools);
    const auto& text = task.question.text;
    report.text += fmt::format("\n  {} [{}]", text.substr(text.rfind('\n') + 1),
                               task.value_text(sample.goal()));
  }
  for (std::size_t slot = 0; slot < scene.slots.size(); ++slot) {
    if (scene.slots[slot].source == Slot::Source::Stated) continue;
    report.text += fmt::format("\n  in  {} ({}): {} sources", scene.slots[slot].name,
                               scene.slots[slot].type, entry.sources[slot].size());
  }
  for (std::size_t index = 0; index < scene.finds.size(); ++index) {
    const Find& find = scene.finds[index];
    std::vector<double> values;
    for (const auto& trial : entry.trials) {
      if (const auto value = trial.number({0, index})) values.push_back(*value);
    }
    const auto gives_it = [&](const Program& trial) {
      const Json* value = trial.parts[0].output(find.path);
      return value && !value->is_number();
    };
    if (values.empty() && std::ranges::none_of(entry.trials, gives_it))
      report.problem = find.path + " is always missing or zero";
    report.text += fmt::format("\n  out {} ({}): {} takers", find.path, find.type,
                               takers(scene, index, repertoire));
    if (values.empty()) continue;
    const auto [least, most] = std::ranges::minmax(values);
    report.text += fmt::format(", {:.3g}..{:.3g} {}", least, most, find.unit);
  }
  return report;
}

}  // namespace orrery::forge
