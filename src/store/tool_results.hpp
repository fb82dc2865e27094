#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/calls.hpp"

// The journal of tool calls.
namespace orrery {

struct NewToolResult {
  std::string_view key;
  std::string_view tool;
  std::string_view arguments;
  std::string_view result;
};

// How the keys of a question's results begin, so that they can be taken to another machine.
std::string tool_key_prefix(std::string_view question_id);

std::optional<std::string> find_tool_result(Store& store, std::string_view key);

// Stores it with its files and pictures, in one transaction. The first under a key stays.
void add_tool_result(Store& store, const NewToolResult& result, const std::vector<Blob>& blobs);

// Throws if the store lacks it.
std::string read_blob(Store& store, std::string_view hash);

}  // namespace orrery
