#include "grading/comparison.hpp"

#include <algorithm>

#include "grading/expression.hpp"
#include "grading/phrases.hpp"
#include "units/scan.hpp"

namespace orrery::grading {
namespace {

using namespace scan;

// SMILES, or a formula with bonds drawn in, which would pass for algebra: "CC(=O)O".
bool is_molecule(std::string_view text) {
  return text.find_first_not_of("CNOSPHFIBlrcnos0123456789()[]=#@/\\+-.") == std::string::npos &&
         std::ranges::count_if(text, [](char c) { return c == 'C' || c == 'c'; }) >= 2;
}

bool is_other_notation(std::string_view text) {
  return is_molecule(text) || is_genotype(text) ||
         (starts_with_range(text) && !text.contains(" -"));
}

bool looks_like_algebra(std::string_view text) {
  const bool operates = text.find_first_of("+-*/^=<>|!") != std::string::npos ||
                        text.contains("sqrt") ||
                        has_phrase(text, "sin|cos|tan|ln|log|exp|≤|≥|π|ħ|∞");
  // "2x" and "m g h", but not "3D" or "H2O".
  const bool multiplies = text.size() > 1 && (text.contains(' ') || text.contains('_') ||
                                              (is_digit(text[0]) && !is_upper(text.back())));
  const bool is_fraction = text.contains(")/(");
  return (operates || multiplies) && (is_fraction || !has_prose(without_name(text))) &&
         !is_other_notation(text) && is_formula(text);
}

// What looks like algebra may be a name that is written with or without raised and lowered parts:
// "SO_4^2-", "P-6m2", "1s^2 2s^2". But T^2 is never T_2.
bool may_be_name(std::string_view found, std::string_view expected) {
  const bool orbital =
      is_digit(peek(expected)) && std::string_view("spdf").contains(peek(expected, 1));
  const bool swapped = found.contains('^') != expected.contains('^') &&
                       found.contains('_') != expected.contains('_') &&
                       found.contains('^') != found.contains('_');
  return (is_upper(peek(expected)) || orbital) && !swapped &&
         expected.find_first_of("=/") == std::string::npos;
}

// "2mg" may be a mass or a product of symbols; "2 mg" and "2.5mg" are masses.
bool may_be_product(std::string_view quantity) {
  auto rest = without_name(quantity);
  const bool whole_number = !take_any(rest, "-0123456789").empty() && peek(rest) != '.';
  return !whole_number
             ? !quantity.contains('.')
             : peek(rest) != ' ' || (rest.substr(1).contains(' ') && !is_digit(peek(rest, 1)));
}

}  // namespace

bool is_genotype(std::string_view text) {
  while (text.size() >= 2 && is_letter(text[0]) && (text[0] | ' ') == (text[1] | ' ')) {
    text.remove_prefix(2);
    if (!take(text, " x ")) take_any(text, " *");
  }
  return text.empty();
}

AnswerKind kind_of_value(std::string_view plain) {
  if (is_quantity(plain)) return AnswerKind::Quantity;
  return looks_like_algebra(plain) ? AnswerKind::Expression : AnswerKind::Text;
}

Comparison compare_values(std::string_view found, std::string_view expected,
                          std::optional<AnswerKind> kind, const Context& context) {
  const bool told = kind.has_value();
  if (!told) kind = kind_of_value(expected);
  if (found == expected) return {Agreement::Same, "the same as written"};
  const double tolerance = context.options.tolerance;

  if (kind == AnswerKind::Quantity) {
    auto comparison = compare_quantities(found, expected, context);
    if (comparison && comparison->agreement == Agreement::Same) return *comparison;
    if (!told && context.unit.empty() && may_be_product(expected)) {
      auto algebra = compare_formulas(found, expected, 0);
      if (algebra.agreement == Agreement::Same) return algebra;
    }
    if (comparison) return *comparison;
    const bool denies = has_phrase(found, no_value);
    if (auto text = compare_texts(found, expected);
        !told && !denies && text.agreement == Agreement::Same)
      return text;
    if (has_prose(found)) return {Agreement::Unknown, "the answer states no quantity"};
    return {Agreement::Different, "the answer is not one quantity"};
  }
  auto text = compare_texts(found, expected);
  // "mgh" could be a word, until the reply writes "m*g*h".
  const bool algebra =
      kind == AnswerKind::Expression ||
      (!told && !has_prose(expected) && !is_other_notation(expected) && looks_like_algebra(found));
  if (!algebra) return text;
  auto comparison = compare_formulas(found, expected, tolerance);
  if (comparison.agreement == Agreement::Same) return comparison;
  const bool by_text =
      text.agreement == Agreement::Same &&
      (comparison.agreement == Agreement::Unknown || (!told && may_be_name(found, expected)));
  return by_text || kind == AnswerKind::Text ? text : comparison;
}

}  // namespace orrery::grading
