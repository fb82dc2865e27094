#include "questions/datasets/decimal_commas.hpp"

#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

// Whether `digits` could be a whole number with `mark` between its thousands.
bool is_grouped(std::string_view digits, char mark) {
  const auto groups = split(digits, mark);
  return !groups[0].empty() && groups[0].size() <= 3 && !groups[0].starts_with('0') &&
         std::ranges::all_of(groups | std::views::drop(1), [](auto g) { return g.size() == 3; });
}

// Whether `digits` are a number if `decimal` is the decimal mark and `thousands` the other.
bool is_number(std::string_view digits, char decimal, char thousands) {
  const auto parts = split(digits, decimal);
  if (parts.size() > 2 || (parts.size() == 2 && parts[1].contains(thousands))) return false;
  return !parts[0].contains(thousands) || is_grouped(parts[0], thousands);
}

// A gold that begins with a number that has a point or a comma.
struct Number {
  std::size_t item;
  std::string sign, digits, rest;
  bool with_point = is_number(digits, '.', ',');
  bool with_comma = is_number(digits, ',', '.');
};

// "86400,5" for "86 400,5".
std::string without_blanks_between_thousands(const std::string& gold) {
  const auto whole = std::string_view(gold).substr(0, gold.find_first_of(".,"));
  const auto digits = whole.substr(whole.starts_with('-') ? 1 : 0);
  const bool is_spaced =
      digits.find_first_not_of("0123456789 ") == std::string_view::npos && is_grouped(digits, ' ');
  return is_spaced ? replace_all(whole, " ", "") + gold.substr(whole.size()) : gold;
}

std::optional<Number> leading_number(std::size_t item, std::string_view gold) {
  const auto start = std::min(gold.find_first_not_of("+-"), gold.size());
  const auto end = std::min(gold.find_first_not_of("0123456789.,", start), gold.size());
  const auto digits = gold.substr(start, end - start);
  const auto rest = gold.substr(end);
  // "1,3-butadiene" is a name, and "1, 3" a list.
  if (digits.find_first_of(".,") == std::string_view::npos || rest.starts_with('-') ||
      digits.ends_with(',') || digits.ends_with('.')) {
    return std::nullopt;
  }
  return Number{item, std::string(gold.substr(0, start)), std::string(digits), std::string(rest)};
}

}  // namespace

void settle_decimal_commas(std::vector<Item>& items, const std::vector<RowFacts>& facts,
                           Problems& problems) {
  std::vector<Number> numbers;
  bool shows_points = false;
  bool shows_commas = false;
  for (std::size_t i = 0; i < items.size(); ++i) {
    auto& gold = items[i].gold;
    if (!facts[i].separator || !items[i].question.options.empty() ||
        gold.kind == AnswerKind::Text || !gold.answer.is_string())
      continue;
    gold.answer =
        without_blanks_between_thousands(replace_all(as_text(gold.answer), "\u2212", "-"));
    const auto number = leading_number(i, text_at(gold.answer, ""));
    if (!number || (!number->with_point && !number->with_comma)) continue;
    shows_points |= !number->with_comma;
    shows_commas |= !number->with_point;
    numbers.push_back(*number);
  }
  for (const auto& number : numbers) {
    auto& item = items[number.item];
    const bool has_comma = number.digits.contains(',');
    // Spreadsheets separate with semicolons where they write decimal commas.
    const bool by_semicolons = facts[number.item].separator == ';';
    if (by_semicolons && shows_commas && !shows_points && has_comma) {
      const auto digits = replace_all(replace_all(number.digits, ".", ""), ",", ".");
      item.gold.answer = number.sign + digits + number.rest;
    } else if (number.with_point && (!number.with_comma || (shows_points && !shows_commas))) {
      item.gold.answer = number.sign + replace_all(number.digits, ",", "") + number.rest;
    } else if (has_comma || (by_semicolons && shows_commas)) {
      problems.add(item.place,
                   fmt::format("the answer \"{}\" can be read in two ways; write a decimal point "
                               "and no mark between thousands, or a list as \"1, 2\"",
                               clip(text_at(item.gold.answer, ""), 60)));
    }
  }
}

}  // namespace orrery
