#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numbers>

#include "base/text.hpp"
#include "toolkits/declare.hpp"
#include "units/scan.hpp"

namespace orrery::toolkits {
namespace {

using namespace scan;
using Variables = std::map<std::string, double>;

constexpr int max_depth = 200;
constexpr double degree = std::numbers::pi / 180;

struct Function {
  std::string_view name;
  double (*of_one)(double);
  double (*of_two)(double, double) = nullptr;
};

constexpr auto functions = std::to_array<Function>({
    {"sqrt", std::sqrt},
    {"cbrt", std::cbrt},
    {"exp", std::exp},
    {"ln", std::log},
    {"log", std::log, [](double x, double base) { return std::log(x) / std::log(base); }},
    {"log10", std::log10},
    {"log2", std::log2},
    {"sin", std::sin},
    {"cos", std::cos},
    {"tan", std::tan},
    {"asin", std::asin},
    {"acos", std::acos},
    {"atan", std::atan},
    {"atan2", nullptr, std::atan2},
    {"sinh", std::sinh},
    {"cosh", std::cosh},
    {"tanh", std::tanh},
    {"asinh", std::asinh},
    {"acosh", std::acosh},
    {"atanh", std::atanh},
    {"radians", [](double x) { return x * degree; }},
    {"degrees", [](double x) { return x / degree; }},
    {"abs", std::fabs},
    {"floor", std::floor},
    {"ceil", std::ceil},
    {"erf", std::erf},
    {"erfc", std::erfc},
    {"gamma", std::tgamma},
    {"factorial", [](double x) { return std::tgamma(x + 1); }},
    {"min", nullptr, std::fmin},
    {"max", nullptr, std::fmax},
    {"pow", nullptr, std::pow},
});

// Recursive descent with Python's precedence. Nothing is guessed: "1/2 m" and "2x" are errors.
class Evaluator {
 public:
  Evaluator(std::string_view text, const Variables& variables)
      : rest_(text), variables_(variables) {}

  double whole() {
    const double value = sum();
    if (!trim(rest_).empty()) throw expected("an operator, such as * for a product,");
    return value;
  }

 private:
  bool take_any_of(std::initializer_list<std::string_view> spellings) {
    take_any(rest_, " \t\n");
    return std::ranges::any_of(spellings, [&](auto spelling) { return take(rest_, spelling); });
  }

  Error expected(std::string_view what) const {
    if (rest_.empty()) return bad_input("expected {} at the end", what);
    return bad_input("expected {} at \"{}\"", what, clip(rest_, 30));
  }

  // Checked at every step, since 1/(1/0) and min(1, sqrt(-1)) would come out finite.
  double finite(double value, std::string_view start) const {
    if (std::isfinite(value)) return value;
    const auto part = clip(trim(start.substr(0, start.size() - rest_.size())), 80);
    throw bad_input("{} {}", part,
                    std::isnan(value) ? "has no real value" : "is infinite or too large");
  }

  double sum() {
    const auto start = rest_;
    for (double total = product();; finite(total, start)) {
      if (take_any_of({"+"})) {
        total += product();
      } else if (take_any_of({"-", "−"})) {
        total -= product();
      } else {
        return total;
      }
    }
  }

  double product() {
    const auto start = rest_;
    for (double total = signed_power();; finite(total, start)) {
      if (take_any_of({"*", "×", "·"})) {
        total *= signed_power();
      } else if (take_any_of({"/", "÷"})) {
        total /= signed_power();
      } else {
        return total;
      }
    }
  }

  double signed_power() {
    if (++depth_ > max_depth) throw bad_input("it is nested over {} deep", max_depth);
    const auto start = rest_;
    double value = 0;
    if (take_any_of({"-", "−"})) {
      value = -signed_power();
    } else if (take_any_of({"+"})) {
      value = signed_power();
    } else {
      value = finite(atom(), start);
      if (take_any_of({"°"})) value *= degree;
      if (take_any_of({"**", "^"})) value = std::pow(value, signed_power());
    }
    --depth_;
    return finite(value, start);
  }

  double closed(double value) {
    if (!take_any_of({")"})) throw expected("\")\"");
    return value;
  }

  double atom() {
    if (take_any_of({"("})) return closed(sum());
    if (is_digit(peek(rest_)) || peek(rest_) == '.') {
      double number = 0;
      const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
      if (error != std::errc()) throw expected("a number between 1e-308 and 1e308");
      rest_.remove_prefix(end - rest_.begin());
      return number;
    }
    std::string name;
    while (is_alphanumeric(peek(rest_)) || peek(rest_) == '_' || starts_with_greek(rest_)) {
      name += take_character(rest_);
    }
    if (name.empty()) throw expected("a number, a name or \"(\"");
    if (take_any_of({"("})) return closed(call(name));
    if (const auto variable = variables_.find(name); variable != variables_.end()) {
      return variable->second;
    }
    if (name == "pi" || name == "π") return std::numbers::pi;
    if (name == "e") return std::numbers::e;
    throw bad_input("\"{}\" has no value; give it one in variables", clip(name, 40));
  }

  double call(const std::string& name) {
    const auto wanted = name.starts_with("arc") ? "a" + name.substr(3) : name;
    const auto* function = std::ranges::find(functions, wanted, &Function::name);
    if (function == functions.end()) {
      std::string known;
      for (const auto& each : functions) known.append(" ").append(each.name);
      throw bad_input("there is no function \"{}\"; there are:{}", clip(name, 40), known);
    }
    const double first = sum();
    if (function->of_two && take_any_of({","})) return function->of_two(first, sum());
    if (!function->of_one) throw bad_input("{} takes two arguments", name);
    return function->of_one(first);
  }

  std::string_view rest_;
  const Variables& variables_;
  int depth_ = 0;
};

double evaluate(const std::string& expression, const Variables& variables) {
  return Evaluator(expression, variables).whole();
}

const Declare evaluate_tool(
    evaluate,
    {.name = "evaluate_expression",
     .discipline = "maths",
     .description =
         "Calculates an arithmetic expression or formula in real numbers, without "
         "units. It knows + - * / ^, pi, Euler's e and functions such as sqrt, exp, sin, "
         "atan2, erf and factorial. Angles are in radians; ln and log are both natural, "
         "and log10 is decimal.",
     .inputs = {{"expression", "expression", "", "Such as \"sqrt(2 * g * h)\"."},
                {"variables", "variables", "", "The value of each name.", R"({"default": {}})"}},
     .outputs = {{"value", "number"}},
     .example = R"x({"expression": "sqrt(2 * g * h)", "variables": {"g": 9.81, "h": 5}})x"});

}  // namespace
}  // namespace orrery::toolkits
