#include "evaluation/task_tools.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/hash.hpp"

namespace orrery {
namespace {

// The model reads what the task declares. Which parameters there are, and which are required, is
// still the function's own word: declarations get that wrong.
void describe_as_declared(Tool& tool, const std::vector<DeclaredTool>& declarations) {
  const auto declared = std::ranges::find(declarations, tool.name, &DeclaredTool::name);
  if (declared == declarations.end()) return;
  if (!declared->description.empty()) tool.description = declared->description;
  for (auto& parameter : tool.schema.at("properties").as_object()) {
    const Json* schema = declared->parameters.if_contains(parameter.key());
    if (!schema || !schema->is_object()) continue;
    auto& own = parameter.value().as_object();
    const bool is_typed = own.contains("type") || own.contains("anyOf") || own.contains("enum");
    if (!is_typed || json_at(*schema, "/type") == json_at(parameter.value(), "/type")) {
      for (const auto& [key, value] : schema->get_object()) own[key] = value;
    } else if (const auto note = text_at(*schema, "/description"); !note.empty()) {
      own["description"] = note;
    }
  }
}

std::vector<PythonToolkit> toolkits_of(const Item& item) {
  std::vector<PythonToolkit> toolkits;
  for (const auto& tool : item.tools) {
    const auto known = std::ranges::find(toolkits, tool.file, &PythonToolkit::file);
    auto& toolkit = known == toolkits.end() ? toolkits.emplace_back(tool.file) : *known;
    toolkit.functions.push_back(tool.name);
  }
  return toolkits;
}

}  // namespace

DeclaredTools::DeclaredTools(const Dataset& dataset, const ToolSources& general,
                             std::stop_token stop)
    : limits_(general.configuration), stop_(std::move(stop)) {
  // Its tables name other tools.
  std::erase_if(limits_.members, [](const Setting& member) { return member.value.is_object(); });
  auto& values = limits_.value.emplace_object();
  for (const auto& member : limits_.members) values[member.key] = member.value;
  Sha256 hash;
  hash.add(dataset.toolkits_hash + dump_json(values));
  for (const auto& item : dataset.items) {
    for (const auto& tool : item.tools) {
      hash.add(dump_json(JsonArray{item.question.id, tool.file.filename().string(), tool.name,
                                   tool.description, tool.parameters}));
    }
  }
  identity_ = hash.finish();
}

TaskTools DeclaredTools::open(const Item& item) const {
  const auto toolkits = toolkits_of(item);
  std::map<std::string, std::string> broken;
  ToolSources sources{
      .built_in = false,
      .configuration = limits_,
      .describe = [&](Tool& tool) { describe_as_declared(tool, item.tools); },
      .on_broken = [&](const std::string& name, const std::string& why) { broken[name] = why; }};
  for (const auto& toolkit : toolkits) {
    if (is_regular_file(toolkit.file)) {
      sources.python.push_back(toolkit);
    } else {
      broken[toolkit.file.stem()] = "is not in the checkout";
    }
  }
  Toolbox toolbox(sources, stop_);
  std::vector<std::string> reasons;
  for (auto [file, missing] : toolkits) {
    std::erase_if(missing, [&](const std::string& name) { return toolbox.find(name) != nullptr; });
    if (missing.empty()) continue;
    reasons.push_back(fmt::format("{} {}", file.filename().string(),
                                  broken.contains(file.stem())
                                      ? broken[file.stem()]
                                      : fmt::format("has no {}", fmt::join(missing, ", "))));
  }
  return {std::move(toolbox), fmt::to_string(fmt::join(reasons, "; "))};
}

}  // namespace orrery
