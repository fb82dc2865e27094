// Numbers against axes.
#include <cmath>
#include <numeric>
#include <ranges>

#include "toolkits/plots/canvas.hpp"

namespace orrery::toolkits {
namespace {

constexpr std::string_view some_points = R"({"minItems": 1, "maxItems": 100000})";
constexpr Input x_label_input{"x_label", "text", "", "The quantity along x."};
constexpr Input y_label_input{"y_label", "text", "", "The quantity along y."};
constexpr Input x_unit_input{"x_unit", "unit", "", "A reference brings its own."};
constexpr Input y_unit_input{"y_unit", "unit", "", "A reference brings its own."};

enum class Style { Line, Points, Both };
constexpr auto names(Style) { return std::array{"line", "points", "both"}; }
enum class Logarithmic { None, X, Y, Both };
constexpr auto names(Logarithmic) { return std::array{"none", "x", "y", "both"}; }

struct Series {
  Text name;
  std::optional<Numbers> x;
  Numbers y;
  std::optional<Numbers> y_error;
  std::optional<Style> style;
};

// The values less or plus their errors.
Numbers bounds(const Series& series, double sign) {
  Numbers ends = series.y;
  if (!series.y_error) return ends;
  require_same_size(series.y_error->size(), "y_error", ends.size(), "y");
  for (std::size_t point = 0; point < ends.size(); ++point)
    ends[point] += sign * (*series.y_error)[point];
  return ends;
}

std::string plot_xy(const Numbers& x, const Text& x_unit, const Numbers& y, const Text& y_unit,
                    const std::string& x_label, const std::string& y_label, const Text& name,
                    const std::optional<Numbers>& y_error, Style style, std::vector<Series> all,
                    Logarithmic logarithmic, const Text& title, const std::string& path) {
  all.insert(all.begin(), {name, x, y, y_error, style});
  Numbers all_x, all_y;
  for (auto& series : all) {
    if (!series.x) series.x = x;
    require_same_size(series.y.size(), "y", series.x->size(), "x");
    all_x.append_range(*series.x);
    for (const double sign : {-1, 1}) all_y.append_range(bounds(series, sign));
  }
  const auto is_log = [&](Logarithmic own) {
    return logarithmic == own || logarithmic == Logarithmic::Both;
  };
  const auto across = Axis::around(all_x, labelled(x_label, x_unit), is_log(Logarithmic::X));
  const auto up = Axis::around(all_y, labelled(y_label, y_unit), is_log(Logarithmic::Y));
  Canvas canvas(title, all.size() > 1 ? 960 : 800);
  canvas.open_axes(across, up, all.size() > 1 ? 0.78 : 0.96);
  std::vector<LegendEntry> entries;
  for (const auto& series : all) {
    const auto at_x = across.place(*series.x), at_y = up.place(series.y);
    const auto count = static_cast<PLINT>(at_x.size());
    const Style own = count == 1 ? Style::Points : series.style.value_or(Style::Line);
    const auto ink = FirstSeries + static_cast<PLINT>(entries.size());
    plcol0(ink);
    plwidth(1);
    if (series.y_error) {
      plerry(count, at_x.data(), up.place(bounds(series, -1)).data(),
             up.place(bounds(series, 1)).data());
    }
    plwidth(2);
    if (own != Style::Points) plline(count, at_x.data(), at_y.data());
    if (own != Style::Line) canvas.markers(at_x, at_y, ink, count > 500 ? 1.5 : 3.5);
    entries.push_back({series.name.value_or(fmt::format("series {}", entries.size() + 1)),
                       own != Style::Points, own != Style::Line});
  }
  canvas.draw_axes();
  if (entries.size() > 1) Canvas::legend(entries);
  return canvas.save(path);
}

const Declare xy_tool(
    plot_xy,
    {.name = "plot_xy",
     .discipline = "general",
     .stage = Stage::Visualization,
     .description = "Plots y against x as a line graph or a scatter plot, with error bars and "
                    "logarithmic axes if wanted: a curve, a time series, a continuous spectrum, or "
                    "data with their fit. Up to 8 series of 100,000 points.",
     .inputs = {{"x", "number[]", "", "", some_points},
                x_unit_input,
                {"y", "number[]", "", "", some_points},
                y_unit_input,
                x_label_input,
                y_label_input,
                {"name", "text", "", "Of this series, for the legend."},
                {"y_error", "number[]"},
                {"style", "choice", "", "", R"({"default": "line"})"},
                {"more_series", "table", "",
                 "In the same units; each has the first one's x unless it gives its own.",
                 R"({"default": [], "maxItems": 7})"},
                {"logarithmic", "choice", "", "Which axes.", R"({"default": "none"})"},
                title_input,
                path_input},
     .outputs = {{"path", "path"}},
     .example =
         R"({"x": [0, 1, 2, 3], "x_unit": "s", "y": [0, 4.9, 19.6, 44.1], "y_unit": "m", "x_label": "Time", "y_label": "Distance fallen"})",
     .writes_files = true});

std::string plot_bars(const std::vector<std::string>& labels, const Numbers& values,
                      const Text& unit, const std::string& y_label, const Text& title,
                      const std::string& path) {
  require_same_size(values.size(), "values", labels.size(), "labels");
  const auto count = static_cast<double>(labels.size());
  const auto longest = static_cast<double>(std::ranges::max(labels, {}, &std::string::size).size());
  Canvas canvas(title, static_cast<int>(std::clamp(count * (longest + 2) * 11, 800.0, 2400.0)));
  canvas.open_axes({.low = 0, .high = count, .numbered = false},
                   Axis::with_zero(values, labelled(y_label, unit)));
  for (double left = 0; const auto& [label, value] : std::views::zip(labels, values)) {
    const std::array x{left + 0.15, left + 0.15, left + 0.85, left + 0.85};
    const std::array y{0.0, value, value, 0.0};
    plcol0(FirstSeries);
    plfill(4, x.data(), y.data());
    plcol0(Black);
    plmtex("b", 1.5, (left++ + 0.5) / count, 0.5, literal(label).c_str());
  }
  pljoin(0, 0, count, 0);
  canvas.draw_axes();
  return canvas.save(path);
}

const Declare bars_tool(
    plot_bars,
    {.name = "plot_bars",
     .discipline = "general",
     .stage = Stage::Visualization,
     .description = "Plots a bar chart that compares up to 64 named values, such as probabilities, "
                    "populations or the counts of a histogram.",
     .inputs = {{"labels", "text[]", "", "", R"({"minItems": 1, "maxItems": 64})"},
                {"values", "number[]"},
                y_unit_input,
                y_label_input,
                title_input,
                path_input},
     .outputs = {{"path", "path"}},
     .example =
         R"({"labels": ["Li", "Na", "K"], "values": [5.39, 5.14, 4.34], "y_unit": "eV", "y_label": "Ionisation energy"})",
     .writes_files = true});

std::string plot_sticks(const Numbers& positions, const Text& x_unit, const Numbers& heights,
                        const Text& y_unit, const std::string& x_label, const std::string& y_label,
                        const std::optional<std::vector<std::string>>& labels, const Text& title,
                        const std::string& path) {
  require_same_size(heights.size(), "heights", positions.size(), "positions");
  if (labels) require_same_size(labels->size(), "labels", positions.size(), "positions");
  const auto across = Axis::around(positions, labelled(x_label, x_unit));
  auto up = Axis::with_zero(heights, labelled(y_label, y_unit));
  up.high += 0.04 * (up.high - up.low);
  Canvas canvas(title);
  canvas.open_axes(across, up);
  plcol0(FirstSeries);
  plwidth(2);
  for (const auto& [position, height] : std::views::zip(positions, heights))
    pljoin(position, 0, position, height);
  // The tallest are labelled first, and a label that would cover another is left out.
  std::vector<std::size_t> order(labels ? positions.size() : 0);
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t line) { return heights[line]; });
  Numbers taken;
  plcol0(Black);
  for (const auto line : order) {
    const auto is_near = [&](double other) {
      return std::abs(other - positions[line]) < 0.04 * (across.high - across.low);
    };
    if (std::ranges::any_of(taken, is_near)) continue;
    canvas.write(taken.emplace_back(positions[line]), std::max(heights[line], 0.0), (*labels)[line],
                 0.5, 12);
  }
  canvas.draw_axes();
  return canvas.save(path);
}

