#include "grading/stated.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.hpp"
#include "grading/expression.hpp"
#include "grading/phrases.hpp"
#include "units/number.hpp"
#include "units/scan.hpp"
#include "units/unit.hpp"

namespace orrery::grading {
namespace {

using namespace scan;

constexpr std::size_t max_stated_bytes = 2048;

constexpr std::array number_words{"zero",  "one",   "two",  "three", "four",   "five",  "six",
                                  "seven", "eight", "nine", "ten",   "eleven", "twelve"};

// Words that open a remark on the result, or the conditions that it holds under.
constexpr std::string_view asides =
    "with|assuming|because|since|given|using|where|when|if|for|at|after|before|which|as|from|of|"
    "in|per|on|over|to|by|based|rounded|while|whereas|compared|due|above|below|along|under|not|"
    "rather than|instead of";
constexpr std::string_view links =
    "=|≈|:|is|are|was|be|equals|equal to|get|gives|yields|obtain|find|about|approximately|roughly|"
    "around|nearly|exactly|comes to";
constexpr std::string_view conditions =
    "with|since|because|given|using|if|assuming|for|at|when|as|after";
constexpr std::string_view conclusions = "so|thus|therefore|hence|then|giving|⇒|→";
constexpr std::string_view bounds = "not|than|<|>|≤|≥|≠|at least|at most|instead of|±";

double number(std::string_view digits) { return take_number(digits)->value; }

// "two", "1 in 4", "2 1/2", "2((1)/(2))" and the decimal comma of "2,5" would be read otherwise in
// a formula.
std::optional<double> take_prose_number(std::string_view& text) {
  for (std::size_t i = 0; i < number_words.size(); ++i) {
    auto rest = text;
    if (!take_phrase(rest, number_words[i]) || peek(rest) == '-') continue;
    if (starts_with_phrase(rest, "of|hundred|half|third|thirds|quarter|quarters")) break;
    text = rest;
    return i;
  }
  auto rest = text;
  const double sign = take(rest, "-") ? -1 : 1;
  const auto whole = take_while(rest, is_digit);
  if (whole.empty() || whole.size() > 9) return std::nullopt;
  if (take(rest, ",")) {
    const auto decimals = take_while(rest, is_digit);
    if (decimals.empty() || (decimals.size() == 3 && whole != "0") || peek(rest) == ',') return {};
    const auto dotted = fmt::format("{}.{}{}", whole, decimals, rest);
    std::string_view unread = dotted;
    const double value = take_number(unread)->value;
    text.remove_prefix(text.size() - unread.size());
    return sign * value;
  }
  if (take_phrase(rest, "in |out of ")) {
    const auto total = take_number(rest);
    if (!total) return std::nullopt;
    text = rest;
    return sign * number(whole) / total->value;
  }
  take_blanks(rest);
  const bool bracketed = take(rest, "((");
  const auto top = take_while(rest, is_digit);
  if (top.empty() || top.size() > 2 || !take(rest, bracketed ? ")/(" : "/")) return std::nullopt;
  const auto bottom = take_while(rest, is_digit);
  if (bottom.empty() || bottom.size() > 2 || (bracketed && !take(rest, "))"))) return std::nullopt;
  if (number(top) >= number(bottom)) return std::nullopt;
  text = rest;
  return sign * (number(whole) + number(top) / number(bottom));
}

void take_scale_word(std::string_view& text, Stated& stated) {
  auto rest = text;
  take_blanks(rest);
  if (!starts_with_phrase(rest, "thousand|million|billion|trillion")) return;
  stated.value *= parse_unit(take_while(rest, is_letter))->factor;
  stated.scaled = true;
  text = rest;
}

// The rest of "2 h 30 min" or "30° 15'".
void take_smaller_parts(std::string_view& text, Stated& stated) {
  for (double last = stated.value; !stated.unit.empty() && last == std::round(last);) {
    auto rest = text;
    take_phrase(rest, "and");
    take_blanks(rest);
    const auto number = take_number(rest);
    if (!number) return;
    std::string_view unit = take_phrase(rest, "''|\"") ? "arcsec" : take(rest, "'") ? "arcmin" : "";
    if (unit.empty()) unit = take_unit(rest);
    const auto size = convert_unit(1, unit, stated.unit, Temperature::Difference);
    if (unit.empty() || !size || *size >= 1 || *size * number->value >= 1) return;
    last = number->value;
    stated.value += std::copysign(*size * number->value, stated.value);
    text = rest;
  }
}

std::string remark_at(std::string_view text) {
  take_any(text, " *");
  if (starts_with_greek(text)) return std::string(take_character(text));
  const auto words = take_while(text, [](char c) { return is_letter(c) || c == ' '; });
  return std::string(
      trim(words.substr(0, find_phrase(words, "or|and|but|so|because|since|which|is|are"))));
}

bool may_start_quantity(std::string_view gap, std::string_view rest, bool first) {
  const char before = peek(gap, gap.size() - 1);
  if (is_alphanumeric(before) || std::string_view("_^.,").contains(before)) {
    return before == ',' && !is_digit(peek(gap, gap.size() - 2));
  }
  if (gap.ends_with("_(") || gap.ends_with("^(") || gap.ends_with("^(-") || gap.ends_with("^-")) {
    return false;
  }
  // After another quantity, a sign makes a range or a sum.
  if (peek(rest) == '-' || peek(rest) == '+') return first || !trim(gap).empty();
  // "one" and "e" are mostly not numbers.
  const bool stands_out = trim(gap).empty() || ends_with_phrase(gap, links);
  return peek(rest) != ' ' && (!is_letter(peek(rest)) || stands_out);
}

// Follows a sentence from quantity to quantity by the words between them.
class Results {
 public:
  // False when the rest of the text only explains.
  bool add(std::string_view gap, const Stated& stated) {
    if (ends_with_phrase(gap, bounds)) return true;
    const bool alternative = !results_.empty() && is_alternative(gap);
    if (alternative) {
      if (auto& last = results_.back(); last.unit.empty()) last.unit = stated.unit;
      results_.push_back(stated);
      return true;
    }
    const bool concludes = has_phrase(gap, conclusions);
    const bool opens_aside = has_phrase(gap, asides) || (!results_.empty() && gap.contains('('));
    if (concludes) firm_ = false;
    if (firm_ && opens_aside) return false;
    const bool linked = ends_with_phrase(gap, links);
    const bool listed = has_phrase(gap, "and|or|,|;|but");
    const auto is_rival = [&](const Stated& other) {
      return convert_unit(1, other.unit, stated.unit).has_value();
    };
    // "Since m is 5 kg and v is 4 m/s" and "at t = 2 s" are yet to be followed by the result.
    const auto clause = gap.substr(gap.rfind(',') + 1);
    const bool condition =
        starts_with_phrase(clause, conditions) || (conditional_ && has_phrase(clause, "and")) ||
        (ends_with_phrase(gap, "=") && has_phrase(tail(gap, 16), "at|from|to|when|if"));
    if (concludes || (linked && !(firm_ && listed)) || (conditional_ && !condition))
      results_.clear();
    if (!firm_ && opens_aside && !has_phrase(gap, "to") && std::ranges::any_of(results_, is_rival))
      return true;
    if (!firm_) std::erase_if(results_, is_rival);
    results_.push_back(stated);
    conditional_ = !firm_ && condition;
    firm_ = firm_ || (!conditional_ && (linked || trim(gap).empty()));
    return true;
  }

