#pragma once

#include <algorithm>
#include <array>
#include <boost/pfr/core.hpp>
#include <boost/pfr/core_name.hpp>
#include <complex>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/names.hpp"

namespace orrery::toolkits {

// How a C++ type travels as JSON. Specialise it for a library's own types.
template <class Value>
struct Wire;

template <class Value>
inline constexpr bool is_optional = requires { Wire<Value>::optional; };

JsonObject object_schema(JsonObject properties, JsonArray required);

template <class Value>
struct NumberWire {
  static JsonObject schema() {
    return {{"type", std::is_integral_v<Value> ? "integer" : "number"}};
  }
  static Value read(const Json& json) {
    boost::system::error_code error;
    const auto number = json.to_number<Value>(error);
    if (error) throw bad_input("{} is out of range", dump_json(json));
    return number;
  }
  static Json write(Value number) { return number; }
};
template <>
struct Wire<double> : NumberWire<double> {};
template <>
struct Wire<int> : NumberWire<int> {};

template <>
struct Wire<bool> {
  static JsonObject schema() { return {{"type", "boolean"}}; }
  static bool read(const Json& json) { return json.as_bool(); }
  static Json write(bool flag) { return flag; }
};

template <>
struct Wire<std::string> {
  static JsonObject schema() { return {{"type", "string"}}; }
  static std::string read(const Json& json) { return std::string(json.as_string()); }
  static Json write(const std::string& text) { return Json(text); }
};

template <>
struct Wire<Json> {
  static JsonObject schema() { return {}; }
  static Json read(const Json& json) { return json; }
  static Json write(const Json& json) { return json; }
};

// An input that may be left out, or an output that is.
template <class Value>
struct Wire<std::optional<Value>> {
  static constexpr bool optional = true;
  static JsonObject schema() { return Wire<Value>::schema(); }
  static std::optional<Value> read(const Json& json) {
    return json.is_null() ? std::nullopt : std::optional(Wire<Value>::read(json));
  }
  static Json write(const std::optional<Value>& value) {
    return value ? Wire<Value>::write(*value) : Json();
  }
};

template <class Item>
struct Wire<std::vector<Item>> {
  static JsonObject schema() { return {{"type", "array"}, {"items", Wire<Item>::schema()}}; }
  static std::vector<Item> read(const Json& json) {
    std::vector<Item> items;
    items.reserve(json.as_array().size());
    for (const auto& item : json.as_array()) items.push_back(Wire<Item>::read(item));
    return items;
  }
  static Json write(const std::vector<Item>& items) {
    JsonArray array;
    array.reserve(items.size());
    for (const auto& item : items) array.push_back(Wire<Item>::write(item));
    return array;
  }
};

template <class Member>
struct Wire<std::map<std::string, Member>> {
  static JsonObject schema() {
    return {{"type", "object"}, {"additionalProperties", Wire<Member>::schema()}};
  }
  static std::map<std::string, Member> read(const Json& json) {
    std::map<std::string, Member> members;
    for (const auto& [key, member] : json.as_object()) members[key] = Wire<Member>::read(member);
    return members;
  }
  static Json write(const std::map<std::string, Member>& members) {
    JsonObject object;
    for (const auto& [key, member] : members) object[key] = Wire<Member>::write(member);
    return object;
  }
};

template <class Item, std::size_t Size>
struct Wire<std::array<Item, Size>> {
  static JsonObject schema() {
    return {
        {"type", "array"}, {"items", Wire<Item>::schema()}, {"minItems", Size}, {"maxItems", Size}};
  }
  static std::array<Item, Size> read(const Json& json) {
    std::array<Item, Size> items{};
    std::ranges::transform(json.as_array(), items.begin(), Wire<Item>::read);
    return items;
  }
  static Json write(const std::array<Item, Size>& items) {
    return Wire<std::vector<Item>>::write({items.begin(), items.end()});
  }
};

// An enumeration with `names`.
template <class Choice>
  requires std::is_enum_v<Choice>
struct Wire<Choice> {
  static JsonObject schema() {
    constexpr auto all = names(Choice());
    return {{"type", "string"}, {"enum", JsonArray(all.begin(), all.end())}};
  }
  static Choice read(const Json& json) { return from_name<Choice>(json.as_string()).value(); }
  static Json write(Choice choice) { return Json(name_of(choice)); }
};

// A number, or {"real": 1, "imag": 2} as Python tools write it.
template <>
struct Wire<std::complex<double>> {
  static JsonObject schema();
  static std::complex<double> read(const Json& json);
  static Json write(std::complex<double> number);
};

template <std::size_t Size>
struct UnitName {
  constexpr UnitName(const char (&literal)[Size]) { std::copy_n(literal, Size, text.begin()); }
  std::array<char, Size> text{};
};

// A record's number in a unit of its own, to which callers' quantities are converted.
template <UnitName Unit, bool IsPositive = false>
struct In {
  double value = 0;
  operator double() const { return value; }
};
template <UnitName Unit>
using Positive = In<Unit, true>;

template <UnitName Unit, bool IsPositive>
struct Wire<In<Unit, IsPositive>> {
  static JsonObject schema() {
    auto schema = Wire<double>::schema();
    if (Unit.text[0]) schema["unit"] = Unit.text.data();
    if (IsPositive) schema["exclusiveMinimum"] = 0;
    return schema;
  }
  static In<Unit, IsPositive> read(const Json& json) { return {Wire<double>::read(json)}; }
  static Json write(double number) { return number; }
};

// Any other plain struct is a record: an object with a member for each field.
template <class Record>
struct Wire {
  static constexpr auto keys = boost::pfr::names_as_array<Record>();

  static JsonObject schema() {
    JsonObject properties;
    JsonArray required;
    boost::pfr::for_each_field(Record(), [&]<class Field>(const Field&, std::size_t index) {
      properties[keys[index]] = Wire<Field>::schema();
      if constexpr (!is_optional<Field>) required.emplace_back(keys[index]);
    });
    return object_schema(std::move(properties), std::move(required));
  }
  static Record read(const Json& json) {
    Record record{};
    boost::pfr::for_each_field(record, [&]<class Field>(Field& field, std::size_t index) {
      if (const auto* given = json.as_object().if_contains(keys[index]))
        field = Wire<Field>::read(*given);
    });
    return record;
  }
  static Json write(const Record& record) {
    JsonObject object;
    boost::pfr::for_each_field(record, [&]<class Field>(const Field& field, std::size_t index) {
      if (auto json = Wire<Field>::write(field); !json.is_null())
        object[keys[index]] = std::move(json);
    });
    return object;
  }
};

}  // namespace orrery::toolkits
