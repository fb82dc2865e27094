#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "base/text.hpp"
#include "units/number.hpp"
#include "units/scan.hpp"
#include "units/table.hpp"

namespace orrery {
namespace {

using namespace scan;

constexpr int max_unit_depth = 8;

// Symbols that people run together, as in "Nm", "kWh" and "JK^-1".
constexpr std::array joined_last{"mol", "kg", "cm", "hr", "m", "s", "h", "g", "K", "L"};
constexpr std::string_view joined_first = "NJWVACKTLΩmgla";

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// Letters, and the signs that unit symbols hold.
std::string_view take_word(std::string_view& text) {
  const auto start = text;
  if (!take(text, "%") && !take(text, "‰")) {
    take(text, "°");
    while (!take_while(text, is_letter).empty() || take(text, "μ") || take(text, "Ω") ||
           take(text, "Å") || take(text, "å") || take(text, "ö")) {
    }
  }
  return start.substr(0, start.size() - text.size());
}

// A subscript without its marks: "0" from "_(0)", as in the Bohr radius.
std::string_view take_subscript(std::string_view& text) {
  if (take(text, "⊙") || take(text, "_⊙") || take(text, "_(⊙)")) return "sun";
  if (take(text, "⊕") || take(text, "_⊕") || take(text, "_(⊕)")) return "earth";
  if (!take(text, "_")) return "";
  const bool bracketed = take(text, "(");
  const auto subscript = take_while(text, is_alphanumeric);
  if (bracketed) take(text, ")");
  return subscript;
}

std::optional<double> take_decimal(std::string_view& text) {
  double value = 0;
  if (!is_digit(peek(text, peek(text) == '-' ? 1 : 0))) return std::nullopt;
  const auto* end = std::from_chars(text.begin(), text.end(), value, std::chars_format::fixed).ptr;
  take_bytes(text, end - text.begin() - (end[-1] == '.' ? 1 : 0));
  return value;
}

class Reader {
 public:
  Reader(std::string_view text, const UnitTable& table, unsigned choices, bool prose)
      : rest_(text), table_(table), choices_(choices), prose_(prose) {}

  UnitReading read() {
    const auto size = rest_.size();
    const auto unit = quotient(0);
    return {unit.value_or(Unit{}), size - rest_.size(), ambiguous_};
  }

 private:
  std::optional<Unit> quotient(int depth) {
    std::optional<Unit> result;
    double side = 1;
    while (true) {
      const auto before = rest_;
      take_blanks(rest_);
      const bool divides = take(rest_, "/") || take(rest_, "per ");
      const bool hyphen = before.starts_with('-') || before.starts_with('.');
      const bool joins =
          result && !divides &&
          (take(rest_, "*") || (!hyphen && take(rest_, ". ")) || (hyphen && take_joint()));
      if (divides) side = -1;
      if (!hyphen) take_blanks(rest_);
      const auto next = factor(depth, !result && !divides, divides || joins);
      if (!next) {
        rest_ = before;
        return result;
      }
      result = result || divides ? product(result.value_or(Unit{}), *next, side) : *next;
    }
  }

  bool take_joint() { return take(rest_, "-") || take(rest_, "."); }

  std::optional<Unit> factor(int depth, bool first, bool after_operator) {
    if (first && (rest_.starts_with("1/") || rest_.starts_with("1)") || rest_.starts_with("1 /"))) {
      rest_.remove_prefix(1);
      return Unit{};
    }
    if (const auto exponent = first || after_operator ? take_power_of_ten(rest_) : std::nullopt) {
      return product({}, {.factor = 10}, *exponent);
    }
    // In prose, "5 m (s)" is a length and a remark.
    if (depth < max_unit_depth && (!prose_ || after_operator || first || peek(rest_, 1) == '(') &&
        take(rest_, "(")) {
      const auto inner = quotient(depth + 1);
      take_blanks(rest_);
      if (!inner || !take(rest_, ")")) return std::nullopt;
      return raised(*inner, take_exponent(false));
    }
    double power = 1;
    if (take(rest_, "square ") || take(rest_, "sq ") || take(rest_, "sq. ")) power = 2;
    if (take(rest_, "cubic ") || take(rest_, "cu ")) power = 3;
    if (take(rest_, "inverse ") || take(rest_, "reciprocal ")) power = -1;
    return named(power, first, after_operator);
  }

  static Unit raised(const Unit& unit, double power) {
    return power == 1 ? unit : product({}, unit, power);
  }

