#pragma once

#include <array>
#include <expected>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "units/unit.hpp"

// The scientific types of data/types/. "length[]" is a list of lengths.
namespace orrery {

enum class Sign { Any, NonNegative, Positive };
constexpr auto names(Sign) { return std::array{"any", "non-negative", "positive"}; }

struct ScientificType {
  std::string parent;              // empty for a root
  std::string unit;                // gives the dimension; `range` and `sign` are in it
  std::vector<std::string> takes;  // without a `unit`: those that its numbers may be in
  Temperature temperature = Temperature::Reading;
  Sign sign = Sign::Any;  // what is possible at all
  // What is realistic, for drawing values.
  std::optional<std::array<double, 2>> range;
  JsonArray samples;
};

const std::map<std::string, ScientificType, std::less<>>& scientific_types();

// Null for a type of a toolkit's own. For a list, the type of its elements.
const ScientificType* find_type(std::string_view name);

// `type`, and then every type that it is a subtype of, the nearest first.
std::vector<std::string> supertypes(std::string_view type);

// Whether every `specific` is a `general`. A type is its own subtype.
bool is_subtype(std::string_view specific, std::string_view general);

// Whether it is a number, a list of numbers or a vector.
bool is_numeric(std::string_view name);

// "length" for "length[]"; otherwise empty.
std::string_view element_type(std::string_view name);

// False if both the unit and the type have a dimension, and the two differ.
bool suits_type(std::string_view unit, std::string_view name);

// As convert_unit and quantity_in, but they refuse to take hertz for radians a second, or cm^-1 for
// radians a centimetre, which would lose a factor of 2π.
std::expected<double, std::string> convert_strictly(double value, std::string_view from,
                                                    std::string_view to, Temperature temperature);
std::expected<double, std::string> convert_strictly(std::string_view quantity, std::string_view to,
                                                    Temperature temperature);

}  // namespace orrery
