#include "toolkits/common/formula.hpp"

#include <charconv>
#include <cmath>
#include <gemmi/elem.hpp>

#include "base/text.hpp"
#include "toolkits/common/checks.hpp"
#include "toolkits/common/elements.hpp"
#include "units/notation.hpp"
#include "units/scan.hpp"

namespace orrery::toolkits {
namespace {

using namespace scan;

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
    const bool is_actinium =
        text_.starts_with("Ac") && (text_.ends_with('3') || text_.ends_with('4'));
    for (const std::string_view group : {"Ac", "Ts", "PrOH"}) {
      require(!text_.contains(group) || text_.size() == 2 || is_actinium,
              "write {} out in elements: Ac, Ts and Pr would be read as actinium, tennessine and "
              "praseodymium",
              group);
    }
    auto total = adducts();
    require(rest_.find_first_of("+-^") == std::string_view::npos,
            "cannot read \"{}\": a charge comes last, and an adduct is written with \"·\"",
            clip(rest_, 20));
    if (!rest_.empty()) throw unreadable("an element");
    for (const auto& [symbol, count] : total) {
      require(std::isnormal(count), "the count of {} is out of range", symbol);
    }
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
        require(!is_digit(peek(rest_, 1)) || rest_.find('*') < rest_.find_first_of(")]}"),
                "\"{}\" names an isotope, and a formula can hold none but D", clip(rest_, 20));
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
    return symbol == "D" ? symbol : std::string(element_of(symbol).symbol);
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

std::string_view take_last(std::string_view& text, std::string_view bytes) {
  const auto taken = text.substr(text.find_last_not_of(bytes) + 1);
  text.remove_suffix(taken.size());
  return taken;
}

Composition read(std::string_view plain) { return FormulaReader(without_spaces(plain)).whole(); }

// Whether the digits before an ion's sign are its charge, as in Fe3+, or a count, as in NO3-.
bool digits_are_charge(std::string_view stem, std::string_view digits, char sign) {
  if (stem.ends_with(']') || stem.ends_with(' ')) return true;
  const auto atoms = read(stem);
  const bool has_metal = std::ranges::any_of(
      atoms, [](const auto& atom) { return gemmi::Element(atom.first).is_metal(); });
  if (digits.size() == 1 && atoms.size() == 1 && has_metal && sign == '+') return true;
  const bool is_count = sign == '-' || (stem.ends_with('H') && !has_metal);
  require(digits.size() == 1 && atoms.size() > 1 && is_count,
          "in {}{}{} the number may be a count or a charge; write the charge after ^, as in "
          "SO4^2- or I3^-",
          clip(stem, 40), clip(digits, 10), sign);
  return false;
}

// Removes a closing charge: "^(2-)", "^2-", "(2-)", "-2", "--" or "2-".
int take_charge(std::string_view& text) {
  auto stem = text;
  const bool bracketed = !take_last(stem, ")").empty();
  auto digits = take_last(stem, "0123456789");
  const auto signs = take_last(stem, "+-");
  if (signs.empty()) return 0;
  const auto before_sign = stem;
  const bool leads = digits.empty() && !(digits = take_last(stem, "0123456789")).empty();
  const bool marked = !take_last(stem, bracketed ? "^(" : "^").empty();
  if (leads && !marked && (signs.size() > 1 || !digits_are_charge(stem, digits, signs[0]))) {
    stem = before_sign;
    digits = {};
  }
  require(!(signs.contains('+') && signs.contains('-')) && digits.size() < 3 &&
              (digits.empty() || signs.size() == 1) && (marked || !bracketed),
          "cannot read the charge of {}; write it like SO4^2-", clip(text, 40));
  text = trim(stem);
  const int size = digits.empty() ? static_cast<int>(signs.size()) : std::stoi(std::string(digits));
  return signs[0] == '+' ? size : -size;
}

}  // namespace

Species parse_species(std::string_view text) {
  require(text.size() <= max_formula_bytes, "a formula is at most {} bytes long",
          max_formula_bytes);
  const auto plain = plain_notation(replace_all(text, "•", "·"));
  auto rest = trim(plain);
  Species species;
  for (const char* state : {"s", "l", "g", "aq"}) {
    if (const auto mark = fmt::format("({})", state); rest.ends_with(mark)) {
      rest.remove_suffix(mark.size());
      take_last(rest, " _");
      species.state = state;
    }
  }
  species.charge = take_charge(rest);
  if (rest != "e" || species.charge != -1) species.composition = read(rest);
  return species;
}

Composition parse_formula(std::string_view text) {
  auto species = parse_species(text);
  require(species.charge == 0, "leave the charge out of the formula");
  return std::move(species.composition);
}

double atomic_weight(std::string_view symbol) {
  return symbol == "D" ? isotopes_of(element_of("H")).at(1).mass : element_of(symbol).weight;
}

double formula_mass(const Composition& composition) {
  double mass = 0;
  for (const auto& [symbol, count] : composition) mass += count * atomic_weight(symbol);
  return mass;
}

std::string hill_formula(const Composition& composition) {
  std::vector<std::pair<std::string, double>> atoms(composition.begin(), composition.end());
  if (composition.contains("C")) {
    std::ranges::stable_partition(atoms, [](const auto& atom) { return atom.first == "H"; });
    std::ranges::stable_partition(atoms, [](const auto& atom) { return atom.first == "C"; });
  }
  std::string formula;
  for (const auto& [symbol, count] : atoms) {
    if (count != 0) formula += symbol + (count == 1 ? "" : fmt::format("{:.10g}", count));
  }
  return formula;
}

}  // namespace orrery::toolkits
