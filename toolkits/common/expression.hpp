#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "toolkits/common/syntax.hpp"

namespace orrery::toolkits {

using Variables = std::map<std::string, double>;

// A formula in real numbers that a user wrote, parsed once and evaluated many times:
//   const Expression potential("k * x^2 / 2", {"x"}, {{"k", 3}});
//   integral(potential, 0, potential(1.5));
// It knows pi, e, inf, the functions of functions.cpp, if(condition, then, otherwise), and sum,
// product and integral, as in sum(1/n^2, n, 1, inf). An equation's value is left minus right.
// Copies share their state, and are for one thread. It throws bad_input() for a bad formula or an
// unknown name, and once it has worked for some seconds in all.
class Expression {
 public:
  Expression(std::string_view text, const std::vector<std::string>& variables,
             const Variables& constants = {});
  Expression(const Syntax& syntax, const std::vector<std::string>& variables,
             const Variables& constants = {});

  // The values are in the order of `variables`. A result that is not finite is an error that names
  // the part at fault.
  double operator()(std::span<const double> values) const;
  double operator()(double value) const { return (*this)({&value, 1}); }

  // May give NaN or infinity, which suits the solvers of numerics.hpp.
  double unchecked(std::span<const double> values) const;
  double unchecked(double value) const { return unchecked({&value, 1}); }

  // Also refuses a part that is not finite where the whole would be, as in 1/(1/0).
  double strictly(std::span<const double> values = {}) const;

 private:
  class Program;
  std::shared_ptr<Program> program_;
};

}  // namespace orrery::toolkits
