#pragma once

#include <string_view>

#include "tools/task_files.hpp"

namespace orrery {

inline constexpr std::size_t max_pictures = 4;  // that one call shows to a model

// Makes a file of each picture in MCP's `content` that is not among the call's files already.
void keep_pictures(const JsonArray& content, std::string_view stem, TaskFiles& files,
                   ToolResult& result, Blobs& blobs);

// Gives the result the PNG and JPEG pictures among its files, and names the files in its text.
void show_files(ToolResult& result, const Blobs& blobs);

}  // namespace orrery
