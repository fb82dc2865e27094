#pragma once

#include <string>
#include <vector>

#include "tools/tool.hpp"

// Tools described for people, from their declarations.
namespace orrery {

// A line for each: its name, its discipline and its description's first sentence.
std::string overview(const std::vector<const Tool*>& tools);

// Its description, inputs and outputs.
std::string manual(const Tool& tool);

// Markdown, with a table for each run of tools of one discipline.
std::string catalogue_page(const std::vector<const Tool*>& tools);

}  // namespace orrery
