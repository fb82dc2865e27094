#pragma once

#include <complex>
#include <functional>
#include <string_view>

// Complex arithmetic that keeps track of how far off its results may be.
namespace orrery::grading {

using Complex = std::complex<double>;

struct Estimate {
  Complex value;            // NaN after overflow or underflow
  double error = 0;         // from rounded decimals and from floating point
  bool left_reals = false;  // it took a root or logarithm of a negative number
};

Estimate combine(const Estimate& a, const Estimate& b,
                 const std::function<Complex(Complex, Complex)>& operation);
Estimate applied(Complex (*function)(Complex), const Estimate& x);
Estimate raised(const Estimate& base, Estimate exponent);

Complex factorial(Complex x);

struct Function {
  std::string_view name;
  Complex (*of)(Complex);
  std::string_view inverse = {};
};

// The function whose name `text` starts with, or null.
const Function* function_at(std::string_view text);

}  // namespace orrery::grading
