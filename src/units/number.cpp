#include "units/number.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <limits>
#include <string>

#include "units/scan.hpp"

namespace orrery {
namespace {

using namespace scan;

std::optional<int> take_integer(std::string_view& text) {
  auto rest = text;
  const bool negative = take(rest, "-");
  if (!negative) take(rest, "+");
  const auto digits = take_while(rest, is_digit);
  if (digits.empty() || (peek(rest) == '.' && is_digit(peek(rest, 1)))) return std::nullopt;
  int value = 1'000'000;  // stays where the digits overflow
  std::from_chars(digits.begin(), digits.end(), value);
  value = std::min(value, 1'000'000);
  text = rest;
  return negative ? -value : value;
}

// Further groups of three digits, each after one of `separators`.
void take_groups(std::string_view& text, std::string_view separators, std::string& digits) {
  while (separators.contains(peek(text))) {
    auto rest = text.substr(1);
    const auto group = take_while(rest, is_digit);
    if (group.size() != 3) return;
    digits += group;
    text = rest;
  }
}

int take_exponent(std::string_view& text) {
  auto rest = text;
  std::optional<int> exponent;
  if (take(rest, "e") || take(rest, "E")) {
    exponent = take_integer(rest);
  } else {
    take_blanks(rest);
    const bool times = take(rest, "*") || take(rest, "x") || take(rest, "X");
    take_blanks(rest);
    // Copying "× 10⁻³" from a page often loses the raising.
    const bool flattened = times && rest.starts_with("10-") && take(rest, "10");
    exponent = flattened ? take_integer(rest) : take_power_of_ten(rest);
  }
  if (exponent) text = rest;
  return exponent.value_or(0);
}

}  // namespace

std::optional<int> take_power_of_ten(std::string_view& text) {
  auto rest = text;
  if (!take(rest, "10^")) return std::nullopt;
  const bool bracketed = take(rest, "(");
  const auto exponent = take_integer(rest);
  if (!exponent || (bracketed && !take(rest, ")")) || peek(rest) == '^') return std::nullopt;
  text = rest;
  return exponent;
}

std::optional<WrittenNumber> take_number(std::string_view& text) {
  if (!is_digit(peek(text, peek(text) == '.' ? 1 : 0))) return std::nullopt;
  std::string digits(take_while(text, is_digit));
  if (digits.size() <= 3 && !digits.starts_with('0')) take_groups(text, ", ", digits);
  const auto whole_digits = digits.size();
  if (peek(text) == '.' && is_digit(peek(text, 1))) {
    text.remove_prefix(1);
    digits += take_while(text, is_digit);
    if (digits.size() - whole_digits == 3) take_groups(text, " ", digits);
    auto rest = text;
    if (take(rest, "(") && !take_while(rest, is_digit).empty() && take(rest, ")")) text = rest;
  } else if (text.starts_with(".e") || text.starts_with(".E")) {
    text.remove_prefix(1);
  }
  const auto decimals = static_cast<long>(digits.size() - whole_digits);
  const long last_place = take_exponent(text) - decimals;

  WrittenNumber number{.value = std::numeric_limits<double>::quiet_NaN()};
  const auto exact = fmt::format("{}e{}", digits, last_place);
  std::from_chars(exact.data(), exact.data() + exact.size(), number.value);
  if (decimals > 0 && digits.find_first_not_of('0') < digits.size() - 1) {
    number.rounding = 0.5 * std::pow(10.0, last_place);
  }
  return number;
}

}  // namespace orrery
