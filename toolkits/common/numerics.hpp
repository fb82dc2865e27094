#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "toolkits/common/eigen_wire.hpp"

// The solvers that tools share, compiled once. Each throws bad_input() where it cannot vouch for
// its result.
namespace orrery::toolkits {

// As left * right, and several times faster for large matrices.
Matrix product(const Matrix& left, const Matrix& right);
ComplexMatrix complex_product(const ComplexMatrix& left, const ComplexMatrix& right);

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
// Levenberg-Marquardt. It steps back from where `residuals` throws or is not finite.
using VectorFunction = std::function<Vector(const Vector&)>;
Fit least_squares(const VectorFunction& residuals, const Vector& guess);
// The same descent, with no promise about where it ends.
Vector reduce_residuals(const VectorFunction& residuals, const Vector& guess, int max_steps);
// By central differences, with steps that suit variables of size `scales`.
Matrix jacobian(const VectorFunction& function, const Vector& place, const Vector& scales);

using RealFunction = std::function<double(double)>;
// Nothing unless the function changes sign between the bounds.
std::optional<double> root_between(const RealFunction& function, double lower, double upper);
// The same, but a pole or a jump is no error.
struct SignChange {
  double place = 0;
  bool is_root = false;
};
std::optional<SignChange> sign_change(const RealFunction& function, double lower, double upper);
// Where it is least.
double minimum_between(const RealFunction& function, double lower, double upper);
// A bound may be infinite.
double integral(const RealFunction& function, double lower, double upper);
// One level of a multiple integral: it starts from fewer points, and gives about eight digits.
double nested_integral(const RealFunction& function, double lower, double upper);
// Of term(n) for whole n from `first` to `last`, which may be infinite.
double series_sum(const RealFunction& term, double first, double last);

// A row for each of `times`, which do not turn back; `initial` is the state at the first.
using Derivative = std::function<Vector(double time, const Vector& state)>;
Matrix solve_ode(const Derivative& derivative, const Vector& initial, const Vector& times);

// The same, stiff or not, with each moment at which `event` changes sign.
struct OdeProblem {
  Derivative derivative;
  Vector initial;
  Vector times;
  std::function<double(double time, const Vector& state)> event;
  bool stops_at_event = false;
};
struct OdeSolution {
  Matrix states;  // for the times that were reached
  std::vector<double> event_times;
  std::vector<Vector> event_states;
};
OdeSolution solve_ode(const OdeProblem& problem);

}  // namespace orrery::toolkits
