#include "toolkits/common/expression.hpp"

#include "toolkits/declare.hpp"

namespace orrery::toolkits {
namespace {

double evaluate(const std::string& expression, const Variables& variables) {
  return Expression(expression, {}, variables).strictly();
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
