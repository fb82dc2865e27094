#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "toolkits/common/constants.hpp"
#include "toolkits/common/eigen_wire.hpp"

namespace orrery::toolkits {

using BySpecies = std::map<std::string, double>;

inline constexpr double gas_constant_kj = constants::gas_constant / 1000;  // kJ/(mol K)
inline constexpr int max_species = 100;

// A chemical equation. Species are named as they are written, and need not be formulas.
struct Reaction {
  struct Term {
    std::string species;
    double coefficient = 1;  // negative for a reactant
  };
  std::vector<Term> terms;
};

// Reads "2 H2(g) + O2(g) -> 2 H2O(l)", with any usual arrow.
Reaction parse_reaction(std::string_view equation);
// Also refuses an equation of formulas that does not conserve atoms and charge.
Reaction parse_balanced_reaction(std::string_view equation);

// Several reactions over their species, which are in order of appearance.
struct ReactionSystem {
  explicit ReactionSystem(const std::vector<Reaction>& reactions);

  // Bad input if no reaction has it.
  Eigen::Index index_of(const std::string& name) const;
  // Zero for a species that `values` lacks.
  Vector ordered(const BySpecies& values) const;
  BySpecies named(const Vector& values) const;

  std::vector<std::string> species;
  Matrix coefficients;  // net, with a row for each reaction
};

// Gauss-Jordan elimination of a matrix of modest numbers, seeking pivots in `columns` in turn.
// Gives the column of each row's pivot; rows past those are zero in `columns`.
std::vector<Eigen::Index> row_reduce(Matrix& matrix, const std::vector<Eigen::Index>& columns);
// The same, for the first `count` columns.
std::vector<Eigen::Index> row_reduce(Matrix& matrix, Eigen::Index count);

}  // namespace orrery::toolkits
