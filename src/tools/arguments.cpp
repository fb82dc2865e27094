#include "tools/arguments.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <span>

#include "base/error.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "tools/result_text.hpp"
#include "tools/schema.hpp"
#include "tools/types.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_suggestions = 3;
constexpr std::size_t max_problems = 8;
// A list of references could otherwise multiply a large result past any memory.
constexpr std::size_t max_values = 2'000'000;
constexpr std::size_t max_text_bytes = std::size_t{32} << 20;
// JSON inside text, inside JSON, could otherwise nest until the stack ends.
constexpr int max_nesting = 64;

// Where a value is going.
struct Slot {
  Schema schema;
  std::string path;
  std::string_view type;
  std::string_view unit;
  bool strict = false;
  int depth = 1;
};

// Where it came from. What a reference yields is data, and holds no further references.
struct Origin {
  bool referred = false;
  std::string_view unit;
};

Temperature temperature_of(std::string_view name) {
  const auto* type = find_type(name);
  return type ? type->temperature : Temperature::Reading;
}

// Numbers fit by dimension, which conversion checks, but a difference of temperatures is no
// reading. A general value may serve as a specific one, just as if the model had typed it.
bool can_serve_as(std::string_view given, std::string_view wanted) {
  if (given.empty() || wanted.empty()) return true;
  given = given.substr(0, given.find('['));
  wanted = wanted.substr(0, wanted.find('['));
  if (is_subtype(given, wanted) || is_subtype(wanted, given)) return true;
  return is_numeric(given) && is_numeric(wanted) && temperature_of(given) == temperature_of(wanted);
}

// JSON has no complex numbers, so a function annotated with float may well take "1+2j".
bool is_complex_number(std::string_view text) {
  return text.size() > 1 && text.contains('j') &&
         text.find_first_not_of("0123456789.+-e()j") == std::string_view::npos;
}

// A key such as "units" would be passed over, and the number taken in the wrong unit. A tool's
// result may say more about a quantity, once it has named the unit.
std::string_view unit_of_quantity(const Json& quantity, const Slot& slot, Origin origin) {
  const auto unit = text_at(quantity, "/unit");
  const std::size_t understood = json_at(quantity, "/unit").is_string() ? 2 : 1;
  if (quantity.get_object().size() == understood || (origin.referred && !unit.empty())) return unit;
  throw bad_input(R"({} cannot be {}: a quantity has only a "value" and a "unit", which is text)",
                  slot.path, summary(quantity, 200));
}

// Whether it takes {"value", "unit"} in any unit, as a variable of a formula does.
bool takes_any_quantity(const Slot& slot) {
  if (!slot.unit.empty()) return false;
  const auto& members = object_at(slot.schema.narrowed_to(JsonObject()).json(), "/properties");
  return members.size() == 2 && members.contains("value") && members.contains("unit");
}

// A fraction has no unit, yet 50 % is 0.5 of one.
bool converts_units(const Slot& slot) {
  return !slot.unit.empty() || is_subtype(slot.type.substr(0, slot.type.find('[')), "fraction");
}

// Where the least and the greatest are, in a list of numbers or of equal rows of numbers, if none
// needs converting. All are within bounds if those two items are.
std::optional<std::array<std::size_t, 2>> extremes_of(const JsonArray& items, const Slot& slot,
                                                      Origin origin) {
  if (items.size() < 4) return {};
  const auto* first_row = items[0].if_array();
  if (first_row && first_row->empty()) return {};
  Schema schema = slot.schema;
  auto unit = slot.unit;
  for (const Json* part = items.data();; part = first_row->data()) {
    if (!json_at(schema.json(), "/prefixItems").is_null()) return {};
    schema = schema.item(0);
    if (!schema.unit().empty()) unit = schema.unit();
    const bool is_row = first_row && part == items.data();
    if (!schema.allows(is_row ? "array" : "number")) return {};
    schema = schema.narrowed_to(*part);
    if (!json_at(schema.json(), "/enum").is_null()) return {};
    if (!is_row) break;
  }
  if (!origin.unit.empty() && origin.unit != unit && (!unit.empty() || converts_units(slot)))
    return {};
  std::pair least{HUGE_VAL, 0UZ};
  std::pair most{-HUGE_VAL, 0UZ};
  for (std::size_t index = 0; index < items.size(); ++index) {
    const auto* row = items[index].if_array();
    if (first_row && (!row || row->size() != first_row->size())) return {};
    for (const Json& number : first_row ? std::span(*row) : std::span(&items[index], 1)) {
      if (!number.is_number()) return {};
      least = std::min(least, {number.to_number<double>(), index});
      most = std::max(most, {number.to_number<double>(), index});
    }
  }
  return std::array{least.second, most.second};
}

