#pragma once

#include <optional>
#include <string_view>

namespace orrery {

struct WrittenNumber {
  double value = 0;
  double rounding = 0;  // half its last place, for a decimal of two or more significant digits
};

// Takes an unsigned number from the front of text in plain notation: "101,325", "1.6e-19",
// "6.02 x 10^23", "6.674(15)e-11". Beyond the range of a double, its value is NaN.
std::optional<WrittenNumber> take_number(std::string_view& text);

// Takes "10^3" or "10^(-3)", and gives the exponent.
std::optional<int> take_power_of_ten(std::string_view& text);

}  // namespace orrery
