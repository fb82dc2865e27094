#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "grading/comparison.hpp"
#include "grading/phrases.hpp"
#include "grading/stated.hpp"
#include "units/notation.hpp"
#include "units/scan.hpp"
#include "units/unit.hpp"

namespace orrery::grading {
namespace {

using namespace scan;

bool has_dimension(std::string_view unit) { return !convert_unit(1, unit, "").has_value(); }

// The unit that is asked for, as a quantity: 1000 J for "10^3 J".
Stated asked_unit(const Context& context) {
  const auto text = context.unit.starts_with("10^") ? context.unit : "1 " + context.unit;
  std::string_view rest = text;
  return take_quantity(rest).value_or(Stated{.value = 1});
}

Stated in_asked_unit(Stated stated, const Stated& asked) {
  if (!stated.unit.empty()) return stated;
  if (!stated.scaled) stated.value *= asked.value;
  stated.unit = asked.unit;
  return stated;
}

bool is_close(double value, double gold, double tolerance) {
  return std::abs(value - gold) <= (tolerance + 1e-12) * std::abs(gold);
}

Comparison by_size(double value, const Stated& gold, double tolerance) {
  const auto unit = gold.unit.empty() ? "" : " " + gold.unit;
  const bool close = is_close(value, gold.value, tolerance);
  return {close ? Agreement::Same : Agreement::Different,
          fmt::format("{:.6g}{} is {}within {:g}% of {:.6g}{}", value, unit, close ? "" : "not ",
                      100 * tolerance, gold.value, unit)};
}

// Nothing if the two measure different things.
std::optional<Comparison> by_conversion(const Stated& found, const Stated& gold,
                                        const Context& context) {
  const auto temperature = context.difference ? Temperature::Difference : Temperature::Reading;
  const auto value = convert_unit(found.value, found.unit, gold.unit, temperature);
  if (!value) return std::nullopt;
  // 0 °C is commonly rounded to 273 K.
  const bool shifted = convert_unit(0, found.unit, gold.unit, temperature) != 0;
  const bool rounded =
      shifted && context.options.tolerance > 0 && std::abs(*value - gold.value) < 0.3;
  // With a dimension no size is negligible: 1.6e-19 C is a whole charge.
  const bool negligible = gold.value == 0 && !has_dimension(gold.unit) &&
                          std::abs(*value) <= context.options.zero_tolerance;
  return by_size(rounded || negligible ? gold.value : *value, gold, context.options.tolerance);
}

// One side has a unit and the other none, and the question asks for none.
Comparison with_one_unit(const Stated& found, const Stated& gold, const Context& context) {
  auto converted = by_conversion(found, gold, context);
  if (converted && converted->agreement == Agreement::Same) return *converted;
  auto plainly = by_size(found.value, gold, context.options.tolerance);
  if (converted) {
    // A bare 35 may stand for 35% or 35°, but 0.35 is a fraction and not 0.35%.
    const bool fraction = (found.unit + gold.unit).contains('%') && std::abs(gold.value) <= 1;
    return fraction ? *converted : plainly;
  }
  if (gold.unit.empty() || gold.value == 0 || plainly.agreement != Agreement::Same) return plainly;
  return {Agreement::Unknown, "the number matches, but it has no unit and none was asked for"};
}

// The words after a value may change it: "5 cubits" is not 5 m, nor "40 m/s north" 40 m/s down.
bool remarks_fit(const Stated& found, const Stated& gold) {
  if (found.remark.empty()) return true;
  if (!gold.remark.empty()) {
    const auto said = lower(found.remark);
    return std::ranges::all_of(split(gold.remark, ' '), [&](std::string_view word) {
      if (word.size() > 3 && word.ends_with('s')) word.remove_suffix(1);
      return starts_with_phrase(word, "of|the") || said.contains(lower(word));
    });
  }
  if (!found.unit.empty() || starts_with_aside(found.remark)) return true;
  // What a pure number counts, but no symbol such as the x of "2x".
  return !has_dimension(gold.unit) && split(found.remark, ' ')[0].size() > 2;
}

// In "12 g C" the C is carbon, and in "20 m/s N" the N is north.
Stated without_false_unit(Stated stated) {
  const auto blank = stated.unit.rfind(' ');
  if (blank == npos) return stated;
  const auto unit = stated.unit.substr(0, blank), last = stated.unit.substr(blank + 1);
  const auto measures = [&](const char* other) { return convert_unit(1, unit, other).has_value(); };
  const bool element = last.size() <= 2 && is_upper(peek(last)) &&
                       std::ranges::any_of(std::array{"g", "mol", "mol/L", "%"}, measures);
  const bool bearing = last.size() == 1 && std::string_view("NSW").contains(last) &&
                       (measures("m") || measures("m/s"));
  if (element || bearing) stated = {stated.value, unit, last, stated.scaled};
  return stated;
}

std::optional<Comparison> compare_one(const Stated& written, const Stated& written_gold,
                                      const Context& context) {
  const auto asked = asked_unit(context);
  auto gold = in_asked_unit(written_gold, asked);
  if (written_gold.scaled && written_gold.unit.empty()) gold.value *= asked.value;
  auto found = in_asked_unit(written, asked);
  if (written.unit.empty() && has_dimension(found.unit) &&
      !convert_unit(1, found.unit, gold.unit)) {
    found = written;  // what the question's text seemed to ask for is about something else
  }
  // Where only a power of ten or a percentage is asked for, the whole value is an answer too.
  if (written.unit.empty() && !context.unit.empty() && !has_dimension(gold.unit)) {
    auto whole = by_conversion(written, gold, context);
    if (whole && whole->agreement == Agreement::Same) return whole;
  }
  auto comparison = found.unit.empty() == gold.unit.empty() ? by_conversion(found, gold, context)
                                                            : with_one_unit(found, gold, context);
  if (gold.remark.empty()) gold.remark = asked.remark;
  if (comparison && comparison->agreement == Agreement::Same && !remarks_fit(written, gold)) {
    return Comparison{Agreement::Unknown,
                      fmt::format("the value matches, but \"{}\" may not", written.remark)};
  }
  return comparison;
}

}  // namespace

bool is_quantity(std::string_view plain) {
  auto text = without_name(plain);
  take_phrase(text, "approximately|about|≈");
  take_blanks(text);
  if (is_letter(peek(text)) && !text.starts_with("sqrt") && !text.starts_with("ln") &&
      !has_phrase(text, "zero")) {
    return false;
  }
  const auto stated = take_quantity(text);
  if (!stated || stated_results(without_name(plain)).size() != 1) return false;
  if (take_phrase(text, "±") && !take_quantity(text)) return false;
  // A few words may say what is counted or which way it points.
  const auto is_wordy = [](char c) { return is_letter(c) || c == ' '; };
  return text.empty() || (text.starts_with(' ') && text.size() > 2 && text.size() < 24 &&
                          std::ranges::all_of(text, is_wordy) && !text.substr(1, 2).contains(' ') &&
                          (has_prose(text) || text.size() == 3 || !stated->unit.empty()));
}

bool holds_one_quantity(std::string_view plain) {
  const auto results = stated_results(without_name(plain));
  return results.size() == 1 && std::isfinite(results[0].value);
}

std::size_t first_that_measures(const std::vector<std::string>& sentences,
                                std::string_view expected, const Context& context) {
  const auto golds = stated_results(without_name(expected));
  if (golds.empty()) return 0;
  const auto unit = in_asked_unit(golds[0], asked_unit(context)).unit;
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    const auto fits = [&](const Stated& result) {
      return !has_dimension(unit) ||
             (result.unit.empty() ? i == 0 : convert_unit(1, result.unit, unit).has_value());
    };
    if (std::ranges::any_of(stated_results(plain_notation(sentences[i])), fits)) return i;
  }
  return 0;
}

