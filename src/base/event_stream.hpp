#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace orrery {

// Takes server-sent events off `stream` until one has data, and returns that; empty at the end.
// The data is JSON, so its lines are joined without breaks.
inline std::string next_event(std::string_view& stream) {
  std::string data;
  while (!stream.empty()) {
    const auto line = stream.substr(0, stream.find('\n'));
    stream.remove_prefix(std::min(stream.size(), line.size() + 1));
    if (line.starts_with("data:")) data += trim(line.substr(5));
    if (trim(line).empty() && !data.empty()) break;
  }
  return data;
}

}  // namespace orrery
