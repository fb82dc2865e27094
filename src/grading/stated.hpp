#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Reading quantities out of text in plain notation.
namespace orrery::grading {

struct Stated {
  double value = 0;
  std::string unit;     // as written; empty for a bare number
  std::string remark;   // the words that follow: an unknown unit, what is counted, a direction
  bool scaled = false;  // written with a power of ten of its own
};

std::optional<Stated> take_quantity(std::string_view& text);

// Whether `text` starts with a word such as "at" or "because", which no unit is.
bool starts_with_aside(std::string_view text);

// The quantities that `text` puts forward, without those that it works from or explains with: 40 J
// from "With m = 5 kg, E = 0.5 * 5 * 4^2 = 40 J at 4 m/s". Several if it lists or hedges.
std::vector<Stated> stated_results(std::string_view text);

}  // namespace orrery::grading
