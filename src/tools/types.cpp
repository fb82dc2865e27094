#include "tools/types.hpp"

#include <algorithm>
#include <limits>

#include "base/embedded.hpp"
#include "base/setting.hpp"

namespace orrery {
namespace {

using Types = std::map<std::string, ScientificType, std::less<>>;

using Entries = std::map<std::string, Setting, std::less<>>;

ScientificType read_type(const Entries& entries, const Setting& entry) {
  ScientificType type;
  if (const auto* is = entry.find("is")) {
    const auto parent = entries.find(is->text());
    if (parent == entries.end()) throw is->must_be("another type");
    type = read_type(entries, parent->second);
  }
  using S = const Setting&;
  constexpr double most = std::numeric_limits<double>::max();
  const auto read_range = [&](S s) {
    if (s.list().size() != 2) throw s.must_be("[least, most]");
    const double least = s.list()[0].number(-most, most);
    type.range = {least, s.list()[1].number(least, most)};
  };
  entry.read({
      {"is", [&](S s) { type.parent = s.text(); }},
      {"unit", [&](S s) { type.unit = s.text(); }},
      {"takes", [&](S s) { type.takes = s.texts(); }},
      {"difference", [&](S s) { type.temperature = static_cast<Temperature>(s.flag()); }},
      {"sign", [&](S s) { type.sign = s.choice<Sign>(); }},
      {"range", read_range},
      {"samples", [&](S s) { type.samples = array_at(s.value, ""); }},
  });
  return type;
}

Types read_types() {
  Entries entries;
  for (const auto& [path, text] : embedded_files()) {
    if (!path.starts_with("data/types/")) continue;
    const Setting table = parse_toml(text, std::string(path));
    for (const auto& entry : table.table()) {
      if (!entries.emplace(entry.key, entry).second) throw entry.must_be("defined once");
    }
  }
  Types types;
  for (const auto& [name, entry] : entries) types[name] = read_type(entries, entry);
  return types;
}

bool is_per_length(std::string_view text) {
  auto dimension = parse_unit(text).value_or(Unit()).dimension;
  dimension[std::ranges::find(base_units, std::string_view("rad")) - base_units.begin()] = 0;
  return dimension == parse_unit("1/m")->dimension;
}

// `a` may be a whole quantity; `b` is a unit.
std::optional<std::string> confuses_cycles_with_angles(std::string_view a, std::string_view b) {
  const auto cycles = [](auto text) { return text.contains("Hz") || text.contains("hertz"); };
  const auto angles = [](auto text) {
    return text.contains("rad") || text.contains("rev") || text.contains("deg") ||
           text.contains("°");
  };
  if (angles(a) == angles(b)) return {};
  if (is_per_length(b))
    return "a wavenumber may count cycles, not angles: convert with k = 2π/λ yourself";
  if (cycles(a) == cycles(b) || cycles(a) == angles(a)) return {};
  return "hertz count cycles, not angles: convert with ω = 2πf yourself";
}

}  // namespace

const Types& scientific_types() {
  static const Types types = read_types();
  return types;
}

std::string_view element_type(std::string_view name) {
  return name.ends_with("[]") ? name.substr(0, name.size() - 2) : "";
}

const ScientificType* find_type(std::string_view name) {
  if (name.empty()) return nullptr;
  const auto found = scientific_types().find(name.substr(0, name.find('[')));
  return found == scientific_types().end() ? nullptr : &found->second;
}

std::vector<std::string> supertypes(std::string_view type) {
  const auto lists = type.substr(std::min(type.find('['), type.size()));
  std::vector<std::string> types{std::string(type)};
  for (const auto* known = find_type(type); known && !known->parent.empty();
       known = find_type(known->parent)) {
    types.push_back(known->parent + std::string(lists));
  }
  return types;
}

bool is_subtype(std::string_view specific, std::string_view general) {
  return specific == general || std::ranges::contains(supertypes(specific), general);
}

bool is_numeric(std::string_view name) {
  name = name.substr(0, name.find('['));
  return is_subtype(name, "number") || is_subtype(name, "vector");
}

bool suits_type(std::string_view unit, std::string_view name) {
  const auto* type = find_type(name);
  return !type || type->unit.empty() || unit.empty() || convert_unit(1, unit, type->unit);
}

std::expected<double, std::string> convert_strictly(double value, std::string_view from,
                                                    std::string_view to, Temperature temperature) {
  if (from == to) return value;
  if (auto why = confuses_cycles_with_angles(from, to)) return std::unexpected(*why);
  return convert_unit(value, from, to, temperature);
}

std::expected<double, std::string> convert_strictly(std::string_view quantity, std::string_view to,
                                                    Temperature temperature) {
  if (auto why = confuses_cycles_with_angles(quantity, to)) return std::unexpected(*why);
  return quantity_in(quantity, to, temperature);
}

}  // namespace orrery
