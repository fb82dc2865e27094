#pragma once

#include <string>
#include <string_view>
#include <vector>

// Numbers as questions write them.
namespace orrery::forge {

double rounded(double value, int digits);

// "532", "0.0125", "1.6 × 10^-19".
std::string number_text(double value);
// "30°", "4.7 kΩ".
std::string quantity_text(double value, std::string_view unit);
std::string unit_text(std::string_view unit);

// The sizes of the numbers in a text, in order.
std::vector<double> numbers_in(std::string_view text);

bool is_near(double a, double b, double tolerance);

}  // namespace orrery::forge
