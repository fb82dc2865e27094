#include "toolkits/common/constants.hpp"
#include "toolkits/declare.hpp"
#include "tools/types.hpp"

namespace orrery::toolkits {
namespace {

// Between the energy of one particle and that of a mole of them.
Given convert_by_the_mole(double value, const std::string& from, const std::string& to) {
  for (const auto& [source, target, factor] :
       {std::tuple("J", "J/mol", constants::avogadro), {"J/mol", "J", 1 / constants::avogadro}}) {
    const auto given = convert_unit(value, from, source);
    if (!given) continue;
    if (const auto found = convert_unit(*given * factor, target, to)) return *found;
  }
  return {};
}

std::tuple<double, std::string> convert(double value, const std::string& from,
                                        const std::string& to, bool difference) {
  const auto converted = convert_strictly(
      value, from, to, difference ? Temperature::Difference : Temperature::Reading);
  if (!converted) {
    if (const auto energy = convert_by_the_mole(value, from, to)) return {*energy, to};
    throw bad_input("{}", converted.error());
  }
  const bool is_reading = !difference && convert_unit(0, from, to).value_or(0) != 0;
  require(!is_reading || convert_unit(value, from, "K").value_or(0) > -1e-9,
          "{:g} {} is below absolute zero; set difference if it is no reading", value, from);
  return {*converted, to};
}

const Declare convert_tool(
    convert,
    {.name = "convert_units",
     .discipline = "general",
     .description = "Converts a value from one unit to another of the same dimension, such as "
                    "kcal/mol to kJ/mol, atm to Pa or °F to K; also an energy per particle to one "
                    "per mole, as eV to kJ/mol, and back.",
     .inputs = {{"value", "number"},
                {"from", "unit"},
                {"to", "unit"},
                {"difference", "flag", "", "Whether a temperature is a difference, not a reading.",
                 R"({"default": false})"}},
     .outputs = {{"value", "number"}, {"unit", "unit"}},
     .example = R"({"value": 1.5, "from": "eV", "to": "aJ"})"});

}  // namespace
}  // namespace orrery::toolkits
