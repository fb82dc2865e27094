#include "toolkits/maths/temperatures.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "toolkits/common/checks.hpp"

namespace orrery::toolkits {
namespace {

using Names = std::vector<std::string>;

double shifted(double kelvins) { return kelvins + 0.37; }
double stretched(double kelvins) { return kelvins * 1.001; }

// Whether it still holds once all of `names` are changed, though each alone may matter.
bool survives(const TemperatureEquation& equation, const Names& names, double (*change)(double)) {
  const auto miss = [&](const Names& changed) {
    Variables values = equation.values;
    for (const auto& name : changed) values[name] = change(values[name]);
    return std::abs(equation.residual(values) - equation.residual(equation.values));
  };
  double largest = 0;
  for (const auto& name : names) largest = std::max(largest, miss({name}));
  return miss(names) <= 1e-6 * largest;
}

Names joined(Names names, const Names& more) {
  names.append_range(more);
  return names;
}

}  // namespace

bool names_a_difference(std::string_view name) {
  const auto plain = replace_all(lower(name), "exchange", "");
  const auto begins = [&](const char* start) { return plain.starts_with(start); };
  const auto has = [&](const char* word) { return plain.contains(word); };
  return std::ranges::any_of(std::array{"dt", "d_t", "dθ", "tdiff", "trise"}, begins) ||
         std::ranges::any_of(std::array{"delta", "Δ", "δ", "change"}, has) ||
         std::ranges::any_of(split(plain, '_'), [](std::string_view word) {
           return word == "rise" || word == "drop" || word == "diff" || word == "difference";
         });
}

void TemperatureEquation::require_readings() const {
  if (readings.empty() || is_thermodynamic) return;
  // Only their differences matter, as in m c (T2 - T1), or only their ratios, as in 1 - Tc/Th.
  const Names all = joined(readings, kelvins);
  for (const auto& names : {readings, all}) {
    if (survives(*this, names, shifted)) return;
    if (unknown_is_temperature && survives(*this, joined(names, {unknown}), shifted)) return;
  }
  if (survives(*this, all, stretched)) return;
  throw bad_input(
      "{0} may be a reading or a difference of temperatures, and the result depends on which: give "
      "it in K ({1:g} K if it is a reading), or name a difference dT",
      readings[0], values.at(readings[0]));
}

bool TemperatureEquation::gives_a_reading() const {
  const Names all = joined(readings, kelvins);
  return all.empty() ? is_thermodynamic : !survives(*this, all, shifted);
}

}  // namespace orrery::toolkits