const Declare sticks_tool(
    plot_sticks,
    {.name = "plot_sticks",
     .discipline = "general",
     .stage = Stage::Visualization,
     .description = "Plots a line spectrum as sticks: a mass spectrum, a powder diffraction "
                    "pattern, or emission or NMR lines. Up to 100,000 lines; of labels that would "
                    "overlap, the tallest line's is shown.",
     .inputs = {{"positions", "number[]", "", "", some_points},
                x_unit_input,
                {"heights", "number[]"},
                y_unit_input,
                x_label_input,
                {"y_label", "text", "", "", R"({"default": "Intensity"})"},
                {"labels", "text[]", "", "One for each line."},
                title_input,
                path_input},
     .outputs = {{"path", "path"}},
     .example =
         R"({"positions": [28.44, 47.3, 56.12], "x_unit": "deg", "heights": [100, 60, 35], "x_label": "2θ", "labels": ["111", "220", "311"]})",
     .writes_files = true});

// Cells are centred on the ends of `range`.
Axis cell_axis(const std::optional<std::array<double, 2>>& range, Eigen::Index cells,
               const std::string& label) {
  const auto last = static_cast<double>(cells - 1);
  if (!range || cells == 1) return {-0.5, last + 0.5, label};
  const auto [first, end] = *range;
  const double size = std::max(std::abs(first), std::abs(end));
  require(end - first > 1e-9 * size && size < 1e100 && size > 1e-100,
          "a range must rise from its first number to its second");
  return {first - (end - first) / last / 2, end + (end - first) / last / 2, label};
}

