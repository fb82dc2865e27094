#include "toolkits/chemistry/reaction.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <numeric>

#include "base/text.hpp"
#include "toolkits/common/formula.hpp"
#include "units/scan.hpp"

namespace orrery::toolkits {
namespace {

using namespace scan;

constexpr std::size_t max_equation_bytes = 2000;
constexpr double max_coefficient = 1e6;

// Whether a term begins after a plus sign, which is otherwise a charge, as in Fe+3 and Na+(aq).
bool begins_term(std::string_view rest) {
  take_any(rest, " 0123456789./");
  return is_letter(peek(rest)) || peek(rest) == '[' ||
         (peek(rest) == '(' && is_upper(peek(rest, 1)));
}

double take_number(std::string_view& text) {
  double number = 0;
  const auto digits = take_any(text, "0123456789.");
  const bool read = std::from_chars(digits.begin(), digits.end(), number).ptr == digits.end();
  require(read && number >= 1 / max_coefficient && number <= max_coefficient,
          "\"{}\" is not a stoichiometric coefficient", clip(digits, 20));
  return number;
}

Reaction::Term read_term(std::string_view text, double sign) {
  double coefficient = 1;
  if (is_digit(peek(text)) && begins_term(text)) {
    coefficient = take_number(text);
    if (take(text, "/")) coefficient /= take_number(text);
  }
  require(!text.empty(), "each side of an equation needs a species");
  return {std::string(trim(text)), sign * coefficient};
}

void read_side(std::string_view side, double sign, Reaction& reaction) {
  std::size_t start = 0;
  for (std::size_t end = 0; end <= side.size(); ++end) {
    if (end < side.size() && (side[end] != '+' || !begins_term(side.substr(end + 1)))) continue;
    reaction.terms.push_back(read_term(trim(side.substr(start, end - start)), sign));
    start = end + 1;
  }
}

std::pair<std::size_t, std::size_t> find_arrow(std::string_view text) {
  for (const std::string_view arrow :
       {"<=>", "<-->", "<->", " -->", "->", "=>", "⇌", "⇄", "↔", "→", "⟶", " = ", "="}) {
    if (const auto at = text.find(arrow); at != text.npos) return {at, at + arrow.size()};
  }
  return {};
}

}  // namespace

Reaction parse_reaction(std::string_view equation) {
  require(equation.size() <= max_equation_bytes, "an equation is at most {} bytes long",
          max_equation_bytes);
  const auto [begin, end] = find_arrow(equation);
  require(end > 0 && find_arrow(equation.substr(end)).second == 0,
          "\"{}\" needs one arrow, as in 2 H2 + O2 -> 2 H2O", clip(equation, 80));
  Reaction reaction;
  read_side(equation.substr(0, begin), -1, reaction);
  read_side(equation.substr(end), 1, reaction);
  return reaction;
}

Reaction parse_balanced_reaction(std::string_view equation) {
  auto reaction = parse_reaction(equation);
  // B, C and P are then no elements.
  if (std::ranges::all_of(reaction.terms, [](auto& term) { return term.species.size() == 1; })) {
    return reaction;
  }
  Composition gained;
  try {
    for (const auto& [name, coefficient] : reaction.terms) {
      const auto species = parse_species(name);
      gained["charge"] += coefficient * species.charge;
      for (const auto& [symbol, count] : species.composition) gained[symbol] += coefficient * count;
    }
  } catch (const Error&) {
    return reaction;  // Its species are labels, such as HA.
  }
  for (const auto& [what, count] : gained) {
    require(std::abs(count) < 1e-3, "\"{}\" does not conserve {}; balance_equation can balance it",
            clip(equation, 80), what);
  }
  return reaction;
}

ReactionSystem::ReactionSystem(const std::vector<Reaction>& reactions) {
  require(!reactions.empty() && std::ssize(reactions) <= 2L * max_species,
          "give from 1 to {} reactions", 2 * max_species);
  for (const auto& reaction : reactions) {
    for (const auto& term : reaction.terms) {
      if (!std::ranges::contains(species, term.species)) species.push_back(term.species);
      require(std::ssize(species) <= max_species, "there may be at most {} species", max_species);
    }
  }
  coefficients.setZero(std::ssize(reactions), std::ssize(species));
  for (Eigen::Index row = 0; row < coefficients.rows(); ++row) {
    for (const auto& [name, coefficient] : reactions[row].terms) {
      coefficients(row, index_of(name)) += coefficient;
    }
  }
}

Eigen::Index ReactionSystem::index_of(const std::string& name) const {
  const auto found = std::ranges::find(species, name);
  require(found != species.end(), "{} is not among the species, which are written {}",
          clip(name, 80), fmt::join(species, ", "));
  return found - species.begin();
}

Vector ReactionSystem::ordered(const BySpecies& values) const {
  Vector all = Vector::Zero(std::ssize(species));
  for (const auto& [name, value] : values) all[index_of(name)] = value;
  return all;
}

BySpecies ReactionSystem::named(const Vector& values) const {
  BySpecies all;
  for (Eigen::Index index = 0; index < values.size(); ++index) all[species[index]] = values[index];
  return all;
}

std::vector<Eigen::Index> row_reduce(Matrix& matrix, const std::vector<Eigen::Index>& columns) {
  constexpr double rounding = 1e-10;
  std::vector<Eigen::Index> pivots;
  for (const auto column : columns) {
    const auto row = std::ssize(pivots);
    if (row == matrix.rows()) break;
    Eigen::Index best = 0;
    if (matrix.col(column).tail(matrix.rows() - row).cwiseAbs().maxCoeff(&best) == 0) continue;
    matrix.row(row).swap(matrix.row(row + best));
    matrix.row(row) /= double{matrix(row, column)};
    for (Eigen::Index other = 0; other < matrix.rows(); ++other) {
      const double factor = matrix(other, column);
      if (other == row || factor == 0) continue;
      for (Eigen::Index index = 0; index < matrix.cols(); ++index) {
        const double removed = factor * matrix(row, index);
        double& entry = matrix(other, index);
        entry = std::abs(entry - removed) < rounding * std::abs(removed) ? 0 : entry - removed;
      }
    }
    pivots.push_back(column);
  }
  return pivots;
}

std::vector<Eigen::Index> row_reduce(Matrix& matrix, Eigen::Index count) {
  std::vector<Eigen::Index> columns(count);
  std::ranges::iota(columns, 0);
  return row_reduce(matrix, columns);
}

}  // namespace orrery::toolkits
