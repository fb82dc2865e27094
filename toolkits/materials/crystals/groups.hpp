#pragma once

#include <gemmi/symmetry.hpp>

#include "base/text.hpp"
#include "toolkits/common/checks.hpp"

namespace orrery::toolkits {

// Without the marks of print and LaTeX, and with the ICSD's S and Z for origins 1 and 2.
inline std::string plain_symbol(std::string name) {
  name = replace_all(replace_all(replace_all(name, "−", "-"), "\\bar", "-"), "\\overline", "-");
  for (char digit = 1; digit <= 5; ++digit)
    name = replace_all(name, std::string{'\xE2', '\x82', static_cast<char>(0x80 + digit)},
                       std::to_string(digit));
  std::erase_if(name, [](char c) { return std::string_view("_(){}$").contains(c); });
  if (name.ends_with(" S")) name.replace(name.size() - 2, 2, ":1");
  if (name.ends_with(" Z")) name.replace(name.size() - 2, 2, ":2");
  return name;
}

// By symbol or number. The cell's angles choose between a rhombohedral group's two kinds of axes.
inline const gemmi::SpaceGroup& space_group_named(const std::string& name, double alpha = 90,
                                                  double gamma = 120) {
  const auto* group = name.size() > 40 || name == "0"
                          ? nullptr
                          : gemmi::find_spacegroup_by_name(plain_symbol(name), alpha, gamma, "1");
  require(group && group->number > 0,
          "\"{}\" is not a space group; write it as Fm-3m, P21/c or P63/mmc, or give its number",
          clip(name, 60));
  return *group;
}

}  // namespace orrery::toolkits
