#include "toolkits/physics/condensed/lanczos.hpp"

#include <random>

#include "toolkits/common/numerics.hpp"

namespace orrery::toolkits::condensed {
namespace {

constexpr Eigen::Index max_dense = 100;
constexpr int max_steps = 120;  // between restarts
// Shares of the Hamiltonian's bound. Their ratio limits how far two distinct levels' states mix.
constexpr double residual_tolerance = 1e-11, degeneracy_tolerance = 1e-8;

// Lanczos' iteration finds one state of a degenerate level, so each level is sought afresh, with
// the states found so far lifted to the top of the spectrum.
class Lanczos {
 public:
  explicit Lanczos(const SparseHamiltonian& hamiltonian)
      : hamiltonian_(hamiltonian), bound_(hamiltonian.bound()) {}

  std::pair<double, Vector> next() {
    Vector state(hamiltonian_.size());
    for (double& entry : state)
      entry = static_cast<double>(random_()) / std::minstd_rand::max() - 0.5;
    while (true) {
      if (const auto energy = improve(state)) return {*energy, found_.emplace_back(state)};
    }
  }

 private:
  Vector apply(const Vector& vector) {
    work_ += hamiltonian_.entries() + (std::ssize(found_) + 4) * vector.size();
    require(work_ < 3'000'000'000,
            "the lowest levels are too many or too close for a system of this size: fix the total "
            "spin, ask for fewer levels or use fewer sites");
    Vector result = hamiltonian_.times(vector);
    for (const auto& known : found_) result += 2 * bound_ * known.dot(vector) * known;
    return result;
  }

  // Gives the energy once `state` has converged.
  Given improve(Vector& state) {
    std::vector<Vector> basis{state.normalized()};
    Matrix projected = Matrix::Zero(max_steps + 1, max_steps + 1);
    for (int step = 0;; ++step) {
      Vector next = apply(basis[step]);
      if (step > 0) next -= projected(step, step - 1) * basis[step - 1];
      projected(step, step) = next.dot(basis[step]);
      next -= projected(step, step) * basis[step];
      const double norm = projected(step + 1, step) = next.norm();
      if (step % 10 == 9 || norm <= 1e-7 * bound_ || step + 1 == max_steps) {
        work_ += 4L * step * step * step;
        const auto [values, vectors] =
            symmetric_eigensystem(projected.topLeftCorner(step + 1, step + 1));
        const bool converged = std::abs(norm * vectors(step, 0)) <= residual_tolerance * bound_;
        if (converged || step + 1 == max_steps) {
          state.setZero();
          for (int n = 0; n <= step; ++n) state += vectors(n, 0) * basis[n];
          state.normalize();
          return converged ? Given(values[0]) : Given();
        }
      }
      basis.emplace_back(next / norm);
    }
  }

  const SparseHamiltonian& hamiltonian_;
  double bound_;
  std::vector<Vector> found_;
  std::minstd_rand random_;
  Eigen::Index work_ = 0;
};

}  // namespace

Vector SparseHamiltonian::times(const Vector& vector) const {
  Vector result(size());
  for (int row = 0, entry = 0; row < size(); ++row) {
    double sum = 0;
    for (; entry < ends_[row]; ++entry) sum += values_[entry] * vector[columns_[entry]];
    result[row] = sum;
  }
  return result;
}

Matrix SparseHamiltonian::dense() const {
  Matrix matrix = Matrix::Zero(size(), size());
  for (int row = 0, entry = 0; row < size(); ++row) {
    for (; entry < ends_[row]; ++entry) matrix(row, columns_[entry]) += values_[entry];
  }
  return matrix;
}

double SparseHamiltonian::bound() const {
  double largest = 0;
  for (int row = 0, entry = 0; row < size(); ++row) {
    double sum = 0;
    for (; entry < ends_[row]; ++entry) sum += std::abs(values_[entry]);
    largest = std::max(largest, sum);
  }
  return largest;
}

Vector LowLevels::probabilities() const {
  Vector sum = Vector::Zero(ground_states[0].size());
  for (const auto& state : ground_states) sum += state.cwiseAbs2();
  return sum / ground_states.size();
}

LowLevels lowest_levels(const SparseHamiltonian& hamiltonian, int count) {
  const double bound = hamiltonian.bound();
  require(bound < 1e100 && (bound > 1e-100 || hamiltonian.size() <= max_dense),
          "the couplings are all zero, or out of range");
  const auto all = hamiltonian.size() <= max_dense ? symmetric_eigensystem(hamiltonian.dense())
                                                   : Eigensystem<Matrix>();
  Lanczos lanczos(hamiltonian);
  LowLevels levels{Vector(std::min<Eigen::Index>(count, hamiltonian.size()))};
  for (int n = 0; n < hamiltonian.size() && (n < count || !levels.gap); ++n) {
    const auto [energy, state] = all.values.size() > 0
                                     ? std::pair(all.values[n], Vector(all.vectors.col(n)))
                                     : lanczos.next();
    if (n < count) levels.energies[n] = energy;
    if (energy - levels.energies[0] <= degeneracy_tolerance * bound) {
      levels.ground_states.push_back(state);
    } else if (!levels.gap) {
      levels.gap = energy - levels.energies[0];
    }
  }
  return levels;
}

}  // namespace orrery::toolkits::condensed
