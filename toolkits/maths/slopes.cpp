#include "toolkits/maths/slopes.hpp"

#include <cmath>

#include "base/text.hpp"
#include "toolkits/common/functions.hpp"
#include "toolkits/common/numerics.hpp"

namespace orrery::toolkits {
namespace {

// By Ridders' extrapolation of central differences, to about nine digits; or NaN. The means of the
// two sides must lead to the value at the centre, or the steps are passing over something.
double extrapolated_slope(const RealFunction& function, double place, double scale) {
  const double centre = function(place);
  double best = NAN;
  double least = HUGE_VAL;
  double noise = 0;
  for (int round = 1; round <= 6; ++round) {
    std::vector<Eigen::Array2d> row;  // of slopes and means
    while (row.size() < 6) {
      const double step = scale * std::pow(30, -round) / std::pow(1.7, row.size());
      const double above = function(place + step);
      const double below = function(place - step);
      const double rounding = 4e-16 * (std::abs(above) + std::abs(below)) / step;
      std::vector<Eigen::Array2d> next{{(above - below) / (2 * step), (above + below) / 2}};
      for (const auto& earlier : row) {
        next.emplace_back(next.back() +
                          (next.back() - earlier) / (std::pow(2.89, next.size()) - 1));
      }
      if (row.size() > 1) {
        const double error = std::abs(next.back()[0] - row.back()[0]) +
                             std::abs(next.back()[1] - centre) / step + rounding;
        if (error < least) {
          std::tie(best, least) = std::pair(next.back()[0], error);
          noise = 100 * rounding + 1e-9 * std::abs(above - centre) / step;
        }
      }
      row = std::move(next);
    }
    if (least <= 1e-9 * std::abs(best) + noise) break;
  }
  return least <= 1e-6 * std::abs(best) + noise ? best : NAN;
}

// By each argument in turn, for y = f(a, b, c). Other functions are differenced one at a time.
const std::multimap<std::string_view, std::string_view> rules{
    {"negative", "-1"},
    {"^", "b * a^(b - 1); if(y == 0, 0, y * ln(a))"},
    {"sqrt", "0.5 / y"},
    {"cbrt", "1 / (3 * y^2)"},
    {"exp", "y"},
    {"expm1", "exp(a)"},
    {"ln", "1 / a"},
    {"log", "1 / a"},
    {"log", "1 / (a * ln(b)); -y / (b * ln(b))"},
    {"log10", "1 / (a * ln(10))"},
    {"log2", "1 / (a * ln(2))"},
    {"log1p", "1 / (1 + a)"},
    {"sin", "cos(a)"},
    {"cos", "-sin(a)"},
    {"tan", "1 + y^2"},
    {"sec", "y * tan(a)"},
    {"csc", "-y * cot(a)"},
    {"cot", "-1 - y^2"},
    {"asin", "1 / sqrt(1 - a^2)"},
    {"acos", "-1 / sqrt(1 - a^2)"},
    {"atan", "1 / (1 + a^2)"},
    {"atan2", "b / (a^2 + b^2); -a / (a^2 + b^2)"},
    {"sinh", "cosh(a)"},
    {"cosh", "sinh(a)"},
    {"tanh", "sech(a)^2"},
    {"sech", "-y * tanh(a)"},
    {"csch", "-y * coth(a)"},
    {"coth", "-csch(a)^2"},
    {"asinh", "1 / hypot(1, a)"},
    {"acosh", "1 / sqrt(a^2 - 1)"},
    {"atanh", "1 / (1 - a^2)"},
    {"mod", "1; -floor(a / b)"},
    {"hypot", "a / y; b / y"},
    {"hypot", "a / y; b / y; c / y"},
    {"erf", "2 * exp(-a^2) / sqrt(pi)"},
    {"erfc", "-2 * exp(-a^2) / sqrt(pi)"},
    {"normal_cdf", "exp(-a^2 / 2) / sqrt(2 * pi)"},
};

double called(const std::string& name, const std::vector<double>& at) {
  const Function& function = function_named(name, at.size());
  return at.size() == 1   ? function.of_one(at[0])
         : at.size() == 2 ? function.of_two(at[0], at[1])
                          : function.of_three(at[0], at[1], at[2]);
}

double slope_of_call(const std::string& name, std::vector<double> at, std::size_t index) {
  const auto [first, last] = rules.equal_range(name == "pow" ? "^" : name.c_str());
  for (const auto& rule : std::ranges::subrange(first, last)) {
    if (const auto slopes = split(rule.second, ';'); slopes.size() == at.size()) {
      const double value = called(name, at);
      at.resize(3);
      at.push_back(value);
      return Expression(slopes[index], {"a", "b", "c", "y"}).unchecked(at);
    }
  }
  const double place = at[index];
  const auto along = [&](double x) {
    at[index] = x;
    return called(name, at);
  };
  return extrapolated_slope(along, place, std::max(std::abs(place), 1.0));
}

// The limit of a value from one side, and its rate of change on moving to that side.
struct Approach {
  double value = 0;
  double rate = 0;
  bool varies = false;
};

struct Side {
  const std::string& name;
  const Variables& values;
  double direction;