// Whether a list's items may be any {"real", "imag"}, which then need no closer look.
bool takes_complex_numbers(const Schema& list) {
  static const Json complex = *parse_json(R"({"type": "object", "properties": {"real": {"type":
      "number"}, "imag": {"type": "number"}}, "required": [], "additionalProperties": false})");
  return list.item(0).narrowed_to(JsonObject()).json() == complex &&
         json_at(list.json(), "/prefixItems").is_null();
}

bool has_complex_parts(const Json& value) {
  return value.is_object() && std::ranges::all_of(value.get_object(), [](const auto& part) {
           return (part.key() == "real" || part.key() == "imag") && part.value().is_number();
         });
}

class Binder {
 public:
  Binder(const Tool& tool, const ArgumentContext& context) : tool_(tool), context_(context) {}

  // Throws every problem at once, so that one more call can mend them all.
  JsonObject members(const JsonObject& given, const Slot& slot, Origin origin) {
    JsonObject bound;
    std::vector<std::string> problems;
    for (const auto& [name, value] : given) {
      const auto schema = slot.schema.member(name);
      const bool omitted =
          value.is_null() && schema && (!schema->allows("null") || schema->violation(value));
      if (!schema) problems.push_back(unknown(name, slot));
      if (!schema || (omitted && !is_required(name, slot))) continue;
      try {
        bound[name] = bind(value, inner(slot, name, *schema), origin);
      } catch (const Error& error) {
        problems.emplace_back(error.what());
      }
      if (problems.size() >= max_problems) break;
    }
    for (const auto& required : array_at(slot.schema.json(), "/required")) {
      const auto name = text_at(required, "");
      if (given.contains(name)) continue;
      const Slot missing = inner(slot, name, slot.schema.member(name).value_or(slot.schema));
      problems.push_back(fmt::format("{} is missing: {}{}", missing.path, wanted(missing),
                                     where_to_get(missing.type)));
    }
    problems.resize(std::min(problems.size(), max_problems));
    if (!problems.empty()) throw bad_input("{}", fmt::join(problems, "\n"));
    return bound;
  }

  // Where the next input gives one's unit, as `from` does in convert_units, a result that has a
  // unit already brings it along, and must not be relabelled.
  void settle_stated_units(JsonObject& bound) const {
    for (std::size_t next = 1; next < tool_.inputs.size(); ++next) {
      const Port& port = tool_.inputs[next - 1];
      const Port& label = tool_.inputs[next];
      const auto found = referents_.find(port.name);
      const bool bare = (port.type == "number" || port.type == "number[]") && port.unit.empty();
      if (!bare || label.type != "unit" || found == referents_.end()) continue;
      const auto& [value, type, unit] = found->second;
      if (!bound.contains(label.name)) {
        if (!unit.empty()) bound[label.name] = unit;
        continue;
      }
      const auto stated = as_text(bound.at(label.name));
      const auto one = convert_strictly(1, unit, stated, temperature_of(type));
      if (!unit.empty() && std::abs(one.value_or(0) - 1) > 1e-12) {
        throw bad_input("{} is in {}, but {} says {}", port.name, unit, label.name,
                        clip(stated, 80));
      }
      const auto* difference = bound.if_contains("difference");
      if (temperature_of(type) == Temperature::Difference && (!difference || *difference != true) &&
          std::ranges::contains(tool_.inputs, "difference", &Port::name)) {
        throw bad_input("{} is a {}: set difference to true", port.name, type);
      }
    }
  }

