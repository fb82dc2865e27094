#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "grading/answer.hpp"
#include "grading/grade.hpp"

// Comparing an answer that was found with the expected one. Both are in plain notation.
namespace orrery::grading {

struct Comparison {
  Agreement agreement = Agreement::Unknown;
  std::string reason;
};

// What the question says about its answer.
struct Context {
  Context(const Question& question, const GradingOptions& options);

  GradingOptions options;
  std::string unit;         // of bare numbers, as "kJ" or "10^(3) J"; empty if none is asked for
  bool unit_is_inferred;    // from the question's text, which may have meant it for something else
  bool difference = false;  // a temperature in the answer is a rise or a fall
  bool interval = false;    // (a, b) and [a, b] differ, as two vectors would not
};

bool is_quantity(std::string_view plain);
bool holds_one_quantity(std::string_view plain);
// The index of the first sentence with a quantity that could be `expected`, whatever its size; or
// 0. A bare number counts only in the first.
std::size_t first_that_measures(const std::vector<std::string>& sentences,
                                std::string_view expected, const Context& context);
// Nothing if `found` states no quantity.
std::optional<Comparison> compare_quantities(std::string_view found, std::string_view expected,
                                             const Context& context);

// An expression, an equation or an inequality.
bool is_formula(std::string_view plain);
// "2x" from "y = 2x" or "f(x) = 2x"; anything else as it is.
std::string_view without_name(std::string_view plain);
Comparison compare_formulas(std::string_view found, std::string_view expected, double tolerance);

Comparison compare_texts(std::string_view found, std::string_view expected);

// "AaBb", or a cross such as "Bb * bb".
bool is_genotype(std::string_view text);

// Told from its form: Quantity, Expression or Text.
AnswerKind kind_of_value(std::string_view plain);
// Two answers without parts. Where `kind` is not given, the form of `expected` decides.
Comparison compare_values(std::string_view found, std::string_view expected,
                          std::optional<AnswerKind> kind, const Context& context);

}  // namespace orrery::grading
