#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tools/tool.hpp"

namespace orrery::forge {

// "L1" up to 3 steps, "L2" up to 7, and "L3" beyond.
inline std::string_view level_name(std::size_t steps) {
  return steps <= 3 ? "L1" : steps <= 7 ? "L2" : "L3";
}

// Tools, with an edge wherever an output's type is an input's type or a subtype of it. An input
// that takes any number, flag or text makes no edge. It refers to the tools that it was made from.
struct ToolGraph {
  struct Edge {
    std::size_t from = 0;
    std::size_t to = 0;
    std::vector<std::string> types;  // of the outputs that can pass
  };

  std::vector<const Tool*> nodes;
  std::vector<Edge> edges;
};

// Whether two values of this type need have nothing to do with each other.
bool is_vague(std::string_view type);

ToolGraph tool_graph(std::vector<const Tool*> tools);

// The tools that lead to `goal`, in order and ending with it. Numbers and texts can be written
// down. A required input of another type is made by the fewest tools, and then refined if a tool
// turns it into a subtype, as relaxing does a conformer. With `start`, every chain begins from that
// type.
std::vector<const Tool*> tools_needed(const Tool& goal, const std::vector<Tool>& tools,
                                      std::string_view start = "");

// `nodes` (name, discipline, stage) and `edges` (from, to, types).
JsonObject to_json(const ToolGraph& graph);

// The tools on a circle, by discipline and stage, and the edges as arrows across it.
std::string to_svg(const ToolGraph& graph);

}  // namespace orrery::forge
