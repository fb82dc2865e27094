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

// A file beside the running program.
Path beside_program(std::string_view name);

// The package environment that Orrery was built or installed in, and one of its programs.
Path package_prefix();
Path bundled_program(std::string_view name);

// A path in the checkout, or in an installed Orrery's copy of python/, scripts/ and trainer/.
// The scripts put what they install under build/ there.
Path project_path(std::string_view relative);

}  // namespace orrery
