#include "forge/program.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "tools/types.hpp"

namespace orrery::forge {
namespace {

// A pure number below this may be only the rounding error of a zero.
constexpr double noise = 1e-12;

std::optional<double> converted(const Find& find, const Json* value, std::string_view from,
                                std::string_view to) {
  const auto number = value ? number_at(*value, "") : std::nullopt;
  if (!number || from.empty()) return number;
  const ScientificType* type = find_type(find.type);
  const auto result =
      convert_strictly(*number, from, to, type ? type->temperature : Temperature::Reading);
  return result ? std::optional(*result) : std::nullopt;
}

struct Filler {
  const Program& program;
  const Part& part;
  const std::vector<std::string>& references;

  // `unit` is the one in which the tool reads a bare number here, if that is known.
  Json fill(const Json& pattern, std::string_view unit) const {
    if (pattern.is_string()) return fill_text(pattern.get_string(), unit);
    Json filled = pattern;
    if (auto* items = filled.if_array()) {
      for (auto& item : *items) item = fill(item, unit);
    } else if (auto* members = filled.if_object()) {
      for (auto& member : *members) member.value() = fill(member.value(), unit);
    }
    return filled;
  }

  Json fill_text(std::string_view pattern, std::string_view unit) const {
    std::optional<Json> whole;
    const auto text = fill_slots(pattern, [&](std::string_view name, std::string_view member) {
      const auto index = part.scene->slot_named(name);
      if (pattern.size() != name.size() + 2 + (member.empty() ? 0 : member.size() + 1)) {
        return as_text(member_of(part.values[index], member));
      }
      whole = argument(index, member, unit);
      return std::string();
    });
    return whole ? *whole : Json(text);
  }

