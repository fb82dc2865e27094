#include "toolkits/common/formula.hpp"
#include "toolkits/declare.hpp"

namespace orrery::toolkits {
namespace {

std::tuple<double, Composition> molar_mass(const std::string& formula) {
  const auto composition = parse_formula(formula);
  return {formula_mass(composition), composition};
}

const Declare molar_mass_tool(
    molar_mass,
    {.name = "molar_mass",
     .discipline = "chemistry",
     .description = "The molar mass (molecular weight) of a chemical formula, and how many atoms "
                    "of each element it has, at natural isotopic abundance.",
     .inputs = {{"formula", "chemical_formula", "", "Such as Ca3(PO4)2 or CuSO4·5H2O."}},
     .outputs = {{"molar_mass", "molar_mass", "g/mol"}, {"composition", "composition"}},
     .example = R"({"formula": "CuSO4·5H2O"})"});

}  // namespace
}  // namespace orrery::toolkits