  std::vector<Stated> all() && { return std::move(results_); }

 private:
  static bool is_alternative(std::string_view gap) {
    if (auto rest = gap; take_phrase(rest, "-|to|and|:") && trim(rest).empty()) return true;
    return has_phrase(gap, "or|maybe|possibly|perhaps|alternatively") && gap.size() < 40;
  }

  std::vector<Stated> results_;
  bool firm_ = false;  // the text has said that something is its result
  bool conditional_ = false;
};

// Whether an equals sign follows in the same clause, and not within a remark in brackets.
bool result_follows(std::string_view rest) {
  int depth = 0;
  for (std::size_t i = 0; i < rest.size(); ++i) {
    if (rest[i] == '(') ++depth;
    if (rest[i] == ')' && depth > 0) --depth;
    if (depth > 0) continue;
    const auto here = rest.substr(i);
    if (here.starts_with('=') || here.starts_with("≈")) return true;
    if (here.starts_with(", ") || here.starts_with(';')) return false;
    if (here[0] == ' ' &&
        (starts_with_phrase(here, asides) || starts_with_phrase(here, "and|or|but|so|is")))
      return false;
  }
  return false;
}

// Whether a quantity is part of a calculation, as in "5 kg * 4 m/s" or "2/x".
bool is_operand(std::string_view gap, const Stated& stated, std::string_view rest) {
  constexpr std::string_view operations = "times|divided by|multiplied by|plus";
  // A star on each side is emphasis.
  if (gap.ends_with('*') && undecorated(rest) == "*") return false;
  if (ends_with_phrase(gap, "*|/|+|/(|((") || ends_with_phrase(gap, operations)) return true;
  if (result_follows(rest)) return true;
  // "3 times" alone, and "3 times as large", are results.
  if (auto after = rest; take_phrase(after, operations)) return is_digit(peek(trim(after)));
  if (stated.unit.empty()) return starts_with_phrase(rest, "*|/|+|±|^|!");
  return take_phrase(rest, "*|/|+") && is_digit(peek(trim(rest)));
}

}  // namespace

std::optional<Stated> take_quantity(std::string_view& text) {
  auto rest = text;
  const bool minus = take_phrase(rest, "minus |negative ");
  auto value = take_prose_number(rest);
  if (!value) value = take_value(rest);
  if (!value) return std::nullopt;
  const auto written = text.substr(0, text.size() - rest.size());
  Stated stated{.value = minus ? -*value : *value};
  const auto e = written.find_first_of("eE");
  stated.scaled = written.contains("10^") || (e < written.size() && is_digit(peek(written, e - 1)));
  take_scale_word(rest, stated);
  if (rest.starts_with(" * ") && !is_digit(peek(rest, 3))) rest.remove_prefix(2);
  constexpr std::string_view shares =
      "wt%|wt.%|wt %|wt. %|at%|at.%|at. %|vol%|vol.%|mol%|mol %|mass%";
  stated.unit = take_phrase(rest, shares) ? "%" : take_unit(rest);
  if (auto inner = rest; stated.unit.empty() && take(inner, " [")) {
    stated.unit = take_unit(inner);
    if (take(inner, "]")) rest = inner;
  }
  take_smaller_parts(rest, stated);
  stated.remark = remark_at(rest);
  text = rest;
  return stated;
}

bool starts_with_aside(std::string_view text) {
  return starts_with_phrase(text, asides) || starts_with_phrase(text, links);
}

std::vector<Stated> stated_results(std::string_view text) {
  text = valid_utf8_prefix(text.substr(0, max_stated_bytes));
  // The numbers in "it diverges for p = 2" are no result.
  if (const auto at = find_phrase(text, no_value);
      at < text.size() && !has_phrase(text.substr(at), "so|thus|therefore|hence|but")) {
    text = text.substr(0, at);
  }
  Results results;
  std::size_t after_quantity = 0;
  std::size_t after_result = 0;
  for (std::size_t at = 0; at < text.size();) {
    const auto gap = text.substr(after_quantity, at - after_quantity);
    auto rest = text.substr(at);
    const auto stated =
        may_start_quantity(gap, rest, after_quantity == 0) ? take_quantity(rest) : std::nullopt;
    if (!stated) {
      ++at;
      continue;
    }
    const auto lead = text.substr(after_result, at - after_result);
    at = after_quantity = text.size() - rest.size();
    const bool withdrawn = starts_with_phrase(rest, "or more|or less|is wrong|is incorrect|is not");
    if (withdrawn || is_operand(gap, *stated, rest)) continue;
    if (!results.add(lead, *stated)) break;
    after_result = at;
  }
  return std::move(results).all();
}

}  // namespace orrery::grading
