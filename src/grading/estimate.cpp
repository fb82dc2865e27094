#include "grading/estimate.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "units/scan.hpp"

namespace orrery::grading {
namespace {

constexpr double float_error = 1e-13;
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

Complex power_of(Complex base, Complex exponent) {
  const bool real = base.imag() == 0 && exponent.imag() == 0 &&
                    (base.real() >= 0 || exponent.real() == std::round(exponent.real()));
  if (base.imag() == 0) base.imag(0);  // a negative zero would pick the other branch
  const Complex result = real ? std::pow(base.real(), exponent.real()) : std::pow(base, exponent);
  return result == 0.0 && base != 0.0 ? not_a_number : result;
}

// Longer names come before their prefixes.
constexpr std::array functions{
    Function{"arcsin", [](Complex x) { return std::asin(x); }},
    Function{"arccos", [](Complex x) { return std::acos(x); }},
    Function{"arctan", [](Complex x) { return std::atan(x); }},
    Function{"asinh", [](Complex x) { return std::asinh(x); }},
    Function{"acosh", [](Complex x) { return std::acosh(x); }},
    Function{"atanh", [](Complex x) { return std::atanh(x); }},
    Function{"asin", [](Complex x) { return std::asin(x); }},
    Function{"acos", [](Complex x) { return std::acos(x); }},
    Function{"atan", [](Complex x) { return std::atan(x); }},
    Function{"sinh", [](Complex x) { return std::sinh(x); }, "asinh"},
    Function{"cosh", [](Complex x) { return std::cosh(x); }, "acosh"},
    Function{"tanh", [](Complex x) { return std::tanh(x); }, "atanh"},
    Function{"coth", [](Complex x) { return 1.0 / std::tanh(x); }},
    Function{"sech", [](Complex x) { return 1.0 / std::cosh(x); }},
    Function{"sin", [](Complex x) { return std::sin(x); }, "asin"},
    Function{"cos", [](Complex x) { return std::cos(x); }, "acos"},
    Function{"tan", [](Complex x) { return std::tan(x); }, "atan"},
    Function{"cot", [](Complex x) { return 1.0 / std::tan(x); }},
    Function{"sec", [](Complex x) { return 1.0 / std::cos(x); }},
    Function{"csc", [](Complex x) { return 1.0 / std::sin(x); }},
    Function{"exp", [](Complex x) { return power_of(std::numbers::e, x); }},
    Function{"ln", [](Complex x) { return std::log(x); }},
    Function{"log10", [](Complex x) { return std::log10(x); }},
    Function{"log", [](Complex x) { return std::log10(x); }},
    Function{"lg", [](Complex x) { return std::log10(x); }},
    Function{"sqrt", [](Complex x) { return power_of(x, 0.5); }},
    Function{"cbrt", [](Complex x) { return power_of(x, 1.0 / 3); }},
    Function{"abs", [](Complex x) { return Complex(std::abs(x)); }},
};

}  // namespace

Complex factorial(Complex x) { return x.imag() == 0 ? std::tgamma(x.real() + 1) : not_a_number; }

const Function* function_at(std::string_view text) {
  for (const auto& function : functions) {
    if (!text.starts_with(function.name)) continue;
    // "asin" is a times a sine unless its bracket follows.
    const bool short_inverse = function.name[0] == 'a' && function.name[1] != 'r';
    if (!short_inverse || scan::peek(text, function.name.size()) == '(') return &function;
  }
  return nullptr;
}

// Each operand's error adds what it can move the result by.
Estimate combine(const Estimate& a, const Estimate& b,
                 const std::function<Complex(Complex, Complex)>& operation) {
  const Complex value = operation(a.value, b.value);
  const double error = std::abs(operation(a.value + a.error, b.value) - value) +
                       std::abs(operation(a.value, b.value + b.error) - value) +
                       float_error * std::abs(value);
  const bool finite = std::isfinite(std::abs(a.value) + std::abs(b.value) + std::abs(value));
  return {finite ? value : not_a_number, std::isfinite(error) ? error : 0,
          a.left_reals || b.left_reals};
}

Estimate applied(Complex (*function)(Complex), const Estimate& x) {
  auto result = combine(x, {}, [&](Complex value, Complex) { return function(value); });
  result.left_reals |= x.value.imag() == 0 && result.value.imag() != 0;
  return result;
}

Estimate raised(const Estimate& base, Estimate exponent) {
  if (std::abs(exponent.value - std::round(exponent.value.real())) < 1e-9) {
    exponent = {std::round(exponent.value.real()), 0, exponent.left_reals};
  }
  auto result = combine(base, exponent, power_of);
  result.left_reals |=
      base.value.imag() == 0 && exponent.value.imag() == 0 && result.value.imag() != 0;
  return result;
}

}  // namespace orrery::grading
