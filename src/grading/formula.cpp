#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "base/text.hpp"
#include "grading/comparison.hpp"
#include "grading/expression.hpp"
#include "grading/phrases.hpp"
#include "units/scan.hpp"

// Two formulas are equivalent when they agree wherever they are probed. Symbols are positive, as
// most in science are, unless an absolute value says that their sign matters.
namespace orrery::grading {
namespace {

using namespace scan;

constexpr unsigned probes = 32;
constexpr int enough_probes = 4;
constexpr std::size_t max_sides = 12;

// "a < b ≤ c" has three sides and the signs "<l". Signs of "greater" are turned into "less".
struct Relation {
  std::vector<std::string_view> sides;
  std::string signs;

  bool is_equation() const { return signs.find_first_not_of('=') == std::string::npos; }
};

Relation read_relation(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, char>, 9> signs{{{"<=", 'l'},
                                                                    {">=", 'g'},
                                                                    {"≤", 'l'},
                                                                    {"≥", 'g'},
                                                                    {"<", '<'},
                                                                    {">", '>'},
                                                                    {"=", '='},
                                                                    {"≈", '='},
                                                                    {"≠", 'n'}}};
  Relation relation;
  for (std::size_t i = 0; i < text.size() && relation.sides.size() < max_sides;) {
    const auto* sign = std::ranges::find_if(
        signs, [&](const auto& entry) { return text.substr(i).starts_with(entry.first); });
    if (sign == signs.end()) {
      ++i;
      continue;
    }
    if (const auto side = trim(take_bytes(text, i)); !side.empty() || sign->second != '=') {
      relation.sides.push_back(side);
      relation.signs += sign->second;
    }
    text.remove_prefix(sign->first.size());
    i = 0;
  }
  relation.sides.push_back(trim(text));
  if (relation.signs.find_first_of(">g") != std::string::npos &&
      relation.signs.find_first_of("<l") == std::string::npos) {
    std::ranges::reverse(relation.sides);
    std::ranges::reverse(relation.signs);
    std::ranges::replace(relation.signs, '>', '<');
    std::ranges::replace(relation.signs, 'g', 'l');
  }
  return relation;
}

// Such as "E", "v_(max)", "ΔH°", "f(x, y)", "[H^+]", "dy/dx" or "the period T".
bool is_name(std::string_view side) {
  if (side.empty() || is_digit(side[0]) || side[0] == '-') return false;
  if (side.starts_with("d") || side.starts_with("((d")) return side.size() < 16;
  int depth = 0;
  char previous = '\0';
  for (const char c : side) {
    if (c == '(' || c == '[') ++depth;
    if (c == ')' || c == ']') --depth;
    const bool power = previous == '^' && c != '*';
    if (c == '/' || (depth == 0 && (c == '+' || c == '-')) || (power && side[0] != '[')) {
      return false;
    }
    previous = c;
  }
  return true;
}

// Counts the probes that agree. Those that stay real decide, if there are enough of them, because
// equal formulas can fall on different branches of a complex root.
class Tally {
 public:
  void add(const Estimate& a, const Estimate& b) {
    if (std::isnan(std::abs(a.value)) != std::isnan(std::abs(b.value))) ++one_sided_;
    if (std::isnan(std::abs(a.value) + std::abs(b.value))) return;
    const double allowed =
        1.001 * std::max(a.error, b.error) + 1e-10 * std::max(std::abs(a.value), std::abs(b.value));
    auto& count = a.left_reals || b.left_reals ? complex_ : real_;
    ++(std::abs(a.value - b.value) <= allowed ? count.same : count.different);
  }

  Agreement result() const {
    const auto& count = real_.different > 0 || real_.same >= enough_probes ? real_ : complex_;
    if (count.different > 0 || one_sided_ == probes) return Agreement::Different;
    return count.same >= enough_probes ? Agreement::Same : Agreement::Unknown;
  }

