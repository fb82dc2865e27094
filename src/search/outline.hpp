#pragma once

#include <string>

#include "search/search_tree.hpp"

namespace orrery {

// A line for each node, under its parent, for a terminal.
std::string outline(const SearchTree& tree);

}  // namespace orrery
