#pragma once

#include <string>

#include "base/files.hpp"

namespace orrery::toolkits {

// Bad input if `name` leads out of the workspace. The sandbox is what enforces that; this explains.
Path in_workspace(const std::string& name);

}  // namespace orrery::toolkits
