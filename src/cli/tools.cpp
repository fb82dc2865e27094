#include <algorithm>

#include "base/console.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/tool_session.hpp"
#include "tools/manual.hpp"

namespace orrery {
namespace {

struct ToolsOptions : ToolSession {
  std::string words;
  std::string name;
  bool markdown = false;
  std::string arguments = "{}";
};

int list(ToolsOptions& given) {
  const Toolbox toolbox = given.open_toolbox();
  std::vector<const Tool*> tools;
  if (given.words.empty()) {
    for (const auto& tool : toolbox.tools()) tools.push_back(&tool);
    std::ranges::stable_sort(tools, {}, &Tool::discipline);
  } else {
    tools = toolbox.search(given.words, 10);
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
  const auto calling = add("call", "Call a tool in a new workspace", call);
  calling.add("NAME", given->name, "The tool");
  calling.add("[ARGS_JSON]", given->arguments, "Its arguments, as a JSON object");
  given->add_instance_flags(calling);
}

}  // namespace orrery
