#include "toolkits/declare.hpp"
#include "tools/types.hpp"

namespace orrery::toolkits {
namespace {

std::tuple<double, std::string> convert(double value, const std::string& from,
                                        const std::string& to, bool difference) {
  const auto converted = convert_strictly(
      value, from, to, difference ? Temperature::Difference : Temperature::Reading);
  if (!converted) throw bad_input("{}", converted.error());
  return {*converted, to};
}

const Declare convert_tool(
    convert,
    {.name = "convert_units",
     .discipline = "general",
     .description = "Converts a value from one unit to another of the same dimension, such as "
                    "kcal/mol to kJ/mol, atm to Pa or °F to K.",
     .inputs = {{"value", "number"},
                {"from", "unit"},
                {"to", "unit"},
                {"difference", "flag", "", "Whether a temperature is a difference, not a reading.",
                 R"({"default": false})"}},
     .outputs = {{"value", "number"}, {"unit", "unit"}},
     .example = R"({"value": 1.5, "from": "eV", "to": "aJ"})"});

}  // namespace
}  // namespace orrery::toolkits
