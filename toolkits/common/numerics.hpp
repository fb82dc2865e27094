#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "toolkits/common/eigen_wire.hpp"

// The solvers that tools share, compiled once. Each throws bad_input() where it cannot vouch for
// its result.
namespace orrery::toolkits {

// X of A X = B, for a square A. Nothing if A is singular, or so nearly that fewer than four digits
// would be sure. Rows and columns are scaled first, so that units make no difference.
std::optional<Matrix> solve_linear(const Matrix& left, const Matrix& right);
std::optional<ComplexMatrix> solve_complex_linear(const ComplexMatrix& left,
                                                  const ComplexMatrix& right);

// Eigenvalues rise, and unit eigenvectors are columns. Only the lower triangle is read.
template <class Vectors>
struct Eigensystem {
  Vector values;
  Vectors vectors;  // empty unless asked for
};
Eigensystem<Matrix> symmetric_eigensystem(const Matrix& matrix, bool with_vectors = true);
Eigensystem<ComplexMatrix> hermitian_eigensystem(const ComplexMatrix& matrix,
                                                 bool with_vectors = true);

// matrix = left * diag(values) * right', with falling values. `right` is square.
struct SingularSystem {
  Matrix left;
  Vector values;
  Matrix right;
};
SingularSystem singular_system(const Matrix& matrix);

struct Fit {
  Vector parameters;
  Matrix covariance;  // scaled by the residuals' variance; empty with no degree of freedom
  double residual_sum_of_squares = 0;
};
Fit linear_least_squares(const Matrix& design, const Vector& observed);
// Levenberg-Marquardt.
Fit least_squares(const std::function<Vector(const Vector&)>& residuals, const Vector& guess);

using RealFunction = std::function<double(double)>;
// Nothing unless the function changes sign between the bounds.
std::optional<double> root_between(const RealFunction& function, double lower, double upper);
// Where it is least.
double minimum_between(const RealFunction& function, double lower, double upper);
// A bound may be infinite.
double integral(const RealFunction& function, double lower, double upper);

// A row for each of `times`, which do not turn back; `initial` is the state at the first.
using Derivative = std::function<Vector(double time, const Vector& state)>;
Matrix solve_ode(const Derivative& derivative, const Vector& initial, const Vector& times);

}  // namespace orrery::toolkits
