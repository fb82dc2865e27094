#include "forge/cells.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/error.hpp"
#include "forge/graph.hpp"

namespace orrery::forge {
namespace {

double total(const Shares& shares) {
  return std::ranges::fold_left(shares | std::views::values, 0.0, std::plus());
}

void choose_goals(Cell& cell, const Repertoire& repertoire) {
  std::size_t longest = 0;
  std::set<std::string> disciplines;
  for (const Scene& scene : repertoire.scenes()) {
    const auto& entry = repertoire[scene];
    if (entry.askable.empty()) continue;
    disciplines.insert(scene.discipline);
    if (scene.discipline != cell.discipline) continue;
    longest = std::max(longest, entry.most_parts);
    if (entry.most_parts >= cell.least_parts && entry.least_parts <= cell.most_parts)
      cell.goals.push_back(&scene);
  }
  if (longest == 0) {
    throw bad_input("no tool of {} gives a number to ask for; --disciplines can name {}",
                    cell.discipline, fmt::join(disciplines, ", "));
  }
  if (cell.goals.empty()) {
    throw bad_input(
        "{} takes {} to {} steps, but in {} the longest chain of outputs that fit inputs has {}; "
        "add tools whose types connect, or leave {} out of --levels",
        cell.level, cell.least_parts, cell.most_parts, cell.discipline, longest, cell.level);
  }
}

}  // namespace

std::vector<Cell> make_cells(const Shares& levels, const Shares& disciplines,
                             const Repertoire& repertoire) {
  std::vector<Cell> cells;
  for (const auto& [level, weight] : levels) {
    std::vector<std::size_t> sizes;
    for (std::size_t parts = 1; parts <= max_parts; ++parts) {
      if (level_name(parts) == level) sizes.push_back(parts);
    }
    if (sizes.empty()) throw bad_input("there is no level {}; there are L1, L2 and L3", level);
    for (const auto& [discipline, other_weight] : disciplines) {
      const double share = weight / total(levels) * other_weight / total(disciplines);
      if (share == 0) continue;
      choose_goals(cells.emplace_back(level, discipline, share, sizes.front(), sizes.back()),
                   repertoire);
    }
  }
  return cells;
}

const Cell& next_cell(std::vector<Cell>& cells, std::size_t made) {
  Cell& cell = *std::ranges::max_element(cells, {}, [&](const Cell& c) {
    return c.share * static_cast<double>(made + 1) - static_cast<double>(c.count);
  });
  ++cell.count;
  return cell;
}

}  // namespace orrery::forge
