#include "tools/manual.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/markdown.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "tools/schema.hpp"

namespace orrery {
namespace {

std::string describe_input(const Tool& tool, std::string_view name) {
  const Schema schema = *Schema(tool.schema).member(name);
  const auto port = std::ranges::find(tool.inputs, name, &Port::name);
  const bool typed = port != tool.inputs.end() && !port->type.empty();
  std::vector facts{typed ? port->type : schema.kinds()};
  for (const auto* rule : {"enum", "minimum", "maximum", "maxItems", "default"}) {
    if (const auto* value = object_at(schema.json(), "").if_contains(rule)) {
      facts.push_back(fmt::format("{} {}", rule, dump_json(*value)));
    }
  }
  if (!std::ranges::contains(array_at(tool.schema, "/required"), Json(name))) {
    facts.emplace_back("optional");
  }
  const auto line = fmt::format("{} ({}) {}", name, fmt::join(facts, ", "),
                                text_at(schema.json(), "/description"));
  return "\n  " + collapse_space(line);
}

std::string port_names(const std::vector<Port>& ports) {
  std::vector<std::string> texts;
  texts.reserve(ports.size());
  for (const auto& [name, type, unit] : ports) {
    texts.push_back(unit.empty() ? name : fmt::format("{} ({})", name, unit));
  }
  return markdown_text(fmt::to_string(fmt::join(texts, ", ")));
}

}  // namespace

std::string catalogue_page(const std::vector<const Tool*>& tools) {
  std::string page = fmt::format(
      "# Catalogue of tools\n\nThese {} tools are listed by `orrery tools list --markdown`. "
      "`orrery tools show NAME` gives one's types and an example.",
      tools.size());
  for (const Tool* previous = nullptr; const Tool* tool : tools) {
    if (!previous || previous->discipline != tool->discipline) {
      page += fmt::format("\n\n## {}\n\n| Tool | Does | Takes | Gives |\n|---|---|---|---|",
                          markdown_text(tool->discipline));
    }
    page += fmt::format("\n| `{}` | {} | {} | {} |", tool->name, markdown_text(tool->description),
                        port_names(tool->inputs), port_names(tool->outputs));
    previous = tool;
  }
  return page;
}

std::string overview(const std::vector<const Tool*>& tools) {
  std::size_t width = 0;
  for (const Tool* tool : tools) width = std::max(width, tool->name.size());
  std::vector<std::string> lines;
  for (const Tool* tool : tools) {
    const auto description = collapse_space(tool->description);
    lines.push_back(fmt::format("{:{}}  {:9}  {}", tool->name, width, tool->discipline,
                                clip(description.substr(0, description.find(". ")), 70)));
  }
  return lines.empty() ? "No tools." : fmt::to_string(fmt::join(lines, "\n"));
}

std::string manual(const Tool& tool) {
  auto text = fmt::format("{} ({}, {})\n{}", tool.name, tool.discipline, name_of(tool.stage),
                          tool.description);
  const auto& inputs = object_at(tool.schema, "/properties");
  if (!inputs.empty()) text += "\n\nInputs:";
  for (const auto& input : inputs) text += describe_input(tool, input.key());
  if (!tool.outputs.empty()) text += "\n\nOutputs:";
  for (const auto& [name, type, unit] : tool.outputs) {
    text += fmt::format("\n  {} ({}{}{})", name, type, unit.empty() ? "" : ", in ", unit);
  }
  if (!tool.example.is_null()) text += "\n\nExample:\n  " + dump_json(tool.example);
  return text;
}

}  // namespace orrery
