#include <gtest/gtest.h>

#include <numbers>

#include "units/notation.hpp"
#include "units/unit.hpp"

namespace orrery {
namespace {

TEST(Units, QuantitiesConvertToTheUnitThatIsWanted) {
  EXPECT_DOUBLE_EQ(*quantity_in("2.5 eV", "J"), 2.5 * 1.602176634e-19);
  EXPECT_DOUBLE_EQ(*quantity_in("−1.5 × 10³ g·cm⁻³", "kg/m^3"), -1.5e6);
  EXPECT_DOUBLE_EQ(*quantity_in(R"(10^{-3}\,\mathrm{kcal\,mol^{-1}})", "J/mol"), 4.184);
  EXPECT_DOUBLE_EQ(*quantity_in("7", "nm"), 7);
  EXPECT_DOUBLE_EQ(*quantity_in("4 nV/Hz^(1/2)", "V s^0.5"), 4e-9);
}

TEST(Units, TemperaturesAreReadingsAloneAndDifferencesInCompounds) {
  EXPECT_NEAR(*convert_unit(212, "°F", "°C"), 100, 1e-9);
  EXPECT_DOUBLE_EQ(*convert_unit(10, "°C", "K"), 283.15);
  EXPECT_DOUBLE_EQ(*convert_unit(10, "°C", "K", Temperature::Difference), 10);
  EXPECT_DOUBLE_EQ(*convert_unit(9, "°F/min", "K/min"), 5);
}

TEST(Units, ASymbolTakesTheMeaningThatFits) {
  EXPECT_DOUBLE_EQ(*convert_unit(1, "C", "mA s"), 1000);
  EXPECT_DOUBLE_EQ(*convert_unit(1, "C", "K"), 274.15);
  EXPECT_DOUBLE_EQ(*convert_unit(1, "ms^-1", "Hz"), 1000);
  EXPECT_DOUBLE_EQ(*convert_unit(1, "ms^-1", "km/h"), 3.6);
  EXPECT_DOUBLE_EQ(*convert_unit(1, "W/mK", "W/(cm K)"), 0.01);
  EXPECT_DOUBLE_EQ(*convert_unit(1, "Hz", "rad/s"), 2 * std::numbers::pi);
  EXPECT_DOUBLE_EQ(*convert_unit(1, "rad/s", "1/s"), 1);
  EXPECT_DOUBLE_EQ(*convert_unit(120, "rpm", "1/s"), 2);
}

// Pint lacks these. The values are the IAU's nominal ones, with masses as GM/G.
TEST(Units, SolarAndTerrestrialUnits) {
  EXPECT_NEAR(*convert_unit(1, "M_\\odot", "kg") * 6.6743e-11 / 1.3271244e20, 1, 1e-9);
  EXPECT_NEAR(*convert_unit(1, "Earth masses", "kg") * 6.6743e-11 / 3.986004e14, 1, 1e-9);
  EXPECT_DOUBLE_EQ(*convert_unit(1, "solar radii", "km"), 695700);
}

TEST(Units, ErrorsSayWhatToMend) {
  EXPECT_EQ(quantity_in("2 eV", "nm").error(), R"(cannot convert "eV" (kg m^2 s^-2) to "nm" (m))");
  EXPECT_EQ(parse_unit("kJ/moll").error(),
            R"(unknown unit "moll" in "kJ/moll"; did you mean "mol"?)");
  EXPECT_EQ(parse_unit("ev").error(), R"(unknown unit "ev"; did you mean "eV"?)");
  EXPECT_TRUE(parse_unit("m/(s").error().starts_with("cannot read the unit"));
  EXPECT_TRUE(parse_unit("km^999").error().ends_with("out of range"));
  EXPECT_TRUE(quantity_in("1e999 m", "m").error().ends_with("out of range"));
  EXPECT_TRUE(quantity_in("hot", "K").error().contains("does not start with a number"));
  EXPECT_FALSE(parse_unit(std::string(100'000, '(')));
}

TEST(Notation, LatexAndUnicodeMeetInOneSpelling) {
  EXPECT_EQ(plain_notation(R"($\tfrac12 \hbar\omega_{0} \cdot x^{-2}$)"),
            "((1)/(2)) ħω_(0) * x^(-2)");
  EXPECT_EQ(plain_notation("½ ℏω₀ · x⁻²"), "((1)/(2)) ħω_(0) * x^(-2)");
  EXPECT_EQ(plain_notation("**Answer:** x**2"), "Answer: x^2");
}

}  // namespace
}  // namespace orrery