  Json argument(std::size_t index, std::string_view member, std::string_view unit) const {
    if (const auto& link = part.links[index]; link && !references.empty()) {
      return Json(references[link->part] + "." + program.find(*link).path);
    }
    const Json& value = member_of(part.values[index], member);
    const auto& own = part.scene->slots[index].unit;
    if (!member.empty() || !value.is_number() || own.empty() || own == unit) return value;
    return Json(dump_json(value) + " " + own);
  }
};

void add_in_order(const Program& program, std::size_t part, std::vector<std::size_t>& order) {
  if (std::ranges::contains(order, part)) return;
  for (const auto& link : program.parts[part].links) {
    if (link) add_in_order(program, link->part, order);
  }
  order.push_back(part);
}

}  // namespace

const Json* Part::output(std::string_view path) const {
  std::string pointer = "/";
  for (const char c : path) {
    if (c != ']' && c != '"') pointer += c == '.' || c == '[' ? '/' : c;
  }
  const Json& value = json_at(*outputs, pointer);
  return value.is_null() ? nullptr : &value;
}

std::optional<double> Program::number(Link link) const {
  const Find& found = find(link);
  const auto value =
      converted(found, parts[link.part].output(found.path), found.tool_unit, found.unit);
  if (!value || !std::isnormal(*value) || (found.unit.empty() && std::abs(*value) < noise))
    return {};
  return found.magnitude ? std::abs(*value) : *value;
}

std::optional<Json> Program::value_for(const Slot& slot, Link link) const {
  const Find& found = find(link);
  const Json* value = parts[link.part].output(found.path);
  // A reference would pass on the sign that the words drop.
  if (!value || (found.magnitude && number_at(*value, "") < 0)) return {};
  if (found.unit == slot.unit && found.tool_unit.empty()) return *value;
  if (found.tool_unit == slot.unit) return *value;
  if (slot.bare || found.tool_unit.empty() || slot.unit.empty()) return {};
  const auto number = converted(found, value, found.tool_unit, slot.unit);
  return number ? std::optional<Json>(*number) : std::nullopt;
}

std::vector<std::size_t> Program::order() const {
  std::vector<std::size_t> order;
  add_in_order(*this, 0, order);
  return order;
}

std::vector<Link> Program::used(std::size_t part) const {
  if (part == 0) return {goal()};
  std::vector<Link> links;
  for (const auto& other : parts) {
    for (const auto& link : other.links) {
      if (link && link->part == part && !std::ranges::contains(links, *link))
        links.push_back(*link);
    }
  }
  return links;
}

bool Program::feeds(std::size_t from, std::size_t to) const {
  return from == to || std::ranges::any_of(parts[to].links, [&](const auto& link) {
           return link && feeds(from, link->part);
         });
}

std::string Program::shape(std::size_t part) const {
  std::vector<std::string> sources;
  for (const auto& link : parts[part].links) {
    if (link) sources.push_back(shape(link->part));
  }
  std::ranges::sort(sources);
  const auto& name = parts[part].scene->call.tool->name;
  return sources.empty() ? name : fmt::format("{}({})", name, fmt::join(sources, ","));
}

bool is_realistic(const Slot& slot, const Json& value) {
  const auto number = number_at(value, "");
  if (!number) return !slot.range;
  if (slot.whole && *number != std::round(*number)) return false;
  if (!slot.range || slot.links_beyond_range) return true;
  return *number >= (*slot.range)[0] && *number <= (*slot.range)[1];
}

const Json& member_of(const Json& value, std::string_view member) {
  const bool is_whole = member.empty() || (member == "value" && !value.is_object());
  const Json* found = is_whole ? &value : object_at(value, "").if_contains(member);
  if (!found) throw bad_input("a scene asks for the {} of {}", member, clip(dump_json(value), 200));
  return *found;
}

Json arguments_of(const CallPattern& call, const Program& program, std::size_t part,
                  const std::vector<std::string>& references) {
  const Filler filler{program, program.parts[part], references};
  JsonObject arguments;
  // In the order of the tool's schema, and then any that it will refuse.
  for (const auto& input : object_at(call.tool->schema, "/properties")) {
    if (const Json* pattern = call.arguments.if_contains(input.key())) {
      arguments[input.key()] = filler.fill(*pattern, input_of(*call.tool, input.key()).unit);
    }
  }
  for (const auto& [name, pattern] : call.arguments) arguments.emplace(name, pattern);
  return arguments;
}

std::expected<void, std::string> run_part(Program& program, std::size_t part, Instance& tools,
                                          bool realistic) {
  Part& current = program.parts[part];
  const Scene& scene = *current.scene;
  tools.forget_results();
  ToolResult result = tools.call(scene.call.tool->name, arguments_of(scene.call, program, part));
  if (result.is_error) return std::unexpected(std::move(result.text));
  if (!result.images.empty()) return std::unexpected("its tool draws a picture");
  current.outputs = std::make_shared<const Json>(std::move(result.value));
  for (const auto& [path, range] : scene.keep) {
    const Json* value = current.output(path);
    if (realistic && (!value || !is_realistic({.range = range}, *value))) {
      return std::unexpected(fmt::format("{} is {}", path, value ? dump_json(*value) : "missing"));
    }
  }
  return {};
}

bool run_from(Program& program, std::size_t part, Instance& tools, bool realistic) {
  for (const auto index : program.order()) {
    if (!program.feeds(part, index)) continue;
    Part& current = program.parts[index];
    for (std::size_t slot = 0; slot < current.links.size(); ++slot) {
      if (!current.links[slot]) continue;
      auto value = program.value_for(current.scene->slots[slot], *current.links[slot]);
      if (!value || (realistic && !is_realistic(current.scene->slots[slot], *value))) return false;
      current.values[slot] = std::move(*value);
    }
    if (!run_part(program, index, tools, realistic)) return false;
  }
  return program.number(program.goal()).has_value();
}

std::optional<double> answer_with(Program program, std::size_t part, std::size_t slot, Json value,
                                  Instance& tools) {
  program.parts[part].links[slot].reset();
  program.parts[part].values[slot] = std::move(value);
  return run_from(program, part, tools, false) ? program.number(program.goal()) : std::nullopt;
}

}  // namespace orrery::forge
