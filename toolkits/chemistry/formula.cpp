#include <charconv>
#include <gemmi/elem.hpp>

#include "base/text.hpp"
#include "toolkits/declare.hpp"
#include "units/notation.hpp"
#include "units/scan.hpp"

namespace orrery::toolkits {
namespace {

using namespace scan;
using Composition = std::map<std::string, double>;

constexpr std::size_t max_formula_bytes = 1000;

void add(Composition& total, const Composition& part, double times) {
  for (const auto& [element, count] : part) total[element] += count * times;
}

// adducts = [count] group ("·" [count] group)*
// group = ((element | "(" adducts ")") [count])+
class FormulaReader {
 public:
  explicit FormulaReader(std::string_view text) : text_(text), rest_(text) {}

  Composition whole() {
    if (is_digit(peek(rest_)) && !text_.contains('*')) throw unreadable("an element");
    auto total = adducts();
    if (rest_.find_first_of("+-^") != std::string_view::npos) {
      throw bad_input("leave the charge out of the formula, and write an adduct with \"·\"");
    }
    if (!rest_.empty()) throw unreadable("an element");
    return total;
  }

 private:
  Error unreadable(std::string_view wanted) const {
    if (rest_.empty()) return bad_input("expected {} at the end of the formula", wanted);
    return bad_input("expected {} at \"{}\"; write it like Ca3(PO4)2 or CuSO4·5H2O", wanted,
                     clip(rest_, 20));
  }

  Composition adducts() {
    Composition total;
    do {
      const double times = to_count(take_any(rest_, "0123456789."));
      add(total, group(), times);
    } while (take(rest_, "*") || take(rest_, "."));
    return total;
  }

  Composition group() {
    Composition total;
    for (;;) {
      Composition part;
      if (const auto bracket = std::string_view("([{").find(peek(rest_));
          bracket != std::string_view::npos) {
        rest_.remove_prefix(1);
        part = adducts();
        if (!take(rest_, std::string_view(")]}").substr(bracket, 1))) {
          throw unreadable("a closing bracket");
        }
      } else if (is_upper(peek(rest_))) {
        part[element()] = 1;
      } else {
        break;
      }
      add(total, part, subscript(total.empty()));
    }
    if (total.empty()) throw unreadable("an element");
    return total;
  }

  std::string element() {
    std::string symbol(take_bytes(rest_, 1));
    symbol += take_while(rest_, is_lower);
    if (symbol == "X" || gemmi::Element(symbol).name() != symbol) {
      throw bad_input("there is no element {}", clip(symbol, 20));
    }
    return symbol;
  }

  // A full stop is a decimal point in Fe0.95O, and joins an adduct in CuSO4.5H2O.
  double subscript(bool first_in_group) {
    if (take(rest_, "_(")) {
      const double count = to_count(take_any(rest_, "0123456789."));
      if (!take(rest_, ")")) throw unreadable("a count");
      return count;
    }
    take(rest_, "_");
    const auto start = rest_;
    const auto whole = take_while(rest_, is_digit);
    auto after = rest_;
    if (whole.empty() || !take(after, ".") || take_while(after, is_digit).empty()) {
      return to_count(whole);
    }
    if (whole != "0" && (after.starts_with("H2O") || after.starts_with('.')))
      return to_count(whole);
    const bool ends = !is_upper(peek(after)) && peek(after) != '(';
    if (!ends && !first_in_group && !text_.contains("0.")) {
      throw bad_input(
          "the full stop may be a decimal point or join an adduct; write \"·\" for an "
          "adduct, or a decimal count as in O_(1.5)");
    }
    rest_ = after;
    return to_count(start.substr(0, start.size() - rest_.size()));
  }

  static double to_count(std::string_view digits) {
    if (digits.empty()) return 1;
    double count = 0;
    const bool read = std::from_chars(digits.begin(), digits.end(), count).ptr == digits.end();
    if (!read || count == 0 || (digits[0] == '0' && is_digit(peek(digits, 1)))) {
      throw bad_input("{} is not a count; is its zero the letter O?", clip(digits, 20));
    }
    return count;
  }

  std::string_view text_;
  std::string_view rest_;
};

// Whether a number that is spaced from the formula `before` can only begin an adduct, as in
// "MgSO4 7H2O". In "H 2O" and "(NH4) 2SO4" it may be a subscript.
bool begins_adduct(std::string_view before, std::string_view rest) {
  take_any(rest, "0123456789. ");
  if (!is_upper(peek(rest)) && peek(rest) != '(' && peek(rest) != '[') return false;
  const auto stem = before.substr(0, before.find_last_not_of("0123456789.", before.size() - 2) + 1);
  const bool has_count = is_digit(before.back()) || (before.ends_with(')') && stem.ends_with("_("));
  return has_count || rest.starts_with("H2O") || rest.starts_with("H_2O") ||
         rest.starts_with("H_(2)O");
}

std::string without_spaces(std::string_view rest) {
  std::string formula;
  while (!rest.empty()) {
    const bool spaced = !take_any(rest, " ").empty() && !formula.empty();
    if (spaced && is_digit(peek(rest)) && !std::string_view("*._([{").contains(formula.back())) {
      if (!begins_adduct(formula, rest)) {
        throw bad_input(
            "the number at \"{}\" may be a subscript or begin an adduct; leave the space out, or "
            "write \"·\" for an adduct",
            clip(rest, 20));
      }
      formula += '*';
    }
    formula += take_bytes(rest, rest.find(' '));
  }
  return formula;
}

std::tuple<double, Composition> molar_mass(const std::string& formula) {
  if (formula.size() > max_formula_bytes) {
    throw bad_input("a formula is at most {} bytes long", max_formula_bytes);
  }
  auto plain = without_spaces(plain_notation(replace_all(formula, "•", "·")));
  for (const std::string_view state : {"(s)", "(l)", "(g)", "(aq)"}) {
    if (plain.ends_with(state)) plain.resize(plain.size() - state.size());
  }
  const auto composition = FormulaReader(plain).whole();
  double mass = 0;
  for (const auto& [element, count] : composition) mass += count * gemmi::Element(element).weight();
  return {mass, composition};
}

const Declare molar_mass_tool(
    molar_mass,
    {.name = "molar_mass",
     .discipline = "chemistry",
     .description = "The molar mass (molecular weight) of a chemical formula, and how many atoms "
                    "of each element it has, at natural isotopic abundance.",
     .inputs = {{"formula", "chemical_formula", "", "Such as Ca3(PO4)2 or CuSO4·5H2O."}},
     .outputs = {{"molar_mass", "molar_mass", "g/mol"}, {"composition", "composition"}},
     .example = R"({"formula": "CuSO4·5H2O"})"});

}  // namespace
}  // namespace orrery::toolkits
