// Usage: orrery-toolkits [CATALOGUE]
// Serves the native tools over MCP on standard input and output. With a file's name, it checks the
// declarations and writes them there instead.
#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/console.hpp"
#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "toolkits/declare.hpp"
#include "tools/listing.hpp"
#include "tools/mcp/protocol.hpp"
#include "tools/mcp/server.hpp"
#include "tools/types.hpp"

namespace orrery::toolkits {

namespace {

struct NativeTool {
  Declaration declaration;  // whose own lists do not outlive its `Declare`
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  ErasedFunction function;
};

auto& native_tools() {
  static std::multimap<std::string_view, NativeTool> tools;
  return tools;
}

// Tools that stand on a large library are in modules, which are loaded when they are first needed.
// The index says which module has which tool.
Path module_index() { return beside_program("orrery-modules") / "index.json"; }

std::vector<Path> modules() {
  std::vector<Path> files;
  for (const auto& file : std::filesystem::directory_iterator(module_index().parent_path())) {
    if (file.path().extension() == ".so") files.push_back(file);
  }
  std::ranges::sort(files);
  return files;
}

void load(const Path& module) {
  if (!dlopen(module.c_str(), RTLD_LAZY)) throw failed("{}", dlerror());
}

const NativeTool* find_tool(std::string_view name) {
  if (!native_tools().contains(name)) {
    const Json index = parse_json(read_text(module_index())).value();
    const auto* module = index.as_object().if_contains(name);
    if (!module) return nullptr;
    load(module_index().replace_filename(as_text(*module)));
  }
  return &native_tools().find(name)->second;
}

Json rules_of(const Input& input) {
  if (input.rules.empty()) return {};
  auto rules = parse_json(input.rules);
  if (!rules) throw failed("the rules of {} are not JSON: {}", input.name, rules.error());
  return std::move(*rules);
}

void check_port(const Tool& tool, const Port& port) {
  const auto* type = find_type(port.type);
  if (!type) throw failed("{}: data/types/ has no type \"{}\"", tool.name, port.type);
  if (type->unit.empty()) return;
  if (const auto fits = convert_unit(1, port.unit, type->unit); !fits) {
    throw failed("{}: {} is of type {}, but {}", tool.name, port.name, port.type, fits.error());
  }
}

JsonObject describe(const NativeTool& native) {
  const Declaration& declared = native.declaration;
  Tool tool{std::string(declared.name), std::string(declared.description),
            std::string(declared.discipline), declared.stage};
  for (const auto& [name, type, unit] : native.outputs) {
    tool.outputs.push_back({std::string(name), std::string(type), std::string(unit)});
  }
  if (native.inputs.size() != native.function.parameters.size() ||
      native.outputs.size() != native.function.output_count) {
    throw failed("{}: its ports do not match its function's parameters and results", tool.name);
  }
  tool.example = parse_json(declared.example).value_or(Json());
  if (!tool.example.is_object()) throw failed("{}: its example is not a JSON object", tool.name);
  JsonObject properties;
  JsonArray required;
  for (const auto& input : native.inputs) {
    const auto& parameter = native.function.parameters[tool.inputs.size()];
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
  tool.schema = object_schema(std::move(properties), std::move(required));
  auto entry = to_listing(tool);
  entry["annotations"] = JsonObject{{"readOnlyHint", !declared.writes_files}};
  return entry;
}

JsonArray list() {
  std::ranges::for_each(modules(), load);
  JsonArray entries;
  for (const auto& [name, tool] : native_tools()) {
    if (native_tools().count(name) > 1) throw failed("two tools are named {}", name);
    entries.push_back(describe(tool));
  }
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
  const auto& inputs = tool.inputs;
  std::vector<Json> defaults(inputs.size());
  std::vector<const Json*> arguments;
  for (const auto& input : inputs) {
    const Json* argument = given.if_contains(input.name);
    if (!argument) argument = &(defaults[arguments.size()] = json_at(rules_of(input), "/default"));
    arguments.push_back(argument);
  }
  auto values = tool.function.run(tool.function.pointer, arguments.data());
  JsonObject outputs;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const auto& name = tool.outputs[index].name;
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
  const auto* tool = find_tool(name);
  if (!tool) return std::unexpected(fmt::format("no tool \"{}\"", name));
  try {
    return run(*tool, object_at(arguments, ""));
  } catch (const std::bad_alloc&) {
    return mcp::failure_result("it ran out of memory");
  } catch (const Error& error) {
    auto result = mcp::failure_result(error.what());
    // A look-up that may work another time: see tools/lookups.cpp.
    if (error.kind() == Error::Kind::Stopped) result["transient"] = true;
    return result;
  } catch (const std::exception& error) {
    return mcp::failure_result(error.what());
  }
}

void write_catalogue(const Path& file) {
  Sha256 build;
  const auto add = [&](const Path& part) { build.add(read_file(part, std::size_t{1} << 32)); };
  add("/proc/self/exe");
  JsonObject index;
  const auto note = [&](const std::string& holder) {
    for (const auto name : native_tools() | std::views::keys) index.emplace(name, holder);
  };
  note("");
  for (const auto& module : modules()) {
    add(module);
    load(module);
    note(module.filename());
  }
  write_file(module_index(), dump_json(index));
  write_file(file, dump_json(JsonObject{{"build", build.finish()}, {"tools", list()}}));
}

}  // namespace

void add_native_tool(const Declaration& declaration, const ErasedFunction& function) {
  native_tools().emplace(
      declaration.name, NativeTool{declaration, declaration.inputs, declaration.outputs, function});
}

}  // namespace orrery::toolkits

int main(int count, char** arguments) try {
  using namespace orrery;
  if (count > 1) {
    toolkits::write_catalogue(arguments[1]);
  } else {
    mcp::serve_standard_streams(mcp::Server({.list = toolkits::list, .call = toolkits::call}));
  }
} catch (const std::exception& error) {
  orrery::notice(error.what());
  return 1;
}
