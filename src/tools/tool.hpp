#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "questions/image.hpp"
#include "tools/stage.hpp"

namespace orrery {

// One input or output of a tool.
struct Port {
  std::string name;
  std::string type;  // a scientific type such as "wavelength"; empty if the tool declares none
  std::string unit;  // that the tool takes or gives a number in
};

struct Tool {
  // Unique in its toolbox, and fit for every provider: at most 64 of [A-Za-z0-9_-].
  std::string name;
  std::string description;
  std::string discipline;
  Stage stage = Stage::Computation;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  Json schema;   // of its arguments, as models are shown it
  Json example;  // arguments that work; null if it declares none
};

// With `name`, `discipline`, `stage`, `description`, `inputs`, `outputs`, `schema` and `example`.
Json to_json(const Tool& tool);

// A file of a workspace. The store keeps its bytes under the hash.
struct WorkspaceFile {
  std::string path;  // relative, and never outside the workspace
  std::string hash;  // empty for a file that was removed
  std::int64_t bytes = 0;
};

struct ToolResult {
  bool is_error = false;
  // What a model reads: bounded, with the references by which it can pass the outputs on. For an
  // error, what was wrong and what would mend it.
  std::string text;
  Json value;                        // the outputs, whole
  std::vector<WorkspaceFile> files;  // that the call made, changed or removed
  std::vector<Image> images;         // pictures that it made
};

// The stored form. Images appear as their hashes, and are not read back.
Json to_json(const ToolResult& result);
ToolResult tool_result_from_json(const Json& json);

}  // namespace orrery