std::optional<Comparison> compare_quantities(std::string_view found, std::string_view expected,
                                             const Context& context) {
  const auto golds = stated_results(without_name(expected));
  auto results = stated_results(found);
  if (golds.empty() || results.empty()) return std::nullopt;
  const auto& gold = golds.front();
  const auto is_bare = [](const Stated& stated) { return stated.unit.empty(); };
  const bool wants_dimension = has_dimension(in_asked_unit(gold, asked_unit(context)).unit);
  if (wants_dimension && !std::ranges::all_of(results, is_bare)) std::erase_if(results, is_bare);

  // Of several results, all that measure the right thing must be right.
  std::optional<Comparison> outcome;
  for (const auto& result : results) {
    auto comparison = compare_one(result, gold, context);
    if (!comparison)
      comparison = compare_one(without_false_unit(result), without_false_unit(gold), context);
    if (!comparison) continue;
    if (outcome && outcome->agreement != comparison->agreement) {
      return Comparison{Agreement::Different, "the answer gives several values"};
    }
    outcome = comparison;
  }
  if (outcome) return outcome;
  if (context.unit_is_inferred && gold.unit.empty() &&
      is_close(results.back().value, gold.value, context.options.tolerance)) {
    return Comparison{Agreement::Unknown, "the number matches, but its unit may not"};
  }
  const auto unit = gold.unit.empty() ? asked_unit(context).unit : gold.unit;
  return Comparison{Agreement::Different,
                    fmt::format("{} does not convert to {}", results.back().unit, unit)};
}

}  // namespace orrery::grading
