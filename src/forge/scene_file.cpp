#include <algorithm>
#include <cmath>
#include <set>

#include "base/embedded.hpp"
#include "base/parse_number.hpp"
#include "base/text.hpp"
#include "forge/scene.hpp"
#include "tools/types.hpp"

namespace orrery::forge {
namespace {

using Names = std::set<std::string, std::less<>>;
using Lists = std::map<std::string, JsonArray, std::less<>>;

Names slots_in(std::string_view text) {
  Names names;
  fill_slots(text, [&](std::string_view name, std::string_view) {
    names.emplace(name);
    return "";
  });
  return names;
}

void each_text(const Json& value, const std::function<void(std::string_view)>& visit) {
  if (value.is_string()) visit(value.get_string());
  for (const auto& item : array_at(value, "")) each_text(item, visit);
  for (const auto& member : object_at(value, "")) each_text(member.value(), visit);
}

// "0.5..20"
std::optional<Range> read_range(std::string_view word) {
  const auto dots = word.find("..");
  if (dots == std::string_view::npos) return {};
  const auto number = [](std::string_view text) {
    return parse_number<double>(text).value_or(NAN);
  };
  return Range{number(word.substr(0, dots)), number(word.substr(dots + 2))};
}

// "[stated|linked] [whole] [TYPE] [LOW..HIGH [UNIT]]"
void read_prior(const Setting& given, Slot& slot) {
  const auto text = collapse_space(given.text());
  bool has_unit = false;
  for (const auto word : split(text, ' ')) {
    if (slot.range) {
      slot.unit = has_unit ? fmt::format("{} {}", slot.unit, word) : std::string(word);
      has_unit = true;
    } else if (word == "stated" || word == "linked") {
      slot.source = word == "stated" ? Slot::Source::Stated : Slot::Source::Linked;
    } else if (word == "whole") {
      slot.whole = true;
    } else if (const auto range = read_range(word)) {
      if (!((*range)[0] <= (*range)[1])) throw given.must_be("a range such as 0.5..20");
      slot.range = range;
    } else {
      slot.type = word;
    }
  }
  if (!parse_unit(slot.unit) || !suits_type(slot.unit, slot.type)) {
    throw bad_input("{}: {} is not a unit of {}", given.place, slot.unit, given.key);
  }
  slot.whole = slot.whole || is_subtype(slot.type, "count");
}

Slot read_slot(const std::string& name, const Setting* given, const Tool& tool,
               const Lists& lists) {
  const Port port = input_of(tool, name);
  Slot slot{name, port.type.ends_with("[]") ? std::string(element_type(port.type)) : port.type,
            port.unit};
  const auto text = given ? text_at(given->value, "") : "";
  if (given && (given->value.is_array() || text.starts_with('@'))) {
    const auto list = text.empty() ? lists.end() : lists.find(text.substr(1));
    slot.choices = list == lists.end() ? array_at(given->value, "") : list->second;
    if (slot.choices.empty()) throw given->must_be("a list with values, or @ and the name of one");
    slot.source = Slot::Source::Stated;
  } else if (text.starts_with('=')) {
    const auto arrow = text.find("->");
    slot.formula = text.substr(1, arrow - 1);
    if (arrow != std::string_view::npos) slot.unit = trim(text.substr(arrow + 2));
    slot.source = Slot::Source::Stated;
  } else {
    if (given) read_prior(*given, slot);
    take_prior_from_type(slot);
  }
  return slot;
}

Find read_find(const Setting& entry, const Tool& tool) {
  const auto output = entry.key.substr(0, entry.key.find_first_of(".["));
  const auto port = std::ranges::find(tool.outputs, output, &Port::name);
  if (port == tool.outputs.end()) throw entry.must_be("an output of " + tool.name);
  Find find{.path = entry.key, .type = port->type, .tool_unit = port->unit, .unit = port->unit};
  if (output != entry.key) find.type = find.type.substr(0, find.type.find('['));
  using S = const Setting&;
  if (entry.value.is_string()) {
    find.what = entry.text();
  } else {
    entry.read({{"what", [&](S s) { find.what = s.text(); }},
                {"type", [&](S s) { find.type = s.text(); }},
                {"unit", [&](S s) { find.unit = s.text(); }},
                {"symbol", [&](S s) { find.symbol = s.text(); }},
                {"magnitude", [&](S s) { find.magnitude = s.flag(); }}});
  }
  if (find.what.empty()) throw entry.must_be("a phrase, or a table with one as `what`");
  if (!port->unit.empty() && !convert_strictly(1, port->unit, find.unit, Temperature::Difference)) {
    throw entry.must_be("in a unit that converts from " + port->unit);
  }
  if (find.symbol.empty()) find.symbol = symbol_for(find.type);
  return find;
}

const Tool* read_tool(const Setting& name, const Toolbox& toolbox) {
  const Tool* tool = toolbox.find(name.text());
  if (!tool) throw bad_input("{}: {}", name.place, toolbox.unknown(name.text()));
  return tool;
}

// A reference stands for a whole argument. So a slot inside longer text cannot be linked.
void restrict_links(Scene& scene) {
  const auto only_state = [&](std::string_view text) {
    for (const auto& name : slots_in(text)) {
      Slot& slot = scene.slots[scene.slot_named(name)];
      if (slot.source == Slot::Source::Either) slot.source = Slot::Source::Stated;
    }
  };
  each_text(scene.call.arguments, [&](std::string_view text) {
    for (Slot& slot : scene.slots) {
      const bool bare = text == fmt::format("{{{}.value}}", slot.name);
      slot.bare = slot.bare || bare;
      if (bare || text == fmt::format("{{{}}}", slot.name)) return;
    }
    only_state(text);
  });
  each_text(scene.figure.arguments, only_state);
  for (const Slot& slot : scene.slots) only_state(slot.formula);
}

// Every value that reaches the tool must be in the question, or follow from values that are.
void read_slots(const Setting& entry, const Lists& lists, Scene& scene) {
  const Tool& tool = *scene.call.tool;
  const Setting* given = entry.find("given");
  Names shown = slots_in(scene.text + dump_json(scene.figure.arguments));
  const Names already_passed = slots_in(dump_json(scene.call.arguments));
  for (const auto& input : object_at(tool.schema, "/properties")) {
    const auto [name, type, unit] = input_of(tool, input.key());
    if (!shown.contains(name) || already_passed.contains(name)) continue;
    const auto pattern = fmt::format("{{{}}}", name);
    scene.call.arguments.emplace(name,
                                 type.ends_with("[]") ? Json(JsonArray{pattern}) : Json(pattern));
  }
  const Names passed = slots_in(dump_json(scene.call.arguments));
  Names all = shown;
  all.insert_range(passed);
  if (given) {
    for (const auto& member : given->table()) all.insert_range(slots_in(as_text(member.value)));
    for (const auto& member : given->table()) {
      if (!all.contains(member.key)) throw member.must_be("used in the text or in a formula");
    }
  }
  for (const auto& name : all) {
    Slot slot = read_slot(name, given ? given->find(name) : nullptr, tool, lists);
    const bool follows =
        !slot.formula.empty() && std::ranges::includes(shown, slots_in(slot.formula));
    const auto fault = [&](std::string_view what) {
      return bad_input("{}: {{{}}} in {} {}", entry.place, name, scene.name, what);
    };
    if (passed.contains(name) && !shown.contains(name) && !follows)
      throw fault("is not in the text");
    if (slot.source != Slot::Source::Linked && !slot.range && slot.choices.empty() &&
        slot.formula.empty()) {
      throw fault("needs a range or a list under `given`, or must be linked");
    }
    if (!passed.contains(name)) slot.source = Slot::Source::Stated;
    scene.slots.push_back(std::move(slot));
  }
  std::ranges::stable_partition(scene.slots, [](const Slot& slot) { return slot.formula.empty(); });
  restrict_links(scene);
}

Scene read_scene(const Setting& entry, const Lists& lists, const Toolbox& toolbox) {
  for (const auto* key : {"tool", "text", "find"}) {
    if (!entry.find(key)) throw entry.must_be(fmt::format("a scene, with `{}`", key));
  }
  const Tool* tool = read_tool(*entry.find("tool"), toolbox);
  Scene scene{.name = entry.key, .discipline = tool->discipline, .call = {tool}};
  using S = const Setting&;
  const auto arguments = [](CallPattern& call) {
    return [&call](S s) { s.table(), call.arguments = s.value.get_object(); };
  };
  const auto read_keep = [&](S s) {
    for (const auto& output : s.table()) {
      const auto range = read_range(output.text());
      if (!range || !((*range)[0] <= (*range)[1])) throw output.must_be("a range such as 0.5..20");
      scene.keep[output.key] = *range;
    }
  };
  entry.read({
      {"tool", [](S) {}},
      {"given", [](S) {}},
      {"text", [&](S s) { scene.text = collapse_space(s.text()); }},
      {"discipline", [&](S s) { scene.discipline = s.text(); }},
      {"slow", [&](S s) { scene.slow = s.flag(); }},
      {"with", arguments(scene.call)},
      {"keep", read_keep},
      {"find",
       [&](S s) {
         for (S find : s.table()) scene.finds.push_back(read_find(find, *tool));
       }},
      {"figure",
       [&](S s) {
         s.read({{"tool", [&](S name) { scene.figure.tool = read_tool(name, toolbox); }},
                 {"with", arguments(scene.figure)}});
         if (!scene.figure.tool) throw s.must_be("a table with a `tool`");
       }},
  });
  if (scene.finds.empty()) throw entry.must_be("a scene with something to find");
  read_slots(entry, lists, scene);
  return scene;
}

// By the file's name.
std::map<std::string, Setting> read_files(const std::vector<Path>& places) {
  std::map<std::string, Setting> files;
  const auto add = [&](const Path& path) { files[path] = parse_toml(read_text(path), path); };
  for (const Path& place : places) {
    if (!is_directory(place)) {
      add(place);
      continue;
    }
    for (const auto& entry : std::filesystem::directory_iterator(place)) {
      if (entry.path().extension() == ".toml") add(entry.path());
    }
  }
  for (const auto& [path, text] : embedded_files()) {
    if (!places.empty() || !path.starts_with("data/scenes/")) continue;
    files[std::string(path)] = parse_toml(text, std::string(path));
  }
  return files;
}

}  // namespace

std::vector<Scene> read_scenes(const std::vector<Path>& places, const Toolbox& toolbox) {
  std::vector<Scene> scenes;
  Names names;
  for (const auto& [path, file] : read_files(places)) {
    Lists lists;
    if (const Setting* table = file.find("lists")) {
      for (const auto& list : table->table()) lists[list.key] = array_at(list.value, "");
    }
    for (const auto& entry : file.table()) {
      if (entry.key == "lists") continue;
      if (!names.insert(entry.key).second) throw entry.must_be("defined once");
      scenes.push_back(read_scene(entry, lists, toolbox));
      scenes.back().topic = Path(path).stem();
    }
  }
  return scenes;
}

}  // namespace orrery::forge