 private:
  static bool is_required(std::string_view name, const Slot& slot) {
    return std::ranges::contains(array_at(slot.schema.json(), "/required"), Json(name));
  }

  static std::string unknown(std::string_view name, const Slot& slot) {
    std::vector<std::string> known;
    for (const auto& entry : object_at(slot.schema.json(), "/properties")) {
      known.emplace_back(entry.key());
    }
    auto hint = did_you_mean(name, known);
    if (hint.empty() && !known.empty())
      hint = fmt::format("; there are {}", fmt::join(known, ", "));
    return fmt::format("there is no argument \"{}\"{}{}", clip(name, 80),
                       slot.path.empty() ? "" : " in " + slot.path, hint);
  }

  Slot inner(const Slot& outer, std::string_view name, const Schema& schema) const {
    if (!outer.path.empty()) {
      return {schema,
              fmt::format("{}.{}", outer.path, clip(name, 80)),
              element_type(outer.type),
              outer.unit,
              outer.strict,
              outer.depth + 1};
    }
    const auto port = std::ranges::find(tool_.inputs, name, &Port::name);
    if (port == tool_.inputs.end()) return {schema, clip(name, 80)};
    return {schema, port->name, port->type, port->unit, !(port->type + port->unit).empty()};
  }

  static std::string wanted(const Slot& slot) {
    if (const Json& choices = json_at(slot.schema.json(), "/enum"); choices.is_array()) {
      return "give one of " + summary(choices, 200);
    }
    auto text = "give " + slot.schema.kinds();
    if (!slot.type.empty()) text += fmt::format(" of type {}", slot.type);
    return slot.unit.empty() ? text : fmt::format("{} in {}", text, slot.unit);
  }

  std::string where_to_get(std::string_view type) const {
    // These are for the model to write.
    for (const auto* plain : {"", "number", "count", "flag", "text", "choice", "unit", "path"}) {
      if (type == plain) return "";
    }
    const auto fits = [&](const Port& port) { return is_subtype(port.type, type); };
    for (auto index = context_.results.size(); index-- > 0;) {
      const Tool* maker = context_.results[index].tool;
      if (!maker) continue;
      if (const auto port = std::ranges::find_if(maker->outputs, fits);
          port != maker->outputs.end()) {
        return fmt::format(". \"{}.{}\" is one", reference_to(index), port->name);
      }
    }
    std::vector<std::string_view> makers;
    for (const auto& other : context_.tools) {
      if (&other == &tool_ || std::ranges::none_of(other.outputs, fits)) continue;
      makers.insert(other.name.contains(type) ? makers.begin() : makers.end(), other.name);
    }
    makers.resize(std::min(makers.size(), max_suggestions));
    return makers.empty() ? "" : fmt::format(". To get one, call {}", fmt::join(makers, " or "));
  }

