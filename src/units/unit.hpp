#pragma once

#include <array>
#include <expected>
#include <string>
#include <string_view>

// Units in plain, Unicode or LaTeX spelling: "kJ/mol", "m·s⁻²", "\mathrm{J\,K^{-1}}", "10^3 Pa",
// "kilometres per hour". data/units.txt defines them. Everything after a slash is in the
// denominator, so "J/mol K" is J/(mol K). Errors are phrases fit for a user or a model.
namespace orrery {

inline constexpr std::array base_units{"kg", "m", "s", "A", "K", "mol", "cd", "rad", "bit", "dB"};

// The powers of base_units.
using Dimension = std::array<double, base_units.size()>;

// x of this unit is x * factor + offset in base units.
struct Unit {
  double factor = 1;
  double offset = 0;  // only for °C or °F alone: in a compound unit they are differences
  Dimension dimension{};
};

// The usual meaning of `text`. Empty text is the unit of pure numbers.
std::expected<Unit, std::string> parse_unit(std::string_view text);

// Takes the longest unit from the front of text in plain notation, which may go on as prose.
std::string_view take_unit(std::string_view& text);

// Such as "kg m^2 s^-2", or "a pure number".
std::string describe(const Dimension& dimension);

// Whether 10 °C is a reading of 283.15 K or a difference of 10 K.
enum class Temperature { Reading, Difference };

// A symbol with two meanings takes the one that fits: "C" converts to coulombs and to kelvins, "lb"
// to kilograms and to newtons. Failing that, radians are pure numbers.
std::expected<double, std::string> convert_unit(double value, std::string_view from,
                                                std::string_view to,
                                                Temperature temperature = Temperature::Reading);

// The value of a quantity such as "2.5 eV" in `unit`. A bare number is in `unit` already.
std::expected<double, std::string> quantity_in(std::string_view quantity, std::string_view unit,
                                               Temperature temperature = Temperature::Reading);

}  // namespace orrery
