#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/console.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/tool_session.hpp"
#include "forge/graph.hpp"
#include "tools/manual.hpp"

namespace orrery {
namespace {

struct ToolsOptions : ToolSession {
  std::vector<std::string> words;
  std::string name;
  bool markdown = false;
  std::string discipline;
  std::string start;
  std::string picture;
  std::string arguments = "{}";
};

int list(ToolsOptions& given) {
  const Toolbox toolbox = given.open_toolbox();
  std::vector<const Tool*> tools;
  if (given.words.empty()) {
    for (const auto& tool : toolbox.tools()) tools.push_back(&tool);
    std::ranges::stable_sort(tools, {}, &Tool::discipline);
  } else {
    tools = toolbox.search(fmt::to_string(fmt::join(given.words, " ")), 10);
  }
  JsonArray described;
  for (const Tool* tool : tools) described.push_back(to_json(*tool));
  const auto text = given.markdown ? catalogue_page(tools) : overview(tools);
  print_line(Stream::Out, given.options.json ? dump_json(described) : printable(text));
  return 0;
}

const Tool& find_tool(const Toolbox& toolbox, std::string_view name) {
  const Tool* tool = toolbox.find(name);
  if (!tool) throw bad_input("{}", toolbox.unknown(name));
  return *tool;
}

int show(ToolsOptions& given) {
  const Toolbox toolbox = given.open_toolbox();
  const Tool& tool = find_tool(toolbox, given.name);
  print_line(Stream::Out, given.options.json ? dump_json(to_json(tool)) : printable(manual(tool)));
  return 0;
}

int graph(ToolsOptions& given) {
  const Toolbox toolbox = given.open_toolbox();
  std::vector<const Tool*> tools;
  for (const auto& tool : toolbox.tools()) {
    if (given.discipline.empty() || tool.discipline == given.discipline) tools.push_back(&tool);
  }
  if (tools.empty())
    throw bad_input("there are no such tools; `orrery tools list` has the disciplines");
  if (!given.name.empty())
    tools = forge::tools_needed(find_tool(toolbox, given.name), toolbox.tools(), given.start);
  const auto graph = forge::tool_graph(tools);
  JsonObject json = to_json(graph);
  std::string text;
  for (const auto& [from, to, types] : graph.edges) {
    text +=
        fmt::format("{} → {}: {}\n", tools[from]->name, tools[to]->name, fmt::join(types, ", "));
  }
  if (given.name.empty()) {
    text += fmt::format("{} tools, {} edges", tools.size(), graph.edges.size());
  } else {
    const auto names = std::ranges::to<std::vector>(tools | std::views::transform(&Tool::name));
    json["tools"] = JsonArray(names.begin(), names.end());
    json["steps"] = tools.size();
    json["level"] = forge::level_name(tools.size());
    text += fmt::format("{}, {} step{}: {}", forge::level_name(tools.size()), tools.size(),
                        tools.size() == 1 ? "" : "s", fmt::join(names, ", "));
  }
  if (!given.picture.empty() && !given.picture.ends_with(".svg"))
    throw bad_input("--out takes a file that ends in .svg");
  if (!given.picture.empty()) write_file(given.picture, to_svg(graph));
  print_line(Stream::Out, given.options.json ? dump_json(json) : printable(text));
  return 0;
}

int call(ToolsOptions& given) {
  const auto arguments = parse_json(given.arguments);
  if (!arguments || !arguments->is_object()) {
    throw bad_input("the arguments must be a JSON object such as '{{\"formula\": \"H2O\"}}'{}",
                    arguments ? "" : ": " + arguments.error());
  }
  Instance instance = given.open_instance();
  const ToolResult result =
      instance.call(find_tool(instance.toolbox(), given.name).name, *arguments);
  given.files.save(instance);
  if (given.options.json) print_line(Stream::Out, dump_json(to_json(result)));
  if (result.is_error) throw failed("{}", result.text);
  if (!given.options.json) print_line(Stream::Out, printable(result.text));
  if (given.files.out.empty() && !result.files.empty()) notice("to keep its files, give --out DIR");
  return 0;
}

}  // namespace

void add_tools(const CommandLine& program) {
  const auto given = std::make_shared<ToolsOptions>();
  const auto tools = program.command("tools", "List, describe and call the scientific tools");
  const auto add = [&](const char* name, const char* summary, int (*action)(ToolsOptions&)) {
    const auto command = tools.command(name, summary, [given, action] { return action(*given); });
    given->add_toolbox_flags(command);
    return command;
  };
  const auto listing = add("list", "List the tools", list);
  listing.add("[WORDS]", given->words, "Only the ten that suit these");
  listing.add("--markdown", given->markdown, "As a page with each tool's inputs and outputs");
  add("show", "Describe a tool", show).add("NAME", given->name, "The tool");
  const auto graphing = add("graph", "Show which tools' outputs fit which tools' inputs", graph);
  graphing.add("[GOAL]", given->name, "Only this tool and those that it needs, with their level");
  graphing.add("--from TYPE", given->start,
               "With a goal: what there is to start from, such as smiles");
  graphing.add("--discipline NAME", given->discipline, "Only its tools");
  graphing.add("--out FILE.svg", given->picture, "Draw the graph too");
  const auto calling = add("call", "Call a tool in a new workspace", call);
  calling.add("NAME", given->name, "The tool");
  calling.add("[ARGS_JSON]", given->arguments, "Its arguments, as a JSON object");
  given->add_instance_flags(calling);
}

}  // namespace orrery
