#pragma once

#include <vector>

#include "toolkits/common/eigen_wire.hpp"

// OpenBLAS picks its kernels for the processor. It takes milliseconds to load, so it is loaded when
// a routine is first wanted.
namespace orrery::toolkits {

void* openblas_routine(const char* name);

inline constexpr int column_major = 102;

// Calls a routine of LAPACK's C interface, and gives its status. Nothing checks the arguments'
// types: every size must be an int.
template <class... Arguments>
int lapack(const char* name, Arguments... arguments) {
  static_assert((!std::is_same_v<Arguments, Eigen::Index> && ...));
  return reinterpret_cast<int (*)(int, Arguments...)>(openblas_routine(name))(column_major,
                                                                              arguments...);
}

template <class Scalar>
const char* by_scalar(const char* real, const char* complex) {
  return std::is_same_v<Scalar, double> ? real : complex;
}

inline int rows_of(const auto& matrix) { return static_cast<int>(matrix.rows()); }
inline int columns_of(const auto& matrix) { return static_cast<int>(matrix.cols()); }

// Both throw bad_input().
void require_numbers(const auto& matrix) {
  require(matrix.size() > 0, "the matrix is empty");
  require(matrix.allFinite(), "the matrix holds a number that is undefined or too large");
}
void require_square(const auto& matrix) {
  require(matrix.rows() == matrix.cols(), "the matrix is {} by {}, and must be square",
          matrix.rows(), matrix.cols());
  require_numbers(matrix);
}

// P A = L U, for double or std::complex<double>.
template <class Scalar>
class LuFactors {
 public:
  using Dense = Eigen::MatrixX<Scalar>;

  explicit LuFactors(Dense matrix);
  // An estimate, in the 1-norm.
  double reciprocal_condition() const;
  Scalar determinant() const;
  Dense solve(Dense right) const;

 private:
  Dense factors_;
  std::vector<int> pivots_;
  double norm_;
};

// matrix = left * diag(values) * right', with as many falling values as the shorter side.
template <class Scalar>
struct Svd {
  Eigen::MatrixX<Scalar> left;
  Vector values;
  Eigen::MatrixX<Scalar> right;  // square
};
template <class Scalar>
Svd<Scalar> svd(Eigen::MatrixX<Scalar> matrix, bool with_vectors = true);

}  // namespace orrery::toolkits
