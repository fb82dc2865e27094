#include "base/money.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace orrery {

Money Money::from_usd(double usd) { return {std::llround(std::clamp(usd, -1e9, 1e9) * 1e9)}; }

std::string format_as(Money money) {
  const double usd = money.usd();
  std::string text = fmt::format("${:.{}f}", usd, usd >= 1 ? 2 : usd >= 0.01 ? 4 : 6);
  while (text.ends_with('0') && text.size() - text.find('.') > 3) text.pop_back();
  return text;
}

}  // namespace orrery