  // The longest name of up to three words: "degrees Celsius", "light-year", "mm Hg", "k Ω".
  std::string take_name() {
    std::string name(take_word(rest_));
    if (const auto subscript = take_subscript(rest_); !subscript.empty()) {
      return name.append("_").append(subscript);
    }
    std::string longer = name;
    auto ahead = rest_;
    for (int words = 1; words < 3 && (take(ahead, " ") || take(ahead, "-")); ++words) {
      const auto word = take_word(ahead);
      if (word.empty()) break;
      const bool one_symbol = words == 1 && (is_one_of(name, {"μ", "°"}) ||
                                             (word == "Ω" && is_one_of(name, {"k", "M", "G"})));
      longer.append(one_symbol ? "" : "_").append(word);
      if (table_.meanings(longer).empty()) continue;
      name = longer;
      rest_ = ahead;
    }
    return name;
  }

  bool is_prose(std::string_view name, bool first) const {
    if (is_one_of(name, {"as", "am", "us", "has", "dam", "As"})) return !first || name != "us";
    if (name != "in") return false;
    const bool word_follows = peek(rest_) == ' ' && !is_one_of(rest_.substr(1, 2), {"/ ", "* "});
    return word_follows && !(first && (rest_.starts_with(" (") || rest_.starts_with(" or ")));
  }

  std::optional<Unit> named(double power, bool first, bool after_operator) {
    const auto name = take_name();
    if (name.empty() || starts_with_accent(rest_) || peek(rest_) == '\'') return std::nullopt;
    if (prose_ && !after_operator && is_prose(name, first)) return std::nullopt;
    // "m2" is an area, but "N2" is nitrogen.
    const double exponent = take_exponent(is_lower(name.back()) || peek(rest_) == '-');
    if (is_digit(peek(rest_)) && name != "°") return std::nullopt;  // 48°36' has minutes.

    std::vector<Unit> meanings;
    for (const auto& unit : table_.meanings(name)) meanings.push_back(raised(unit, exponent));
    if (meanings.empty() || name == "ms" || name == "mK") add_joined(name, exponent, meanings);
    if (meanings.empty()) return std::nullopt;
    if (meanings.size() == 1 || ambiguous_ == 8) return raised(meanings[0], power);
    const bool second = ((choices_ >> ambiguous_) & 1U) != 0;
    ++ambiguous_;
    return raised(meanings[second ? 1 : 0], power);
  }

  // The exponent belongs to the last symbol alone.
  void add_joined(std::string_view name, double exponent, std::vector<Unit>& meanings) const {
    for (const std::string_view last : joined_last) {
      if (!name.ends_with(last) || name == last) continue;
      const auto head = name.substr(0, name.size() - last.size());
      const auto units = table_.meanings(head);
      if (units.empty() || head.size() > 4 || !joined_first.contains(head.back())) continue;
      meanings.push_back(product(units.front(), table_.meanings(last).front(), exponent));
      return;
    }
  }

  double take_exponent(bool without_caret) {
    if (take(rest_, " squared")) return 2;
    if (take(rest_, " cubed")) return 3;
    auto ahead = rest_;
    take_blanks(ahead);
    std::optional<double> exponent;
    if (take(ahead, "^")) {
      const auto opened = take_any(ahead, "( ");
      exponent = take_decimal(ahead);
      if (exponent && opened.contains('(')) exponent = rest_of_fraction(*exponent, ahead, opened);
    } else if (ahead = rest_; without_caret) {
      exponent = take_decimal(ahead);
      if (rest_.size() - ahead.size() > (peek(rest_) == '-' ? 2U : 1U)) exponent.reset();
    }
    if (exponent) rest_ = ahead;
    return exponent.value_or(1);
  }

  // What follows the first number of "(-1)", "(1/2)" or "(((1)/(2)))".
  static std::optional<double> rest_of_fraction(double top, std::string_view& text,
                                                std::string_view opened) {
    auto open = std::ranges::count(opened, '(');
    while (open > 0 && take(text, ")")) --open;
    if (open > 0 && take(text, "/")) {
      if (take(text, "(")) ++open;
      const auto bottom = take_decimal(text);
      if (!bottom || *bottom == 0) return std::nullopt;
      top /= *bottom;
    }
    while (open > 0 && take(text, ")")) --open;
    return open == 0 ? std::optional(top) : std::nullopt;
  }

  std::string_view rest_;
  const UnitTable& table_;
  unsigned choices_;
  bool prose_;
  int ambiguous_ = 0;
};

}  // namespace

UnitReading read_unit(std::string_view plain, const UnitTable& table, unsigned choices,
                      bool prose) {
  return Reader(plain, table, choices, prose).read();
}

}  // namespace orrery