  Json bind(const Json& value, Slot slot, Origin origin) {
    if (const auto own = slot.schema.unit(); !own.empty()) slot.unit = own;

    const auto* text = value.if_string();
    if (text && !origin.referred && is_reference(*text)) return bind_reference(*text, slot);
    text_bytes_ += text ? text->size() : 0;
    if (++values_ > max_values || text_bytes_ > max_text_bytes) {
      throw bad_input("{}: the arguments are too large; pass so much data in a file", slot.path);
    }
    if (slot.depth > max_nesting) {
      throw bad_input("{} is nested over {} deep", clip(slot.path, 40), max_nesting);
    }
    if (value.is_number() && !origin.unit.empty() && takes_any_quantity(slot)) {
      return JsonObject{{"value", value}, {"unit", origin.unit}};
    }
    if (value.is_object() && takes_any_quantity(slot)) {
      // A referenced value is converted to the unit beside it, and never relabelled.
      if (const auto stated = text_at(value, "/unit"); !is_reference(stated)) slot.unit = stated;
    }
    if (slot.schema.allows_kind_of(value)) {
      // With a unit, text is a quantity even if the schema is loose.
      const bool quantity = text && !slot.unit.empty() && slot.schema.allows("number");
      if (!quantity) return checked(value, slot, origin);
    }
    if (const auto mended = coerced(value, slot, origin)) return *mended;
    // To Python, "no" is true.
    const bool only_scalars = (slot.schema.allows("integer") || slot.schema.allows("boolean")) &&
                              !slot.schema.allows("array");
    const bool misplaced_text = text && only_scalars && !is_complex_number(*text);
    if (!slot.strict && !misplaced_text) return checked(value, slot, origin);
    throw bad_input("{} cannot be {}: {}{}", slot.path, summary(value, 200), wanted(slot),
                    where_to_get(slot.type));
  }

  Json bind_reference(std::string_view reference, const Slot& slot) {
    const auto found = resolve(reference, context_.results, slot.type);
    if (!found) throw bad_input("{}: {}", slot.path, found.error());
    if (!can_serve_as(found->type, slot.type)) {
      throw bad_input("{}: {} is of type {}, not {}{}", slot.path, reference, found->type,
                      slot.type, where_to_get(slot.type));
    }
    require_unit_taken(reference, found->unit, slot);
    referents_[slot.path] = *found;
    return bind(*found->value, slot, {true, found->unit});
  }

  // An input whose unit depends on the case converts nothing, so no other unit may reach it.
  void require_unit_taken(std::string_view reference, std::string_view unit,
                          const Slot& slot) const {
    const auto port = std::ranges::find(
        tool_.inputs, slot.path.substr(0, slot.path.find_first_of(".[")), &Port::name);
    const auto* type = port == tool_.inputs.end() ? nullptr : find_type(port->type);
    if (!type || type->takes.empty() || unit.empty() || !slot.unit.empty()) return;
    const auto is_same = [&](const std::string& taken) {
      return std::abs(convert_unit(1, unit, taken).value_or(0) - 1) < 1e-9;
    };
    if (std::ranges::any_of(type->takes, is_same)) return;
    throw bad_input("{}: {} is in {}, and this takes {}; convert it with convert_units", slot.path,
                    reference, unit, fmt::join(type->takes, " or "));
  }

  // What a model can only have meant, where it gave a value of the wrong kind.
  std::optional<Json> coerced(const Json& value, const Slot& slot, Origin origin) {
    const Schema& schema = slot.schema;
    if (const auto* text = value.if_string()) {
      if (const auto parsed = parse_json(*text); parsed && !parsed->is_string()) {
        if (!parsed->is_null() && schema.allows_kind_of(*parsed))
          return bind(*parsed, slot, origin);
      }
      if ((*text == "True" || *text == "False") && schema.allows("boolean")) {
        return Json(*text == "True");
      }
      if ((text->subview().contains('%') ? converts_units(slot) : !slot.unit.empty()) &&
          schema.allows("integer")) {
        const auto number = convert_strictly(*text, slot.unit, temperature_of(slot.type));
        return bind(converted(number, slot), slot, {.referred = true});
      }
    }
    if (const auto* object = value.if_object()) {
      if (const auto* number = object->if_contains("value"); number && converts_units(slot)) {
        return bind(*number, slot, {origin.referred, unit_of_quantity(value, slot, origin)});
      }
    }
    if (const auto& result = json_at(value, "/result"); origin.referred && !result.is_null()) {
      return bind(result, slot, origin);
    }
    if (!slot.strict || value.is_null()) return {};
    if (value.is_number() && schema.allows("string") && !schema.allows("integer")) {
      return Json(dump_json(value));
    }
    if (slot.type == "text" && origin.referred) return Json(dump_json(value));
    if (!value.is_structured() && slot.type.ends_with("[]") && schema.allows("array")) {
      return bind(JsonArray(1, value), slot, origin);
    }
    return {};
  }

