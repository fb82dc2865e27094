#pragma once

#include <string>

#include "episode/prompts.hpp"
#include "forge/repertoire.hpp"

namespace orrery::forge {

// What the trial runs showed of a scene, for its author.
struct SceneReport {
  std::string text;     // a sample question, the results' ranges and the links
  std::string problem;  // empty if it runs often enough, and gives all its finds
};

SceneReport report_scene(const Scene& scene, const Repertoire& repertoire, const Prompts& prompts,
                         Instance& tools);

}  // namespace orrery::forge
