#include "forge/scene.hpp"

#include <algorithm>
#include <cmath>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "tools/types.hpp"

namespace orrery::forge {
namespace {

bool can_be_stated(const Slot& slot) { return slot.range || !slot.choices.empty(); }

std::string in_words(std::string_view name) { return replace_all(name, "_", " "); }

Slot declared_slot(const Tool& tool, const Port& port, const Json& schema) {
  Slot slot{.name = port.name, .type = port.type, .unit = port.unit, .links_beyond_range = true};

  const Json& example = json_at(tool.example, "/" + port.name);
  const auto number = number_at(example, "").value_or(0);
  slot.whole = json_at(schema, "/type") == "integer";
  slot.choices = array_at(schema, "/enum");
  if (slot.choices.empty() && number != 0) {
    slot.range = {number - std::abs(number) / 2, number + std::abs(number) / 2};
  }
  take_prior_from_type(slot);
  for (const Json* usual : {&example, &json_at(schema, "/default")}) {
    if (!can_be_stated(slot) && !usual->is_null()) slot.choices.push_back(*usual);
  }
  if (!can_be_stated(slot)) slot.source = Slot::Source::Linked;
  return slot;
}

}  // namespace

std::size_t Scene::slot_named(std::string_view name) const {
  return std::ranges::find(slots, name, &Slot::name) - slots.begin();
}

std::string fill_slots(
    std::string_view text,
    const std::function<std::string(std::string_view name, std::string_view member)>& value_of) {
  const auto in_name = [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '.'; };
  std::string filled;
  for (auto open = text.find('{'); open != std::string_view::npos; open = text.find('{')) {
    filled += text.substr(0, open);
    text.remove_prefix(open + 1);
    const std::string_view inside(text.begin(), std::ranges::find_if_not(text, in_name));
    if (inside.empty() || !std::isalpha(static_cast<unsigned char>(inside[0])) ||
        !text.substr(inside.size()).starts_with('}')) {
      filled += '{';
      continue;
    }
    const auto dot = inside.find('.');
    filled += value_of(inside.substr(0, dot),
                       dot == std::string_view::npos ? "" : inside.substr(dot + 1));
    text.remove_prefix(inside.size() + 1);
  }
  return filled += text;
}

Port input_of(const Tool& tool, std::string_view name) {
  const auto port = std::ranges::find(tool.inputs, name, &Port::name);
  return port == tool.inputs.end() ? Port{std::string(name)} : *port;
}

void take_prior_from_type(Slot& slot) {
  const ScientificType* type = find_type(slot.type);
  if (!type || can_be_stated(slot) || slot.type.ends_with("[]")) return;
  slot.whole = slot.whole || is_subtype(slot.type, "count");
  if (!type->unit.empty()) slot.unit = type->unit;
  slot.choices = type->samples;
  if (slot.choices.empty()) slot.range = type->range;
}

std::string symbol_for(std::string_view type) {
  static const Json symbols =
      parse_toml(embedded_files().at("data/symbols.toml"), "data/symbols.toml").value;
  for (const auto& kind : supertypes(type.substr(0, type.find('[')))) {
    if (const Json* symbol = symbols.get_object().if_contains(kind)) return as_text(*symbol);
  }
  return "X";
}

Scene declared_scene(const Tool& tool) {
  Scene scene{.name = tool.name, .discipline = tool.discipline, .call = {&tool}};
  // A brace would be read as a slot.
  const auto description = replace_all(collapse_space(tool.description), "{", "{ ");
  if (description.empty()) throw bad_input("{} has no description", tool.name);
  scene.text = "Consider this: " + description;
  for (const auto& [name, schema] : object_at(tool.schema, "/properties")) {
    const Port port = input_of(tool, name);
    const bool required =
        std::ranges::contains(array_at(tool.schema, "/required"), Json(port.name));
    if (!required && json_at(schema, "/default").is_null()) continue;
    const Slot& slot = scene.slots.emplace_back(declared_slot(tool, port, schema));
    if (slot.source == Slot::Source::Linked && slot.type.empty()) {
      throw bad_input("the input {} of {} has no type", port.name, tool.name);
    }
    scene.text += fmt::format(" The {} is {{{}}}.", in_words(port.name), port.name);
    scene.call.arguments[port.name] = fmt::format("{{{}}}", port.name);
  }
  for (const auto& [name, type, unit] : tool.outputs) {
    if (type.empty()) continue;
    const auto what = "the resulting " + in_words(name == "result" ? type : name);
    scene.finds.push_back({name, what, type, unit, unit, symbol_for(type)});
  }
  if (scene.finds.empty()) throw bad_input("no output of {} has a type", tool.name);
  return scene;
}

}  // namespace orrery::forge