  Approach of(const Syntax& part) const {
    if (part.kind == Syntax::Kind::Number) return {part.number};
    if (part.kind == Syntax::Kind::Name) {
      if (part.name == name) return {values.at(name), direction, true};
      return {Expression(part, {}, values).strictly()};
    }
    if (part.binds()) return of_accumulation(part);
    if (part.is_call("if")) return of(part.parts[of(part.parts[0]).value != 0 ? 1 : 2]);
    std::vector<Approach> arguments;
    arguments.reserve(part.parts.size());
    for (const auto& argument : part.parts) arguments.push_back(of(argument));
    Approach result = of_call(part.name, arguments);
    result.varies = std::ranges::any_of(arguments, &Approach::varies);
    return result;
  }

  Approach of_accumulation(const Syntax& part) const {
    const Expression whole(part, {name}, values);
    const double place = values.at(name);
    if (!part.free_names().contains(name)) return {whole(place)};
    const auto function = [&](double x) { return whole.unchecked(x); };
    return {whole(place),
            direction * extrapolated_slope(function, place, place == 0 ? 1 : std::abs(place)),
            true};
  }

  static Approach of_call(const std::string& function, const std::vector<Approach>& arguments) {
    const auto is = [&](std::string_view names) {
      return std::ranges::contains(split(names, ' '), function);
    };
    const Approach a = arguments.front();
    const Approach b = arguments.back();
    if (is("+")) return {a.value + b.value, a.rate + b.rate};
    if (is("- =")) return {a.value - b.value, a.rate - b.rate};
    if (is("*")) return {a.value * b.value, a.rate * b.value + a.value * b.rate};
    if (is("/")) return {a.value / b.value, (a.rate - a.value / b.value * b.rate) / b.value};
    const bool is_less = std::pair(a.value, a.rate) < std::pair(b.value, b.rate);
    if (is("min max")) return is_less == is("min") ? a : b;
    if (is("abs")) {
      return {std::abs(a.value), a.value == 0 ? std::abs(a.rate) : a.value > 0 ? a.rate : -a.rate};
    }
    if (is("< > <= >= == !=")) {
      return {called(function, a.value == b.value ? std::vector{a.rate, b.rate}
                                                  : std::vector{a.value, b.value})};
    }
    if (is("floor ceil round sign heaviside")) {
      return {
          called(function, {a.rate == 0 ? a.value : std::nextafter(a.value, a.rate * HUGE_VAL)})};
    }
    std::vector<double> at(arguments.size());
    std::ranges::transform(arguments, at.begin(), &Approach::value);
    Approach result{called(function, at)};
    for (std::size_t index = 0; index < at.size(); ++index) {
      if (arguments[index].varies)
        result.rate += arguments[index].rate * slope_of_call(function, at, index);
    }
    if (is("mod") && result.value == 0 && result.rate * b.value < 0) result.value = b.value;
    return result;
  }
};

}  // namespace

double partial_derivative(const Syntax& formula, const std::string& name, const Variables& values) {
  const Approach above = Side{name, values, 1}.of(formula);
  const Approach below = Side{name, values, -1}.of(formula);
  const auto agree = [](double a, double b) { return std::abs(a - b) <= 1e-12 * std::abs(a); };
  require(std::isfinite(above.rate) && agree(above.rate, -below.rate) &&
              agree(above.value, below.value),
          "the function, or a part of it, has no derivative at {} = {:g}", name, values.at(name));
  return above.rate + 0.0;
}

}  // namespace orrery::toolkits
