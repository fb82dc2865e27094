#pragma once

#include <stop_token>
#include <vector>

#include "base/files.hpp"
#include "models/roster.hpp"

namespace orrery {

inline constexpr int recording_version = 1;

// The experts of a recorded folder, named recorded/NAME, in the order of its prices.json. Each
// gives its one reply to a question's id, whatever it is asked, at the recorded cost.
std::vector<ModelPointer> open_recording(const Path& folder, const std::stop_token& stop);

}  // namespace orrery
