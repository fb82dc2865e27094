#include "forge/numbers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"
#include "units/number.hpp"

namespace orrery::forge {

double rounded(double value, int digits) {
  return std::strtod(fmt::format("{:.{}g}", value, digits).c_str(), nullptr);
}

std::string number_text(double value) {
  const double size = std::abs(value);
  if (size == 0 || (size >= 1e-3 && size < 1e6)) return fmt::format("{:.10g}", value);
  const auto parts = fmt::format("{:.9e}", value);
  const auto mark = parts.find('e');
  return fmt::format("{:.10g} × 10^{}", std::stod(parts.substr(0, mark)),
                     std::stoi(parts.substr(mark + 1)));
}

std::string unit_text(std::string_view unit) {
  static constexpr std::array<std::array<std::string_view, 2>, 6> spellings{
      {{"*", "·"}, {"ohm", "Ω"}, {"um", "μm"}, {"uM", "μM"}, {"uL", "μL"}, {"uF", "μF"}}};
  std::string text(unit);
  for (const auto& [plain, printed] : spellings) text = replace_all(text, plain, printed);
  return text;
}

std::string quantity_text(double value, std::string_view unit) {
  if (unit == "deg") return number_text(value) + "°";
  // "3 1/s" would read as two numbers.
  if (unit.starts_with("1/")) unit.remove_prefix(1);
  return number_text(value) + (unit.empty() ? "" : " " + unit_text(unit));
}

std::vector<double> numbers_in(std::string_view text) {
  const auto plain = replace_all(text, "×", "x");
  std::vector<double> numbers;
  for (std::string_view rest = plain; !rest.empty();) {
    const auto number = rest[0] >= '0' && rest[0] <= '9' ? take_number(rest) : std::nullopt;
    if (number) {
      numbers.push_back(number->value);
    } else {
      rest.remove_prefix(1);
    }
  }
  return numbers;
}

bool is_near(double a, double b, double tolerance) {
  return std::abs(a - b) <= tolerance * std::max(std::abs(a), std::abs(b));
}

}  // namespace orrery::forge
