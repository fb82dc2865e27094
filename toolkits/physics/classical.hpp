#pragma once

#include <cmath>

#include "toolkits/common/constants.hpp"
#include "toolkits/common/numerics.hpp"

// What the tools of classical physics share.
namespace orrery::toolkits::classical {

using constants::pi;
inline constexpr double degree = pi / 180;

inline constexpr std::string_view zero_by_default = R"({"default": 0})";
inline constexpr std::string_view one_by_default = R"({"default": 1})";
inline constexpr std::string_view above_zero = R"({"exclusiveMinimum": 0})";
inline constexpr Input gravity_input{"gravity", "gravitational_acceleration", "m/s^2", "",
                                     R"({"default": 9.80665})"};

constexpr double squared(double number) { return number * number; }

template <class Number>
double value_or(const std::optional<Number>& number, double otherwise) {
  return number ? double{*number} : otherwise;
}

inline Given only_if(bool known, double number) { return known ? Given(number) : std::nullopt; }

// [x], [x, y] or [x, y, z], so that a plane problem needs no zeros.
template <UnitName Unit>
using Components = std::vector<In<Unit>>;

template <class Number>
Vector3 in_space(const std::vector<Number>& components) {
  require(!components.empty() && components.size() <= 3,
          "a vector is [x], [x, y] or [x, y, z], and cannot have {} components", components.size());
  Vector3 vector = Vector3::Zero();
  std::ranges::copy(components, vector.data());
  return vector;
}

template <class Number>
Vector3 in_space(const std::optional<std::vector<Number>>& components) {
  return components ? in_space(*components) : Vector3(0, 0, 0);
}

inline Vector3 unit_vector(const Vector3& vector, std::string_view name) {
  const double length = std::hypot(vector.x(), vector.y(), vector.z());
  require(length > 0, "{} needs a direction that is not zero", name);
  return vector / length;
}

// The z axis unless another is given.
inline Vector3 axis_of(const std::optional<std::vector<double>>& axis) {
  return axis ? unit_vector(in_space(*axis), "an axis") : Vector3(0, 0, 1);
}

// <Eigen/Geometry> has this, and takes a second to compile.
inline Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a.y() * b.z() - a.z() * b.y(), a.z() * b.x() - a.x() * b.z(),
          a.x() * b.y() - a.y() * b.x()};
}

// A record's field that only some of its kinds need.
template <class Value>
const Value& needed(const std::optional<Value>& field, std::string_view name, auto kind) {
  require(field.has_value(), "a {} needs its {}", name_of(kind), name);
  return *field;
}

using ByName = std::map<std::string, double>;

// Where each of `items` is, by its name.
class Places {
 public:
  Places(const auto& items, std::string_view noun) : noun_(noun) {
    for (const auto& item : items) {
      require(places_.emplace(item.name, places_.size()).second,
              "more than one {} is named \"{:.80}\"", noun, item.name);
    }
  }
  int operator[](const std::string& name) const {
    const auto found = places_.find(name);
    require(found != places_.end(), "there is no {} named \"{:.80}\"", noun_, name);
    return found->second;
  }

 private:
  std::string_view noun_;
  std::map<std::string, int> places_;
};

// The positive root of a rising function, looked for outwards from `guess`.
inline double rising_root(const RealFunction& function, double guess, std::string_view name) {
  double lower = guess, upper = guess;
  for (int step = 0; step < 60 && function(lower) > 0; ++step) lower /= 2;
  for (int step = 0; step < 60 && function(upper) <= 0; ++step) upper *= 2;
  const auto root = root_between(function, lower, upper);
  require(root.has_value(), "no {} fits these inputs", name);
  return *root;
}

}  // namespace orrery::toolkits::classical
