#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "forge/repertoire.hpp"

// How the places of a set are dealt out to levels and disciplines.
namespace orrery::forge {

// Weights by name, on any scale.
using Shares = std::map<std::string, double>;

// A level of a discipline.
struct Cell {
  std::string level;
  std::string discipline;
  double share = 0;
  std::size_t least_parts = 1;
  std::size_t most_parts = 3;
  std::vector<const Scene*> goals;
  std::size_t count = 0;
};

// Shares that the repertoire cannot meet are bad input.
std::vector<Cell> make_cells(const Shares& levels, const Shares& disciplines,
                             const Repertoire& repertoire);

// The cell that is furthest behind its share, so that the start of a set is a fair set too.
const Cell& next_cell(std::vector<Cell>& cells, std::size_t made);

}  // namespace orrery::forge
