#pragma once

#include "base/files.hpp"
#include "store/runs.hpp"

namespace orrery {

// Writes the run's questions, and each expert's first reply to each whole question, as a folder
// that --recorded reads. The folder appears whole or not at all.
void export_recording(Store& store, const Run& run, const Path& folder);

}  // namespace orrery
