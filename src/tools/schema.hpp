#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace orrery {

// One level of a JSON Schema that others may have written. Unknown keywords allow everything.
// It refers into the schema.
class Schema {
 public:
  explicit Schema(const Json& root) : Schema(root, root) {}

  // `kind` is one of JSON Schema's type names. Numbers include integers.
  bool allows(std::string_view kind) const;
  bool allows_kind_of(const Json& value) const;
  // "a number or text"
  std::string kinds() const;

  // Of a record's number that has its own; otherwise empty.
  std::string_view unit() const;

  // The alternative of anyOf or oneOf that alone is of the kind of `value`; otherwise this.
  Schema narrowed_to(const Json& value) const;
  Schema item(std::size_t index) const;
  // Nothing if the name is not allowed.
  std::optional<Schema> member(std::string_view name) const;

  // How `value` breaks a choice, a bound or a size: "must be at least 1".
  std::optional<std::string> violation(const Json& value) const;

  const Json& json() const { return *node_; }

 private:
  Schema(const Json& root, const Json& node, int depth = 0);
  const JsonArray& alternatives() const;

  const Json* root_;
  const Json* node_;
  int depth_;  // of alternatives, which may refer to themselves
};

}  // namespace orrery
