#pragma once

#include <initializer_list>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "toolkits/common/checks.hpp"
#include "toolkits/wire.hpp"
#include "tools/stage.hpp"

// A native tool is a plain function and a `Declare` beside it. Inputs go to its parameters in
// order, checked and in the declared units. It returns its one output or a tuple of them, and
// throws bad_input() to tell the model what is wrong. docs/tools.md has an example.
namespace orrery::toolkits {

// An input that may be left out.
using Given = std::optional<double>;

struct Input {
  std::string_view name;
  std::string_view type;  // from data/types/
  std::string_view unit;
  std::string_view description;
  std::string_view rules;  // more JSON Schema: R"({"minimum": 1, "default": 3})"
};

struct Output {
  std::string_view name;
  std::string_view type;
  std::string_view unit;
};

struct Declaration {
  std::string_view name;
  std::string_view discipline;
  Stage stage = Stage::Computation;
  std::string_view description;  // with its physical assumptions and its size limit
  std::initializer_list<Input> inputs;
  std::initializer_list<Output> outputs;
  // Arguments as JSON. "$parse_smiles.molecule" is that output of that tool's own example.
  std::string_view example;
  bool writes_files = false;
};

// A function whose C++ types are erased.
struct ErasedFunction {
  struct Parameter {
    JsonObject (*schema)();
    bool optional;
  };
  using Pointer = void (*)();

  Pointer pointer;
  std::span<const Parameter> parameters;
  std::size_t output_count;
  std::vector<Json> (*run)(Pointer, const Json* const* arguments);
};

void add_native_tool(const Declaration& declaration, const ErasedFunction& function);

class Declare {
 public:
  template <class Result, class... Parameters>
  Declare(Result (*function)(Parameters...), const Declaration& declaration) {
    static constexpr std::array<ErasedFunction::Parameter, sizeof...(Parameters)> parameters{
        ErasedFunction::Parameter{Wire<std::decay_t<Parameters>>::schema,
                                  is_optional<std::decay_t<Parameters>>}...};
    const auto run = [](ErasedFunction::Pointer pointer, const Json* const* arguments) {
      return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
        return outputs(reinterpret_cast<Result (*)(Parameters...)>(pointer)(
            Wire<std::decay_t<Parameters>>::read(*arguments[Index])...));
      }(std::index_sequence_for<Parameters...>());
    };
    add_native_tool(declaration, {reinterpret_cast<ErasedFunction::Pointer>(function), parameters,
                                  count(static_cast<Result*>(nullptr)), run});
  }

 private:
  static std::size_t count(const void*) { return 1; }
  template <class... Parts>
  static std::size_t count(std::tuple<Parts...>*) {
    return sizeof...(Parts);
  }

  template <class... Parts>
  static std::vector<Json> written(const Parts&... parts) {
    std::vector<Json> all;
    (all.push_back(Wire<Parts>::write(parts)), ...);
    return all;
  }
  static std::vector<Json> outputs(const auto& result) { return written(result); }
  template <class... Parts>
  static std::vector<Json> outputs(const std::tuple<Parts...>& parts) {
    return std::apply(written<Parts...>, parts);
  }
};

}  // namespace orrery::toolkits
