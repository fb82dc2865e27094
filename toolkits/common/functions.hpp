#pragma once

#include <cstddef>
#include <string_view>

// The functions of formulas. Outside its domain, one gives NaN.
namespace orrery::toolkits {

struct Function {
  std::string_view name;
  double (*of_one)(double) = nullptr;
  double (*of_two)(double, double) = nullptr;
  double (*of_three)(double, double, double) = nullptr;
};

// Throws bad_input() unless there is one that takes so many arguments.
const Function& function_named(std::string_view name, std::size_t arguments);

// The regularised incomplete functions, and their complements.
double gamma_p(double a, double x);
double gamma_q(double a, double x);
double beta_p(double a, double b, double x);
double beta_q(double a, double b, double x);
double normal_quantile(double probability);

}  // namespace orrery::toolkits
