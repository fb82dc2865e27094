#pragma once

#include "toolkits/common/expression.hpp"

namespace orrery::toolkits {

// The partial derivative of a formula that is finite at `values`. It follows the chain rule through
// the formula, so no step can pass over a narrow feature. A corner or a jump is bad input.
double partial_derivative(const Syntax& formula, const std::string& name, const Variables& values);

}  // namespace orrery::toolkits
