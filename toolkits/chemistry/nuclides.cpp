#include "toolkits/chemistry/nuclides.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "toolkits/common/checks.hpp"
#include "toolkits/common/elements.hpp"
#include "units/scan.hpp"

namespace orrery::toolkits {

double nuclide_mass(std::string_view name) {
  using namespace scan;
  auto rest = name == "D" ? "2H" : name == "T" ? "3H" : name;
  auto digits = take_while(rest, is_digit);
  const auto symbol = take_while(rest, is_letter);
  if (digits.empty() && take(rest, "-")) digits = take_while(rest, is_digit);
  require(rest.empty() && !symbol.empty(), "write a nuclide like 37Cl, not \"{}\"", clip(name, 20));
  const auto& isotopes = isotopes_of(element_of(symbol));
  const auto found = digits.empty()
                         ? std::ranges::max_element(isotopes, {}, &Isotope::abundance)
                         : std::ranges::find(isotopes, digits, [](const Isotope& isotope) {
                             return std::to_string(isotope.mass_number);
                           });
  require(found != isotopes.end(), "the isotope table has no {}", clip(name, 20));
  require(!digits.empty() || found->abundance > 0, "{} has no natural isotopes", symbol);
  return found->mass;
}

}  // namespace orrery::toolkits
