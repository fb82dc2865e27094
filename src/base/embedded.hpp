#pragma once

#include <map>
#include <string_view>

namespace orrery {

// The files of data/ and prompts/, compiled into the program, by path: "data/models.toml".
const std::map<std::string_view, std::string_view>& embedded_files();

}  // namespace orrery
