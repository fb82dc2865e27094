#pragma once

#include <vector>

#include "toolkits/common/eigen_wire.hpp"

namespace orrery::toolkits::condensed {

// Real and symmetric, filled row by row.
class SparseHamiltonian {
 public:
  void add(int column, double value) {
    if (value == 0) return;
    columns_.push_back(column);
    values_.push_back(value);
  }
  void end_row() { ends_.push_back(static_cast<int>(values_.size())); }

  Eigen::Index size() const { return std::ssize(ends_); }
  Eigen::Index entries() const { return std::ssize(values_); }
  Vector times(const Vector& vector) const;
  Matrix dense() const;
  // No eigenvalue is larger.
  double bound() const;

 private:
  std::vector<int> ends_, columns_;
  std::vector<double> values_;
};

struct LowLevels {
  Vector energies;                    // as many as were asked for, repeated if degenerate
  std::vector<Vector> ground_states;  // all of them
  Given gap;                          // to the next distinct level

  // Of each basis state, averaged over the ground states.
  Vector probabilities() const;
};

LowLevels lowest_levels(const SparseHamiltonian& hamiltonian, int count);

}  // namespace orrery::toolkits::condensed
