// Usage: orrery-toolkits [CATALOGUE]
// Serves the native tools over MCP on standard input and output. With a file's name, it checks the
// declarations and writes them there instead.
#include <algorithm>
#include <cmath>

#include "base/console.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "toolkits/declare.hpp"
#include "tools/listing.hpp"
#include "tools/mcp/protocol.hpp"
#include "tools/mcp/server.hpp"
#include "tools/types.hpp"

namespace orrery::toolkits {

std::vector<NativeTool>& native_tools() {
  static std::vector<NativeTool> tools;
  return tools;
}

namespace {

Json rules_of(const Input& input) {
  if (input.rules.empty()) return {};
  auto rules = parse_json(input.rules);
  if (!rules) throw failed("the rules of {} are not JSON: {}", input.name, rules.error());
  return std::move(*rules);
}

void check_port(const Tool& tool, const Port& port) {
  const auto* type = find_type(port.type);
  if (!type) throw failed("{}: data/types.toml has no type \"{}\"", tool.name, port.type);
  if (type->unit.empty()) return;
  if (const auto fits = convert_unit(1, port.unit, type->unit); !fits) {
    throw failed("{}: {} is of type {}, but {}", tool.name, port.name, port.type, fits.error());
  }
}

JsonObject describe(const NativeTool& native) {
  const Declaration& declared = native.declaration;
  Tool tool{std::string(declared.name), std::string(declared.description),
            std::string(declared.discipline), declared.stage};
  tool.outputs = declared.outputs;
  if (declared.inputs.size() != native.parameters.size() ||
      declared.outputs.size() != native.output_count) {
    throw failed("{}: its ports do not match its function's parameters and results", tool.name);
  }
  JsonObject properties;
  JsonArray required;
  for (const auto& input : declared.inputs) {
    const auto& parameter = native.parameters[tool.inputs.size()];
    tool.inputs.push_back(
        {std::string(input.name), std::string(input.type), std::string(input.unit)});
    auto& schema = properties[input.name].emplace_object() = parameter.schema();
    if (!input.description.empty()) schema["description"] = input.description;
    const Json rules = rules_of(input);
    for (const auto& [key, rule] : object_at(rules, "")) schema[key] = rule;
    if (!parameter.optional && !schema.contains("default")) required.emplace_back(input.name);
  }
  for (const auto& port : tool.inputs) check_port(tool, port);
  for (const auto& port : tool.outputs) check_port(tool, port);
  tool.schema = JsonObject{{"type", "object"},
                           {"properties", std::move(properties)},
                           {"required", std::move(required)},
                           {"additionalProperties", false}};
  auto entry = to_listing(tool);
  entry["annotations"] = JsonObject{{"readOnlyHint", !declared.writes_files}};
  return entry;
}

JsonArray list() {
  auto tools = native_tools();
  const auto name = [](const NativeTool& tool) { return tool.declaration.name; };
  std::ranges::sort(tools, {}, name);
  if (const auto twin = std::ranges::adjacent_find(tools, {}, name); twin != tools.end()) {
    throw failed("two tools are named {}", name(*twin));
  }
  JsonArray entries;
  for (const auto& tool : tools) entries.push_back(describe(tool));
  return entries;
}

bool is_finite(const Json& value) {
  if (const auto* array = value.if_array()) return std::ranges::all_of(*array, is_finite);
  if (const auto* object = value.if_object()) {
    return std::ranges::all_of(*object, [](const auto& entry) { return is_finite(entry.value()); });
  }
  return !value.is_double() || std::isfinite(value.get_double());
}

JsonObject run(const NativeTool& tool, const JsonObject& given) {
  const auto& inputs = tool.declaration.inputs;
  std::vector<Json> defaults(inputs.size());
  std::vector<const Json*> arguments;
  for (const auto& input : inputs) {
    const Json* argument = given.if_contains(input.name);
    if (!argument) argument = &(defaults[arguments.size()] = json_at(rules_of(input), "/default"));
    arguments.push_back(argument);
  }
  auto values = tool.run(arguments);
  JsonObject outputs;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const auto& name = tool.declaration.outputs[index].name;
    if (!is_finite(values[index])) {
      throw bad_input("its {} is undefined, or too large for a number, for these inputs", name);
    }
    if (!values[index].is_null()) outputs[name] = std::move(values[index]);
  }
  JsonObject result{{"content", JsonArray()}};
  result["structuredContent"] = std::move(outputs);
  return result;
}

std::expected<JsonObject, std::string> call(std::string_view name, const Json& arguments) {
  const auto tool = std::ranges::find(native_tools(), name,
                                      [](const NativeTool& each) { return each.declaration.name; });
  if (tool == native_tools().end()) return std::unexpected(fmt::format("no tool \"{}\"", name));
  try {
    return run(*tool, object_at(arguments, ""));
  } catch (const std::bad_alloc&) {
    return mcp::failure_result("it ran out of memory");
  } catch (const std::exception& error) {
    return mcp::failure_result(error.what());
  }
}

}  // namespace
}  // namespace orrery::toolkits

int main(int count, char** arguments) try {
  using namespace orrery;
  if (count > 1) {
    const auto build = sha256(read_file("/proc/self/exe", std::size_t{1} << 32));
    write_file(arguments[1], dump_json(JsonObject{{"build", build}, {"tools", toolkits::list()}}));
  } else {
    mcp::serve_standard_streams(mcp::Server({.list = toolkits::list, .call = toolkits::call}));
  }
} catch (const std::exception& error) {
  orrery::notice(error.what());
  return 1;
}
