#pragma once

#include <string>
#include <vector>

#include "tools/sandbox/worker.hpp"

// What a worker sees of this machine.
namespace orrery {

// The system's programs and libraries, ours, and what is granted. Bad input if that is missing.
std::vector<Path> readable_paths(const Grants& grants);

// As NAME=value; later ones win.
std::vector<std::string> worker_environment(const Grants& grants);

// The absolute path of a program, by our PATH if the name has no slash.
Path find_program(const std::string& name);

}  // namespace orrery
