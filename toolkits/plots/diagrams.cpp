// Pictures with a geometry of their own.
#include <fmt/ranges.h>
#include <cmath>
#include <numbers>
#include <ranges>

#include "toolkits/plots/canvas.hpp"

namespace orrery::toolkits {
namespace {

using std::numbers::pi;
using Labels = std::optional<std::vector<std::string>>;
using Triple = std::array<double, 3>;

std::string label_of(const Labels& labels, std::size_t index, std::size_t count) {
  if (!labels) return "";
  require_same_size(labels->size(), "labels", count, "what they name");
  return (*labels)[index];
}

std::string plot_levels(const Numbers& energies, const Text& unit, const Labels& labels,
                        const std::vector<std::array<int, 2>>& transitions, const Text& title,
                        const std::string& path) {
  const auto up = Axis::around(energies, labelled("Energy", unit));
  std::multimap<double, std::size_t> rising;
  for (const double energy : energies) rising.emplace(energy, rising.size());
  Canvas canvas(title, 720, 640);
  canvas.open_axes({.numbered = false}, up);
  constexpr double left = 0.05, width = 0.6;
  // Levels too close to tell apart stand side by side, with one line of text.
  for (auto first = rising.begin(); first != rising.end();) {
    const auto end = rising.upper_bound(first->first + 0.03 * (up.high - up.low));
    const double share = width / static_cast<double>(std::distance(first, end));
    std::vector<std::string> texts;
    plcol0(FirstSeries);
    plwidth(2.5);
    for (double start = left; const auto& [energy, index] : std::ranges::subrange(first, end)) {
      pljoin(start, energy, start + share - std::min(0.02, share / 4), energy);
      start += share;
      auto text = labels ? label_of(labels, index, energies.size()) : fmt::format("{:.4g}", energy);
      if (!std::ranges::contains(texts, text)) texts.push_back(std::move(text));
    }
    if (texts.size() > 3) texts = {texts.front(), "…", texts.back()};
    plcol0(Black);
    canvas.write(left + width, first->first, fmt::to_string(fmt::join(texts, ", ")), 0);
    first = end;
  }
  plcol0(FirstSeries + 1);
  plwidth(1.5);
  const double step = width / static_cast<double>(transitions.size() + 1);
  for (double x = left; const auto& [from, to] : transitions) {
    require(std::min(from, to) >= 0 && std::max(from, to) < std::ssize(energies),
            "a transition joins two of the levels 0 to {}", energies.size() - 1);
    x += step;
    canvas.arrow(x, energies[from], x, energies[to]);
  }
  canvas.draw_axes();
  return canvas.save(path);
}

const Declare levels_tool(
    plot_levels,
    {.name = "plot_levels",
     .discipline = "general",
     .stage = Stage::Visualization,
     .description = "Draws an energy-level diagram of up to 512 levels, with degenerate ones side "
                    "by side and arrows for transitions.",
     .inputs = {{"energies", "number[]", "", "", R"({"minItems": 1, "maxItems": 512})"},
                {"unit", "unit", "", "A reference brings its own."},
                {"labels", "text[]", "", "One for each level."},
                {"transitions", "table", "", "Pairs [from, to] of levels, counted from 0.",
                 R"({"default": [], "maxItems": 40})"},
                title_input,
                path_input},
     .outputs = {{"path", "path"}},
     .example =
         R"({"energies": [-13.6, -3.4, -3.4, -1.51], "unit": "eV", "labels": ["1s", "2s", "2p", "n = 3"], "transitions": [[2, 0], [3, 2]]})",
     .writes_files = true});

// Seen from 25° east of the x axis and 20° above the equator: across, up, and towards the viewer.
Triple projected(const Triple& point) {
  constexpr double east = 25 * pi / 180, above = 20 * pi / 180;
  const double near = point[0] * std::cos(east) + point[1] * std::sin(east);
  return {point[1] * std::cos(east) - point[0] * std::sin(east),
          point[2] * std::cos(above) - near * std::sin(above),
          near * std::cos(above) + point[2] * std::sin(above)};
}

void draw_great_circle(std::size_t axis) {
  constexpr int steps = 120;
  const auto at = [&](int step) {
    Triple point{};
    point[(axis + 1) % 3] = std::cos(2 * pi * step / steps);
    point[(axis + 2) % 3] = std::sin(2 * pi * step / steps);
    return projected(point);
  };
  for (int step = 0; step < steps; ++step) {
    const Triple from = at(step), to = at(step + 1);
    plcol0(from[2] > 0 ? Grey : Faint);
    pljoin(from[0], from[1], to[0], to[1]);
  }
}

std::string plot_bloch_sphere(const std::vector<Triple>& vectors, const Labels& labels,
                              const Text& title, const std::string& path) {
  Canvas canvas(title, 600, 640);
  canvas.open_drawing({-1.05, 1.05}, {-1.05, 1.05});
  for (std::size_t axis = 0; axis < 3; ++axis) draw_great_circle(axis);
  plcol0(Grey);
  plarc(0, 0, 1, 1, 0, 360, 0, false);
  for (const auto& [point, name] : {std::pair{Triple{1, 0, 0}, "x"},
                                    {{0, 1, 0}, "y"},
                                    {{0, 0, 1}, "|0⟩"},
                                    {{0, 0, -1}, "|1⟩"}}) {
    const auto [x, y, depth] = projected(point);
    plcol0(Grey);
    pljoin(0, 0, x, y);
    plcol0(Black);
    canvas.write(1.18 * x, 1.18 * y, name);
  }
  plwidth(2.5);
  for (std::size_t index = 0; index < vectors.size(); ++index) {
    const Triple& vector = vectors[index];
    const double length = std::hypot(vector[0], vector[1], vector[2]);
    require(length < 1.01, "vector [{}] has length {:.4g}, and a Bloch vector at most 1", index,
            length);
    const auto [x, y, depth] = projected(vector);
    const bool is_path = vectors.size() > max_series;
    const auto ink = FirstSeries + static_cast<PLINT>(is_path ? 0 : index);
    plcol0(ink);
    if (is_path || length < 0.02) canvas.markers({x}, {y}, ink, 2.5);
    if (!is_path) canvas.arrow(0, 0, x, y, 14);
    canvas.write(x, y, label_of(labels, index, vectors.size()), x < 0 ? 1 : 0, 8);
  }
  return canvas.save(path);
}

const Declare bloch_tool(
    plot_bloch_sphere,
    {.name = "plot_bloch_sphere",
     .discipline = "physics",
     .stage = Stage::Visualization,
     .description = "Draws qubit states on the Bloch sphere: up to 8 as arrows, or up to 5,000 as "
                    "the points of a trajectory.",
     .inputs = {{"vectors", "vector[]", "", "Each [x, y, z].",
                 R"({"minItems": 1, "maxItems": 5000})"},
                {"labels", "text[]"},
                title_input,
                path_input},
     .outputs = {{"path", "path"}},
     .example = R"({"vectors": [[0.6, 0, 0.8], [0, 0.5, -0.3]], "labels": ["pure", "mixed"]})",
     .writes_files = true});

std::array<double, 2> in_triangle(const Triple& parts) {
  const double total = parts[0] + parts[1] + parts[2];
  require(std::ranges::min(parts) >= 0 && total > 0 && total < 1e100,
          "a composition is three amounts that are not negative, nor all zero");
  return {(parts[1] + parts[2] / 2) / total, parts[2] / total * std::sqrt(3) / 2};
}

std::string plot_ternary(const std::array<std::string, 3>& components,
                         const std::vector<Triple>& compositions, const Labels& labels,
                         const Text& title, const std::string& path) {
  Canvas canvas(title, 720, 680);
  canvas.open_drawing({0, 1}, {0, std::sqrt(3) / 2});
  for (std::size_t own = 0; own < 3; ++own) {
    // Each component is read along the edge that leads to its corner.
    const auto on_edge = [&](double percent, std::size_t other) {
      Triple parts{};
      parts[own] = percent;
      parts[(own + other) % 3] = 100 - percent;
      return in_triangle(parts);
    };
    const double anchor = std::array{1.0, 0.5, 0.0}[own];
    for (int percent = 80; percent >= 0; percent -= 20) {
      const auto [from, to] = std::pair(on_edge(percent, 1), on_edge(percent, 2));
      plcol0(percent == 0 ? Black : Faint);
      pljoin(from[0], from[1], to[0], to[1]);
      plcol0(Grey);
      if (percent > 0)
        canvas.write(to[0], to[1], fmt::format("{}%", percent), anchor, own == 1 ? -14 : 4);
    }
    const auto [x, y] = on_edge(100, 1);
    plcol0(Black);
    canvas.write(x, y, components[own], 0.5, own == 2 ? 16 : -18);
  }
  for (std::size_t index = 0; index < compositions.size(); ++index) {
    const auto [x, y] = in_triangle(compositions[index]);
    canvas.markers({x}, {y}, FirstSeries, 4.5);
    canvas.write(x, y, label_of(labels, index, compositions.size()), 0, 8);
  }
  return canvas.save(path);
}

const Declare ternary_tool(
    plot_ternary,
    {.name = "plot_ternary",
     .discipline = "materials",
     .stage = Stage::Visualization,
     .description = "Plots up to 5,000 compositions of three components on a ternary diagram "
                    "(Gibbs triangle).",
     .inputs = {{"components", "text[]"},
                {"compositions", "vector[]", "", "Each three amounts, in the components' order.",
                 R"({"minItems": 1, "maxItems": 5000})"},
                {"labels", "text[]"},
                title_input,
                path_input},
     .outputs = {{"path", "path"}},
     .example =
         R"({"components": ["Fe", "Cr", "Ni"], "compositions": [[74, 18, 8], [46, 21, 33]], "labels": ["304", "800"]})",
     .writes_files = true});

struct Link {
  std::string from;
  std::string to;
  Text label;
  Given value;
};

std::string plot_structure(const std::map<std::string, std::array<double, 2>>& nodes,
                           const std::vector<Link>& links, const Text& title,
                           const std::string& path) {
  require(nodes.size() <= 2000, "there are at most 2,000 nodes");
  Numbers all_x, all_y;
  for (const auto& [x, y] : nodes | std::views::values) {
    all_x.push_back(x);
    all_y.push_back(y);
  }
  Canvas canvas(title);
  canvas.open_drawing(Axis::around(all_x, ""), Axis::around(all_y, ""));
  for (const auto& link : links) {
    for (const auto& name : {link.from, link.to})
      require(nodes.contains(name), "there is no node {:?}", literal(name));
    const auto [from, to] = std::pair(nodes.at(link.from), nodes.at(link.to));
    const double value = link.value.value_or(0);
    plcol0(value == 0 ? Grey : FirstSeries + (value < 0));
    plwidth(2.5);
    pljoin(from[0], from[1], to[0], to[1]);
    plcol0(Black);
    canvas.write((from[0] + to[0]) / 2, (from[1] + to[1]) / 2,
                 link.label.value_or(link.value ? fmt::format("{:.4g}", value) : ""),
                 from[1] == to[1] ? 0.5 : (to[0] - from[0]) * (to[1] - from[1]) > 0, 10);
  }
  plcol0(Black);
  canvas.markers(all_x, all_y, Black, 4.5);
  for (const auto& [name, at] : nodes)
    canvas.write(at[0], at[1], name, 0.5, at[1] == std::ranges::min(all_y) ? -16 : 16);
  return canvas.save(path);
}

const Declare structure_tool(
    plot_structure,
    {.name = "plot_structure_diagram",
     .discipline = "physics",
     .stage = Stage::Visualization,
     .description = "Draws a plane truss, frame, linkage or network to scale, from up to 2,000 "
                    "nodes and their links. A link with a positive value (tension) is blue, and "
                    "one with a negative value red.",
     .inputs = {{"nodes", "table", "", "[x, y] by name."},
                {"links", "table", "", "", R"({"maxItems": 5000})"},
                title_input,
                path_input},
     .outputs = {{"path", "path"}},
     .example =
         R"({"nodes": {"A": [0, 0], "B": [4, 0], "C": [2, 1.5]}, "links": [{"from": "A", "to": "B", "value": 6.67}, {"from": "A", "to": "C", "value": -8.33}, {"from": "B", "to": "C", "value": -8.33}]})",
     .writes_files = true});

}  // namespace
}  // namespace orrery::toolkits
