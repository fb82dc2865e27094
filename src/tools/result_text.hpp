#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "tools/tool.hpp"

// What a model reads of a result.
namespace orrery {

inline constexpr std::size_t max_result_bytes = 8000;

// Like JSON, with ten significant digits, and with long lists and texts cut short to fit.
std::string summary(const Json& value, std::size_t max_bytes);

// Its beginning and its end, where a traceback or a program's answer is.
std::string clip_middle(std::string_view text, std::size_t max_bytes);

// The value and the text for the `result` of tools/call, which will be known as `reference`.
ToolResult read_result(const Tool& tool, Json result, std::string_view reference);

}  // namespace orrery
