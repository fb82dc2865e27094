#include "units/unit.hpp"

#include <fmt/format.h>

#include <cmath>
#include <vector>

#include "base/text.hpp"
#include "units/notation.hpp"
#include "units/number.hpp"
#include "units/scan.hpp"
#include "units/table.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_unit_bytes = 256;
constexpr std::size_t angle = 7;
static_assert(std::string_view(base_units[angle]) == "rad");

std::string quoted(std::string_view text) { return fmt::format("\"{}\"", clip(text, 60)); }

std::string why_unreadable(std::string_view text, std::string_view rest) {
  scan::take_any(rest, " */(");
  const auto word = rest.substr(0, rest.find_first_of(" */()^"));
  const auto& table = UnitTable::instance();
  if (word.empty() || !table.meanings(word).empty()) {
    return fmt::format("cannot read the unit {}; write it like \"kg m^2/s^2\"", quoted(text));
  }
  return fmt::format("unknown unit {}{}{}", quoted(word), word == text ? "" : " in " + quoted(text),
                     did_you_mean(word, table.words()));
}

// Every meaning of a unit, the usual one first.
std::expected<std::vector<Unit>, std::string> meanings_of(std::string_view text) {
  if (text.size() > max_unit_bytes) {
    return std::unexpected(fmt::format("a unit is at most {} bytes long", max_unit_bytes));
  }
  const auto plain = plain_notation(text);
  if (plain == "1") return std::vector{Unit{}};
  const auto usual = read_unit(plain, UnitTable::instance());
  if (usual.length < plain.size()) {
    return std::unexpected(why_unreadable(text, std::string_view(plain).substr(usual.length)));
  }
  if (!std::isnormal(usual.unit.factor)) {
    return std::unexpected(fmt::format("the unit {} is out of range", quoted(text)));
  }
  std::vector units{usual.unit};
  for (unsigned choices = 1; choices < 1U << std::min(usual.ambiguous_words, 3); ++choices) {
    units.push_back(read_unit(plain, UnitTable::instance(), choices).unit);
  }
  return units;
}

bool same_dimension(const Unit& a, const Unit& b, bool angles_count) {
  for (std::size_t i = 0; i < base_units.size(); ++i) {
    if (i == angle && !angles_count) continue;
    if (std::abs(a.dimension[i] - b.dimension[i]) > 1e-9) return false;
  }
  return true;
}

}  // namespace

std::expected<Unit, std::string> parse_unit(std::string_view text) {
  return meanings_of(text).transform([](const auto& units) { return units.front(); });
}

std::string_view take_unit(std::string_view& text) {
  const auto reading = read_unit(text.substr(0, max_unit_bytes), UnitTable::instance(), 0, true);
  return trim(scan::take_bytes(text, reading.length));
}

std::string describe(const Dimension& dimension) {
  std::string text;
  for (std::size_t i = 0; i < base_units.size(); ++i) {
    if (dimension[i] != 0) text += fmt::format(" {}", base_units[i]);
    if (dimension[i] != 0 && dimension[i] != 1) text += fmt::format("^{:g}", dimension[i]);
  }
  return text.empty() ? "a pure number" : text.substr(1);
}

std::expected<double, std::string> convert_unit(double value, std::string_view from,
                                                std::string_view to, Temperature temperature) {
  const auto sources = meanings_of(from);
  if (!sources) return std::unexpected(sources.error());
  const auto targets = meanings_of(to);
  if (!targets) return std::unexpected(targets.error());
  for (const bool angles_count : {true, false}) {
    for (const auto& source : *sources) {
      for (const auto& target : *targets) {
        if (!same_dimension(source, target, angles_count)) continue;
        const double shift =
            temperature == Temperature::Reading ? source.offset - target.offset : 0;
        return value * (source.factor / target.factor) + shift / target.factor;
      }
    }
  }
  const auto are = [&](const char* source, const char* target) {
    return same_dimension(sources->front(), *parse_unit(source), true) &&
           same_dimension(targets->front(), *parse_unit(target), true);
  };
  return std::unexpected(fmt::format(
      "cannot convert {} ({}) to {} ({}){}", quoted(from), describe(sources->front().dimension),
      quoted(to), describe(targets->front().dimension),
      are("J", "J/mol") || are("J/mol", "J")
          ? "; for the energy of one particle, call convert_units first"
          : ""));
}

std::expected<double, std::string> quantity_in(std::string_view quantity, std::string_view unit,
                                               Temperature temperature) {
  const auto plain = plain_notation(quantity);
  std::string_view rest = plain;
  const double sign = scan::take(rest, "-") ? -1 : 1;
  if (sign > 0) scan::take(rest, "+");
  const auto exponent = take_power_of_ten(rest);
  const auto number = exponent ? WrittenNumber{std::pow(10.0, *exponent)} : take_number(rest);
  if (!number) {
    return std::unexpected(fmt::format("{} does not start with a number; write it like \"2.5 {}\"",
                                       quoted(quantity), unit));
  }
  rest = trim(rest);
  auto value = convert_unit(sign * number->value, rest.empty() ? unit : rest, unit, temperature);
  if (value && !std::isfinite(*value)) {
    return std::unexpected(fmt::format("{} is out of range", quoted(quantity)));
  }
  return value;
}

}  // namespace orrery
