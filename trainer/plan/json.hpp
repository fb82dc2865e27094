#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "plan/error.hpp"
#include "plan/files.hpp"

// PyTorch's packages hold no JSON library, and the trainer may need nothing else.
namespace orrery::trainer {

class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;

  Json() = default;
  Json(bool flag) : value_(flag) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Json(Number number) : value_(static_cast<double>(number)) {}
  Json(const char* text) : value_(std::string(text)) {}
  Json(std::string text) : value_(std::move(text)) {}
  Json(Array items) : value_(std::move(items)) {}
  Json(Object members) : value_(std::move(members)) {}

  // Also reads NaN and Infinity, as Python writes them. Refusals begin with `place`.
  static Json parse(std::string_view text, std::string_view place);
  std::string dump() const;

  bool is_null() const { return value_.index() == 0; }
  // Null if the value is of another type.
  template <class Type>
  const Type* as() const {
    return std::get_if<Type>(&value_);
  }
  std::optional<std::int64_t> whole_number() const;
  // A null value if there is no such member.
  const Json& operator[](std::string_view key) const;

 private:
  std::variant<std::monostate, bool, double, std::string, Array, Object> value_;
};

// Reads the members of an object, and refuses what is missing or wrong by its name and place.
// A member that is null counts as missing.
class Fields {
 public:
  static constexpr std::int64_t largest = (std::int64_t{1} << 31) - 1;

  Fields(Json object, std::string place);
  explicit Fields(const Path& file);

  const Json::Object& members() const { return *object_.as<Json::Object>(); }
  const Json& operator[](std::string_view key) const { return object_[key]; }
  bool has(std::string_view key) const { return !object_[key].is_null(); }

  // Without a fallback, the member is required.
  std::int64_t integer(std::string_view key, std::optional<std::int64_t> fallback = {},
                       std::int64_t least = 1, std::int64_t most = largest) const;
  double number(std::string_view key, std::optional<double> fallback = {}, double least = 0,
                double most = 1e30) const;
  std::string text(std::string_view key, const char* fallback = nullptr) const;
  // The index of the member's text in `names`.
  int choice(std::string_view key, std::initializer_list<std::string_view> names,
             const char* fallback = nullptr) const;
  bool flag(std::string_view key, bool fallback = false) const;
  // These are empty if the member is missing.
  const Json::Array& array(std::string_view key) const;
  std::vector<std::int64_t> integers(std::string_view key, std::int64_t most = largest) const;
  Fields object(std::string_view key) const;

  Refusal wrong(std::string_view why) const { return refuse("{}: {}", place_, why); }

 private:
  Refusal must_be(std::string_view key, std::string_view what) const;

  Json object_;
  std::string place_;
};

}  // namespace orrery::trainer
