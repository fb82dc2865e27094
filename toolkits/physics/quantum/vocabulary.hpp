#pragma once

#include "toolkits/physics/quantum/algebra.hpp"

// The words of the notation for states and operators.
namespace orrery::toolkits::quantum {

ComplexMatrix scalar(Complex number);
// For the text between | and >.
ComplexMatrix labelled_ket(std::string_view label);
ComplexMatrix named_constant(std::string_view name);
bool is_function(std::string_view name);
ComplexMatrix call_function(std::string_view name, const std::vector<ComplexMatrix>& arguments);

}  // namespace orrery::toolkits::quantum
