#include "forge/graph.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "base/xml.hpp"
#include "tools/types.hpp"

namespace orrery::forge {
namespace {

using Tools = std::vector<const Tool*>;

using Paths = std::map<const Tool*, Tools>;

const Port* made_by(const Tool& tool, std::string_view type) {
  const auto found = std::ranges::find_if(
      tool.outputs, [&](const Port& port) { return is_subtype(port.type, type); });
  return found == tool.outputs.end() ? nullptr : &*found;
}

// The types of the required inputs that are objects, and that a tool makes from something else.
std::vector<std::string_view> objects_needed(const Tool& tool, const std::vector<Tool>& tools) {
  std::vector<std::string_view> types;
  for (const Port& port : tool.inputs) {
    const std::string_view type =
        element_type(port.type).empty() ? port.type : element_type(port.type);
    if (is_vague(type) || is_numeric(type) || is_subtype(type, "text") ||
        is_subtype(type, "matrix"))
      continue;
    const auto is_maker = [&](const Tool& other) {
      return made_by(other, type) && !std::ranges::contains(other.inputs, type, &Port::type);
    };
    if (std::ranges::contains(array_at(tool.schema, "/required"), Json(port.name)) &&
        std::ranges::any_of(tools, is_maker)) {
      types.push_back(type);
    }
  }
  return types;
}

// The shortest known way to an object for `user`, and then a tool that refines it, if there is one.
Tools way_to(std::string_view type, const Tool& user, const Paths& paths,
             const std::vector<Tool>& tools) {
  Tools best;
  for (const auto& [maker, way] : paths) {
    if (made_by(*maker, type) && (best.empty() || way.size() < best.size())) best = way;
  }
  if (best.empty()) return best;
  const auto& made = made_by(*best.back(), type)->type;
  const auto refiner = std::ranges::find_if(tools, [&](const Tool& tool) {
    const Port* output = made_by(tool, made);
    return output && output->type != made && std::ranges::contains(tool.inputs, made, &Port::type);
  });
  if (refiner != tools.end() && &*refiner != &user) best.push_back(&*refiner);
  return best;
}

}  // namespace

bool is_vague(std::string_view type) {
  constexpr std::array<std::string_view, 11> vague{
      "",     "number", "positive_number", "count", "fraction", "probability",
      "flag", "text",   "choice",          "table", "path"};
  return std::ranges::contains(vague, type.substr(0, type.find('[')));
}

ToolGraph tool_graph(Tools tools) {
  ToolGraph graph{std::move(tools)};
  std::map<std::string_view, std::vector<std::size_t>> takers;
  for (std::size_t to = 0; to < graph.nodes.size(); ++to) {
    for (const Port& port : graph.nodes[to]->inputs) {
      if (!is_vague(port.type)) takers[port.type].push_back(to);
    }
  }
  for (std::size_t from = 0; from < graph.nodes.size(); ++from) {
    std::map<std::size_t, std::vector<std::string>> passed;
    for (const Port& port : graph.nodes[from]->outputs) {
      for (const auto& type : supertypes(port.type)) {
        const auto found = takers.find(type);
        if (found == takers.end()) continue;
        for (const auto to : found->second) {
          if (to != from && !std::ranges::contains(passed[to], port.type))
            passed[to].push_back(port.type);
        }
      }
    }
    for (auto& [to, types] : passed) graph.edges.push_back({from, to, std::move(types)});
  }
  return graph;
}

Tools tools_needed(const Tool& goal, const std::vector<Tool>& tools, std::string_view start) {
  Paths paths;
  // Each round finds the paths that are one tool deeper.
  while (!paths.contains(&goal)) {
    auto deeper = paths;
    for (const Tool& tool : tools) {
      if (paths.contains(&tool)) continue;
      const auto needed = objects_needed(tool, tools);
      const auto takes_start = [&](const Port& port) { return is_subtype(start, port.type); };
      if (needed.empty() && !start.empty() && std::ranges::none_of(tool.inputs, takes_start))
        continue;
      Tools path;
      const auto can_make = [&](std::string_view type) {
        const Tools way = way_to(type, tool, paths, tools);
        for (const Tool* step : way) {
          if (!std::ranges::contains(path, step)) path.push_back(step);
        }
        return !way.empty();
      };
      if (!std::ranges::all_of(needed, can_make)) continue;
      path.push_back(&tool);
      deeper[&tool] = std::move(path);
    }
    if (deeper.size() == paths.size()) {
      throw bad_input("no chain of tools leads to {} from {}", goal.name,
                      start.empty() ? "what can be written down" : start);
    }
    paths = std::move(deeper);
  }
  return paths.at(&goal);
}

JsonObject to_json(const ToolGraph& graph) {
  JsonArray nodes, edges;
  for (const Tool* tool : graph.nodes) {
    nodes.push_back(JsonObject{
        {"name", tool->name}, {"discipline", tool->discipline}, {"stage", name_of(tool->stage)}});
  }
  for (const auto& [from, to, types] : graph.edges) {
    edges.push_back(JsonObject{{"from", graph.nodes[from]->name},
                               {"to", graph.nodes[to]->name},
                               {"types", JsonArray(types.begin(), types.end())}});
  }
  return {{"nodes", std::move(nodes)}, {"edges", std::move(edges)}};
}

std::string to_svg(const ToolGraph& graph) {
  constexpr std::array palette{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b07c00", "#555555"};
  const auto count = graph.nodes.size();
  const double radius = std::max(120.0, 2.2 * static_cast<double>(count));
  std::vector<std::size_t> order(count);
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](auto i) {
    return std::tie(graph.nodes[i]->discipline, graph.nodes[i]->stage);
  });
  std::vector<std::string> points(count);
  std::map<std::string_view, const char*> colours;
  std::string labels, arrows;
  for (double place = 0; const auto node : order) {
    const Tool& tool = *graph.nodes[node];
    const double turn = place++ / static_cast<double>(count);
    const double x = radius * std::cos(2 * std::numbers::pi * turn),
                 y = radius * std::sin(2 * std::numbers::pi * turn);
    points[node] = fmt::format("{:.1f} {:.1f}", x, y);
    const char* colour =
        colours.emplace(tool.discipline, palette.at(colours.size() % palette.size())).first->second;
    labels += fmt::format(
        R"svg(<text transform="translate({}) rotate({:.1f})" x="{}" y="4" text-anchor="{}" fill="{}">{}<title>{}, {}</title></text>)svg"
        "\n",
        points[node], 360 * turn + (x < 0 ? 180 : 0), x < 0 ? -6 : 6, x < 0 ? "end" : "start",
        colour, tool.name, xml_text(tool.discipline), name_of(tool.stage));
  }
  for (const auto& [from, to, types] : graph.edges) {
    arrows += fmt::format(R"(<path d="M{} Q0 0 {}" stroke="{}"><title>{}</title></path>)"
                          "\n",
                          points[from], points[to], colours.at(graph.nodes[from]->discipline),
                          xml_text(fmt::to_string(fmt::join(types, ", "))));
  }
  return fmt::format(
      R"svg(<svg xmlns="http://www.w3.org/2000/svg" viewBox="-{0} -{0} {1} {1}" font-family="sans-serif" font-size="11">
<marker id="tip" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" orient="auto"><path d="M0 0 8 4 0 8z"/></marker>
<rect x="-{0}" y="-{0}" width="{1}" height="{1}" fill="white"/>
<g fill="none" stroke-opacity="{2}" marker-end="url(#tip)">
{3}</g>
{4}</svg>
)svg",
      radius + 200, 2 * (radius + 200), graph.edges.size() > 200 ? 0.15 : 0.8, arrows, labels);
}

}  // namespace orrery::forge
