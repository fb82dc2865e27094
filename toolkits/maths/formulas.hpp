#pragma once

#include "toolkits/common/expression.hpp"
#include "toolkits/common/numerics.hpp"

// What the tools that take formulas share.
namespace orrery::toolkits {

using Names = std::vector<std::string>;

inline constexpr Input parameters_input{"parameters", "variables", "",
                                        "The value of each other name.", R"({"default": {}})"};

inline std::span<const double> span_of(const Vector& vector) {
  return {vector.data(), static_cast<std::size_t>(vector.size())};
}

// In the order of the names.
Names names_of(const Variables& variables);
Vector values_of(const Variables& variables);
Variables with_values(Variables variables, const Vector& values);

// Of a formula such as "2*pi" or "-inf".
double bound_of(const std::string& text, const Variables& parameters = {});

// The function of one variable, which may give NaN.
RealFunction function_of(const Expression& expression);

// Rising points from `lower` to `upper`, which also crowd towards zero, down to 1e-45.
std::vector<double> search_grid(double lower, double upper);
// Those that the grid reveals or that lie close beside a pole, at most 100, whether the formula
// crosses zero or touches it.
std::vector<double> roots_of(const Syntax& formula, const std::string& variable,
                             const Variables& values, const std::vector<double>& grid);

// An isolated point where every residual is zero: near the guess, if there is one.
Vector solve_system(const VectorFunction& residuals, const Vector& guess, int attempts);

// The same numbers on every run, spread over (-1, 1) in each of `size` coordinates.
Vector scattered_point(int index, Eigen::Index size);

struct Range {
  std::string variable;
  std::string from;
  std::string to;
};
// The first range is the outermost.
double multiple_integral(const std::string& integrand, const std::vector<Range>& ranges,
                         const Variables& parameters);

}  // namespace orrery::toolkits
