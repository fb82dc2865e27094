#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "tools/tool.hpp"

// A native tool is a plain function and a `Declare` beside it. Inputs go to its parameters in
// order, checked and in the declared units. It returns its one output or a tuple of them, and
// throws bad_input() to tell the model what is wrong. docs/tools.md has an example.
namespace orrery::toolkits {

struct Input {
  std::string_view name;
  std::string_view type;  // from data/types.toml
  std::string_view unit;
  std::string_view description;
  std::string_view rules;  // more JSON Schema: R"({"minimum": 1, "default": 3})"
};

struct Declaration {
  std::string_view name;
  std::string_view discipline;
  Stage stage = Stage::Computation;
  std::string_view description;
  std::vector<Input> inputs;
  std::vector<Port> outputs;
  bool writes_files = false;
};

// How a C++ type travels as JSON. Specialise it for a library's own types.
template <class Value>
struct Wire;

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
    for (const auto& item : json.as_array()) items.push_back(Wire<Item>::read(item));
    return items;
  }
  static Json write(const std::vector<Item>& items) {
    JsonArray array;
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

// A declaration with its function, whose C++ types are erased.
struct NativeTool {
  struct Parameter {
    JsonObject (*schema)();
    bool optional;
  };

  Declaration declaration;
  std::vector<Parameter> parameters;
  std::size_t output_count;
  std::function<std::vector<Json>(const std::vector<const Json*>&)> run;
};

std::vector<NativeTool>& native_tools();

class Declare {
 public:
  template <class Result, class... Parameters>
  Declare(Result (*function)(Parameters...), Declaration declaration) {
    const auto run = [function](const std::vector<const Json*>& arguments) {
      return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
        return outputs(function(Wire<std::decay_t<Parameters>>::read(*arguments[Index])...));
      }(std::index_sequence_for<Parameters...>());
    };
    std::size_t output_count = 1;
    if constexpr (is_tuple<Result>) output_count = std::tuple_size_v<Result>;
    native_tools().push_back(
        {std::move(declaration), {parameter<std::decay_t<Parameters>>()...}, output_count, run});
  }

 private:
  template <class Value>
  static constexpr bool is_tuple = requires { std::tuple_size<Value>::value; };

  template <class Value>
  static NativeTool::Parameter parameter() {
    return {Wire<Value>::schema, requires { Wire<Value>::optional; }};
  }

  template <class Result>
  static std::vector<Json> outputs(const Result& result) {
    std::vector<Json> all;
    const auto add = [&]<class... Parts>(const Parts&... parts) {
      (all.push_back(Wire<Parts>::write(parts)), ...);
    };
    if constexpr (is_tuple<Result>) {
      std::apply(add, result);
    } else {
      add(result);
    }
    return all;
  }
};

}  // namespace orrery::toolkits