  double converted(const std::expected<double, std::string>& number, const Slot& slot) const {
    if (number) return *number;
    throw bad_input("{}: {}{}", slot.path, number.error(), where_to_get(slot.type));
  }

  Json checked(const Json& value, Slot slot, Origin origin) {
    slot.schema = slot.schema.narrowed_to(value);
    Json bound = value.is_number()       ? number(value, slot, origin)
                 : value.is_structured() ? Json()
                                         : value;
    const auto refuse_violation = [&](const Json& subject) {
      if (const auto why = slot.schema.violation(subject)) {
        throw bad_input("{} {}, not {}", slot.path, *why, summary(subject, 200));
      }
    };
    refuse_violation(value.is_structured() ? value : bound);
    if (const auto* object = value.if_object()) return members(*object, slot, origin);
    if (const auto* array = value.if_array()) {
      const auto item = [&](std::size_t index) {
        const Slot inner{slot.schema.item(index),
                         fmt::format("{}[{}]", slot.path, index),
                         element_type(slot.type),
                         slot.unit,
                         slot.strict,
                         slot.depth + 1};
        return bind((*array)[index], inner, origin);
      };
      if (const auto extremes = extremes_of(*array, slot, origin)) {
        values_ += array->size() * std::max(array_at(array->front(), "").size(), 1UZ);
        for (const auto index : *extremes) item(index);
        return value;
      }
      auto& items = bound.emplace_array();
      items.reserve(array->size());
      const bool takes_complex = origin.unit.empty() && takes_complex_numbers(slot.schema);
      for (const Json& given : *array) {
        const bool is_complex = takes_complex && has_complex_parts(given);
        values_ += is_complex ? 3 : 0;
        items.push_back(is_complex ? given : item(items.size()));
      }
    }
    return bound;
  }

  Json number(const Json& value, const Slot& slot, Origin origin) const {
    auto number = value.to_number<double>();
    const bool converts = !origin.unit.empty() && converts_units(slot);
    if (converts) {
      number = converted(
          convert_strictly(number, origin.unit, slot.unit, temperature_of(slot.type)), slot);
    }
    if (!std::isfinite(number)) throw bad_input("{} is too large a number", slot.path);
    // Without a declared unit, a temperature may be in degrees Celsius.
    const auto* type = find_type(slot.type);
    if (type && type->sign != Sign::Any && slot.unit.empty() == type->unit.empty()) {
      const double own =
          convert_strictly(number, slot.unit, type->unit, type->temperature).value_or(number);
      if (own < 0 || (own == 0 && type->sign == Sign::Positive)) {
        throw bad_input("{} is {}, but a {} must be {}", slot.path,
                        trim(fmt::format("{:.10g} {}", own, type->unit)), slot.type,
                        name_of(type->sign));
      }
    }
    return converts ? Json(number) : value;
  }

  const Tool& tool_;
  const ArgumentContext& context_;
  std::map<std::string, Referent> referents_;  // by the path that they went to
  std::size_t values_ = 0;
  std::size_t text_bytes_ = 0;
};

}  // namespace

std::expected<JsonObject, std::string> bind_arguments(const Tool& tool, const Json& schema,
                                                      const Json& arguments,
                                                      const ArgumentContext& context) {
  if (!arguments.is_object() && !arguments.is_null()) {
    return std::unexpected(
        fmt::format("the arguments must be a JSON object, not {}", summary(arguments, 200)));
  }
  try {
    Binder binder(tool, context);
    auto bound = binder.members(object_at(arguments, ""), {Schema(schema)}, {});
    binder.settle_stated_units(bound);
    return bound;
  } catch (const Error& error) {
    return std::unexpected(error.what());
  }
}

}  // namespace orrery
