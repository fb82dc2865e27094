#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "grading/estimate.hpp"

// Evaluates mathematics in plain notation, within fixed limits of length, depth and steps.
// Juxtaposition multiplies. Letters are symbols, but for e, i, π and the names of functions.
namespace orrery::grading {

inline constexpr std::size_t max_formula_bytes = 4096;

// Which values the symbols take. The same probe gives a symbol the same value everywhere.
struct Probe {
  unsigned number = 0;
  bool negatives = false;   // otherwise every symbol is positive
  double max_rounding = 0;  // how far off, relatively, a rounded decimal such as 0.707 may be
  std::set<std::string>* symbols = nullptr;  // if set, it collects the names that are met
};

// Nothing unless all of `plain` is an expression.
std::optional<Estimate> evaluate(std::string_view plain, const Probe& probe);

// "10-30 s" states a range, where "1 - 1/e" and "1 - 2x" subtract.
bool starts_with_range(std::string_view plain);

// Takes the longest real expression without symbols from the front: "3/4" from "3/4 m/s". A stated
// uncertainty is taken and dropped.
std::optional<double> take_value(std::string_view& plain);

}  // namespace orrery::grading