std::string plot_heatmap(const Matrix& values, const std::string& value_label,
                         const std::string& x_label, const std::string& y_label,
                         const std::optional<std::array<double, 2>>& x_range,
                         const std::optional<std::array<double, 2>>& y_range, const Text& title,
                         const std::string& path) {
  require(values.cols() <= max_matrix_side, "a row has at most {} values", max_matrix_side);
  const bool diverging = values.minCoeff() < 0 && values.maxCoeff() > 0;
  const double largest = values.cwiseAbs().maxCoeff();
  const std::array ends =
      diverging ? std::array{-largest, largest} : std::array{values.minCoeff(), values.maxCoeff()};
  const auto scale = Axis::around(ends, value_label);
  const auto across = cell_axis(x_range, values.cols(), x_label),
             up = cell_axis(y_range, values.rows(), y_label);
  Canvas canvas(title, 880, 640);

  canvas.open_axes(across, up, 0.76);
  canvas.fill_axes((values.array() - scale.low) / (scale.high - scale.low), diverging);
  canvas.draw_axes();
  canvas.open_axes({.numbered = false}, scale, 0.97, 0.94);
  canvas.fill_axes(Vector::LinSpaced(256, 0, 1), diverging);
  canvas.draw_axes();
  return canvas.save(path);
}

const Declare heatmap_tool(
    plot_heatmap,
    {.name = "plot_heatmap",
     .discipline = "general",
     .stage = Stage::Visualization,
     .description = "Plots a real matrix, or a field on an even grid, as a heat map with a colour "
                    "scale. Rows run up y and columns along x; up to 512 by 512.",
     .inputs = {{"values", "matrix"},
                {"value_label", "text", "", "The quantity and its unit."},
                {"x_label", "text", "", "With its unit.", R"({"default": "Column"})"},
                {"y_label", "text", "", "With its unit.", R"({"default": "Row"})"},
                {"x_range", "number[]", "", "x of the first and the last column."},
                {"y_range", "number[]", "", "y of the first and the last row."},
                title_input,
                path_input},
     .outputs = {{"path", "path"}},
     .example =
         R"x({"values": [[300, 310, 330], [305, 325, 360]], "value_label": "Temperature (K)", "x_label": "x (cm)", "y_label": "y (cm)", "x_range": [0, 4], "y_range": [0, 2]})x",
     .writes_files = true});

std::string plot_vector_field(const Numbers& x, const Text& x_unit, const Numbers& y,
                              const Text& y_unit, const Numbers& u, const Numbers& v,
                              const Text& title, const std::string& path) {
  for (const auto& [list, name] : {std::pair{&y, "y"}, {&u, "u"}, {&v, "v"}})
    require_same_size(list->size(), name, x.size(), "x");
  auto across = Axis::around(x, labelled("x", x_unit)), up = Axis::around(y, labelled("y", y_unit));
  // One scale for both keeps the arrows' directions true.
  const double side = std::max(across.high - across.low, up.high - up.low);
  const double spacing = side / std::max(std::sqrt(static_cast<double>(x.size())), 5.0);
  for (Axis* axis : {&across, &up}) {
    const double middle = (axis->low + axis->high) / 2;
    axis->low = middle - (side + spacing) / 2;
    axis->high = middle + (side + spacing) / 2;
    require(axis->high - axis->low > 1e-9 * std::abs(middle),
            "the points are too close for their distance from the origin");
  }
  double longest = 0;
  for (const auto& [along, upward] : std::views::zip(u, v))
    longest = std::max(longest, std::hypot(along, upward));
  require(longest > 1e-100 && longest < 1e100,
          "the longest vector must be between 1e-100 and 1e100");
  Canvas canvas(title, 720, 720);
  canvas.open_axes(across, up, frame_left + frame_top - frame_bottom);
  plcol0(FirstSeries);
  plwidth(1.5);
  const double half = 0.45 * spacing / longest;
  for (const auto& [at_x, at_y, along, upward] : std::views::zip(x, y, u, v)) {
    canvas.arrow(at_x - half * along, at_y - half * upward, at_x + half * along,
                 at_y + half * upward);
  }
  canvas.draw_axes();
  plmtex("b", 3.6, 1, 1, fmt::format("Longest arrow: {:.3g}", longest).c_str());
  return canvas.save(path);
}

const Declare field_tool(
    plot_vector_field,
    {.name = "plot_vector_field",
     .discipline = "general",
     .stage = Stage::Visualization,
     .description =
         "Plots a two-dimensional vector field, such as a flow, an electric or magnetic field or a "
         "phase portrait, as arrows (u, v) centred on up to 2,500 points (x, y).",
     .inputs = {{"x", "number[]", "", "", R"({"minItems": 1, "maxItems": 2500})"},
                x_unit_input,
                {"y", "number[]"},
                y_unit_input,
                {"u", "number[]"},
                {"v", "number[]"},
                title_input,
                path_input},
     .outputs = {{"path", "path"}},
     .example =
         R"({"x": [1, 0, -1, 0], "x_unit": "m", "y": [0, 1, 0, -1], "y_unit": "m", "u": [0, -1, 0, 1], "v": [1, 0, -1, 0]})",
     .writes_files = true});

}  // namespace
}  // namespace orrery::toolkits
