#pragma once

#include <gemmi/symmetry.hpp>

#include "base/text.hpp"
#include "toolkits/common/checks.hpp"

namespace orrery::toolkits {

// By symbol or number. The cell's angles choose between a rhombohedral group's two kinds of axes.
inline const gemmi::SpaceGroup& space_group_named(const std::string& name, const char* origin = "1",
                                                  double alpha = 90, double gamma = 120) {
  const auto* group =
      name.size() > 40 || name == "0"
          ? nullptr
          : gemmi::find_spacegroup_by_name(replace_all(name, "−", "-"), alpha, gamma, origin);
  require(group && group->number > 0,
          "\"{}\" is not a space group; write it as Fm-3m, P21/c or P63/mmc, or give its number",
          clip(name, 60));
  return *group;
}

}  // namespace orrery::toolkits