 private:
  struct Count {
    int same = 0;
    int different = 0;
  };
  Count real_;
  Count complex_;
  unsigned one_sided_ = 0;
};

Agreement equal_sides(std::string_view a, std::string_view b, Probe probe) {
  Tally tally;
  for (; probe.number < probes; ++probe.number) {
    const auto x = evaluate(a, probe);
    const auto y = evaluate(b, probe);
    if (!x || !y) return Agreement::Unknown;
    tally.add(*x, *y);
  }
  return tally.result();
}

// Whether left minus right is in a fixed ratio in both: a positive one for inequalities.
bool are_proportional(const Relation& a, const Relation& b, Probe probe) {
  Tally tally;
  std::optional<Estimate> first;
  for (; probe.number < probes; ++probe.number) {
    const std::array sides{evaluate(a.sides[0], probe), evaluate(a.sides[1], probe),
                           evaluate(b.sides[0], probe), evaluate(b.sides[1], probe)};
    if (std::ranges::contains(sides, false, &std::optional<Estimate>::has_value)) return false;
    const auto top = combine(*sides[0], *sides[1], std::minus());
    const auto bottom = combine(*sides[2], *sides[3], std::minus());
    const auto is_nonzero = [](const Estimate& x) { return std::abs(x.value) > 4 * x.error; };
    if (!is_nonzero(top) || !is_nonzero(bottom)) continue;
    auto ratio = combine(top, bottom, std::divides());
    if (!a.is_equation() && ratio.value.real() <= 0) return false;
    if (!first || ratio.error < first->error)
      std::swap(ratio, first ? *first : first.emplace(ratio));
    tally.add(ratio, *first);
  }
  return tally.result() == Agreement::Same;
}

Agreement equal_relations(const Relation& a, const Relation& b, const Probe& probe) {
  if (a.signs != b.signs) return Agreement::Different;
  if (a.sides.size() == 2) {
    if (are_proportional(a, b, probe)) return Agreement::Same;
    // An equation can be rearranged in more ways than by a factor.
    return equal_sides(a.sides[0], b.sides[0], probe) == Agreement::Same ? Agreement::Different
                                                                         : Agreement::Unknown;
  }
  for (std::size_t i = 0; i < a.sides.size(); ++i) {
    const auto agreement = equal_sides(a.sides[i], b.sides[i], probe);
    if (agreement != Agreement::Same) return agreement;
  }
  return Agreement::Same;
}

// The sides that give a value: all but the name in "E = mc^2 = 9e16". None for other relations.
std::vector<std::string_view> values_of(const Relation& relation) {
  if (relation.signs.empty()) return relation.sides;
  if (!relation.is_equation() || (relation.sides.size() == 2 && !is_name(relation.sides[0]))) {
    return {};
  }
  return {relation.sides.begin() + 1, relation.sides.end()};
}

Agreement equal_formulas(const Relation& found, const Relation& expected, const Probe& probe) {
  const auto wanted = values_of(expected);
  auto given = values_of(found);
  // A reply may restate what was asked, as in "x^2 - 1 = (x+1)(x-1)".
  if (given.empty() && found.is_equation() && expected.signs.empty() && found.sides[1] != "0") {
    given = {found.sides[1]};
  }
  auto agreement = Agreement::Unknown;
  for (const auto a : given) {
    for (const auto b : wanted) {
      const auto one = equal_sides(a, b, probe);
      if (one == Agreement::Same) return one;
      if (one == Agreement::Different) agreement = one;
    }
  }
  if (found.signs.empty() || expected.signs.empty()) return agreement;
  const auto whole = equal_relations(found, expected, probe);
  return whole == Agreement::Unknown ? agreement : whole;
}

// Whether each has a symbol that the other lacks, as k T and k_B T do.
bool may_differ_in_names(std::string_view a, std::string_view b) {
  std::set<std::string> in_a, in_b;
  evaluate(a, {.symbols = &in_a});
  evaluate(b, {.symbols = &in_b});
  return !std::ranges::includes(in_a, in_b) && !std::ranges::includes(in_b, in_a);
}

// The formula in "The period is 2π sqrt(L/g), where L is the length".
std::string_view without_prose(std::string_view text) {
  text = text.substr(0, find_phrase(text, "where|with|for|since|because|assuming|which|when"));
  constexpr std::string_view links = "is|are|be|equals|by|get|gives|obtain|find|:";
  for (auto at = find_phrase(text, links); at < text.size(); at = find_phrase(text, links)) {
    text.remove_prefix(at);
    take_phrase(text, links);
  }
  take_phrase(text, "simply|just|exactly|therefore|thus|so|hence|approximately");
  if (const auto remark = text.rfind(" (");
      remark < text.size() && has_prose(text.substr(remark))) {
    text = text.substr(0, remark);
  }
  while (text.ends_with(' ') || text.ends_with('(')) text.remove_suffix(1);
  take(text, ",");
  return undecorated(text);
}

}  // namespace

bool is_formula(std::string_view plain) {
  const auto relation = read_relation(plain);
  const auto values = values_of(relation);
  return std::ranges::all_of(values.empty() ? relation.sides : values,
                             [](auto side) { return evaluate(side, {}).has_value(); });
}

std::string_view without_name(std::string_view plain) {
  const auto relation = read_relation(plain);
  const bool named = relation.is_equation() &&
                     (relation.signs.empty() || is_name(relation.sides[0])) &&
                     std::ranges::none_of(relation.sides | std::views::drop(1) |
                                              std::views::reverse | std::views::drop(1),
                                          has_prose);
  return named ? relation.sides.back() : plain;
}

Comparison compare_formulas(std::string_view found, std::string_view expected, double tolerance) {
  if (found.size() > max_formula_bytes)
    return {Agreement::Unknown, "the answer is too long for a formula"};
  found = without_prose(found);
  const auto relation = read_relation(found);
  if (has_phrase(found, "or|not")) return {Agreement::Unknown, "the answer is not one formula"};
  const auto has_bars = [](std::string_view text) {
    return text.contains('|') || text.contains("abs(");
  };
  const Probe probe{.negatives = has_bars(found) || has_bars(expected), .max_rounding = tolerance};
  const auto agreement = equal_formulas(relation, read_relation(expected), probe);
  if (agreement == Agreement::Same) return {agreement, "equivalent formulas"};
  const auto is_baseless = [](std::string_view text) {
    return text.contains("log") && !text.contains("log_");
  };
  const bool base_in_doubt = (is_baseless(found) && expected.contains("ln")) ||
                             (is_baseless(expected) && found.contains("ln"));
  if (agreement == Agreement::Unknown || base_in_doubt || has_prose(relation.sides.back())) {
    return {Agreement::Unknown, "the formulas cannot be compared by rules"};
  }
  if (may_differ_in_names(relation.sides.back(), read_relation(expected).sides.back())) {
    return {Agreement::Unknown, "the formulas use other symbols, which may mean the same"};
  }
  return {agreement, "the formulas differ"};
}

}  // namespace orrery::grading
