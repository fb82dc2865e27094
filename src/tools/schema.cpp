#include "tools/schema.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <vector>

#include "base/text.hpp"

namespace orrery {
namespace {

constexpr int max_depth = 3;

// json_at, without parsing a pointer: this runs for every number of a matrix.
const Json& keyword(const Json& schema, std::string_view name) {
  static const Json missing;
  const auto* found = schema.is_object() ? schema.get_object().if_contains(name) : nullptr;
  return found ? *found : missing;
}

std::string_view kind_of(const Json& value) {
  if (const auto* number = value.if_double()) {
    return *number == std::floor(*number) ? "integer" : "number";
  }
  if (value.is_number()) return "integer";
  if (value.is_string()) return "string";
  if (value.is_bool()) return "boolean";
  return value.is_array() ? "array" : value.is_object() ? "object" : "null";
}

template <class Holds>
bool breaks(double number, const Json& bound, Holds holds) {
  return bound.is_number() && !holds(number, bound.to_number<double>());
}

}  // namespace

Schema::Schema(const Json& root, const Json& node, int depth)
    : root_(&root), node_(&node), depth_(depth) {
  const auto* target = keyword(node, "$ref").if_string();
  if (target && target->starts_with('#')) node_ = &json_at(root, target->subview(1));
}

const JsonArray& Schema::alternatives() const {
  static const JsonArray none;
  const Json& any = keyword(*node_, "anyOf");
  const auto* listed = (any.is_array() ? any : keyword(*node_, "oneOf")).if_array();
  return listed && depth_ < max_depth ? *listed : none;
}

bool Schema::allows(std::string_view kind) const {
  const auto matches = [&](const Json& type) {
    const auto* name = type.if_string();
    return name && (*name == kind || (kind == "integer" && *name == "number"));
  };
  const Json& type = keyword(*node_, "type");
  if (type.is_string()) return matches(type);
  if (type.is_array()) return std::ranges::any_of(type.get_array(), matches);
  return alternatives().empty() || std::ranges::any_of(alternatives(), [&](const Json& choice) {
           return Schema(*root_, choice, depth_ + 1).allows(kind);
         });
}

bool Schema::allows_kind_of(const Json& value) const { return allows(kind_of(value)); }

std::string Schema::kinds() const {
  std::vector<std::string_view> words;
  if (allows("integer")) words.emplace_back(allows("number") ? "a number" : "a whole number");
  if (allows("string")) words.emplace_back("text");
  if (allows("boolean")) words.emplace_back("true or false");
  if (allows("array")) words.emplace_back("a list");
  if (allows("object")) words.emplace_back("an object");
  return words.empty() ? "null" : fmt::to_string(fmt::join(words, " or "));
}

std::string_view Schema::unit() const {
  const auto* text = keyword(*node_, "unit").if_string();
  return text ? std::string_view(*text) : "";
}

Schema Schema::narrowed_to(const Json& value) const {
  std::optional<Schema> only;
  for (const auto& alternative : alternatives()) {
    const Schema choice(*root_, alternative, depth_ + 1);
    if (!choice.allows_kind_of(value)) continue;
    if (only) return *this;
    only = choice;
  }
  return only && keyword(*node_, "properties").is_null() ? *only : *this;
}

Schema Schema::item(std::size_t index) const {
  const auto* first = keyword(*node_, "prefixItems").if_array();
  return {*root_, first && index < first->size() ? (*first)[index] : keyword(*node_, "items")};
}

std::optional<Schema> Schema::member(std::string_view name) const {
  const Json& named = keyword(keyword(*node_, "properties"), name);
  if (!named.is_null()) return Schema(*root_, named);
  if (!keyword(*node_, "patternProperties").is_null()) return Schema(*root_, named);
  const Json& others = keyword(*node_, "additionalProperties");
  if (others == false) return {};
  return Schema(*root_, others);
}

std::optional<std::string> Schema::violation(const Json& value) const {
  if (const auto* choices = keyword(*node_, "enum").if_array()) {
    const auto same = [&](const Json& choice) { return dump_json(choice) == dump_json(value); };
    if (std::ranges::none_of(*choices, same)) {
      return fmt::format("must be one of {}", clip(dump_json(*choices), 600));
    }
  }
  std::optional<std::string> broken;
  const auto check = [&](double number, const char* key, auto holds, std::string_view rule) {
    const Json& bound = keyword(*node_, key);
    if (breaks(number, bound, holds)) broken = fmt::format(fmt::runtime(rule), dump_json(bound));
  };
  if (value.is_number()) {
    const auto number = value.to_number<double>();
    check(number, "minimum", std::greater_equal(), "must be at least {}");
    check(number, "exclusiveMinimum", std::greater(), "must be above {}");
    check(number, "maximum", std::less_equal(), "must be at most {}");
    check(number, "exclusiveMaximum", std::less(), "must be below {}");
  } else if (const auto* array = value.if_array()) {
    const auto size = static_cast<double>(array->size());
    check(size, "minItems", std::greater_equal(), "must have at least {} items");
    check(size, "maxItems", std::less_equal(), "must have at most {} items");
  }
  return broken;
}

}  // namespace orrery
