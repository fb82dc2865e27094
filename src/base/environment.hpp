#pragma once

#include <string>
#include <string_view>

#include "base/files.hpp"

namespace orrery {

// Trimmed; empty when unset.
std::string environment_variable(const std::string& name);

// Orrery's folders under XDG_DATA_HOME and XDG_CACHE_HOME. They may not exist yet.
Path data_folder();
Path cache_folder();

// A program of the package environment that this build was made in.
Path bundled_program(std::string_view name);

}  // namespace orrery
