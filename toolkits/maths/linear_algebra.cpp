#include <Eigen/Eigenvalues>
#include <Eigen/LU>

#include "toolkits/common/eigen_wire.hpp"

namespace orrery::toolkits {
namespace {

// Beyond it, fewer than four digits of a solution are sure.
constexpr double max_condition = 1e12;

void require_square(const Matrix& matrix) {
  if (matrix.rows() == matrix.cols()) return;
  throw bad_input("the matrix is {} by {}, and must be square", matrix.rows(), matrix.cols());
}

// Rows and columns are scaled first, so that a choice of units cannot make a system look singular.
Matrix solved(const Matrix& matrix, const Matrix& right) {
  require_square(matrix);
  const Vector rows = matrix.cwiseAbs().rowwise().maxCoeff().cwiseInverse();
  Matrix scaled = rows.asDiagonal() * matrix;
  const Vector columns = scaled.cwiseAbs().colwise().maxCoeff().cwiseInverse();
  scaled = scaled * columns.asDiagonal();
  const Eigen::PartialPivLU<Matrix> factors(scaled);
  const bool has_pivots = (factors.matrixLU().diagonal().array().abs() > 0).all();
  if (!has_pivots || !(factors.rcond() > 1 / max_condition)) {
    throw bad_input("the matrix is singular, or too nearly so (condition number over {:g})",
                    max_condition);
  }
  return columns.asDiagonal() * factors.solve(Matrix(rows.asDiagonal() * right));
}

Vector solve(const Matrix& matrix, const Vector& right) {
  if (right.size() != matrix.rows()) {
    throw bad_input("the matrix has {} rows, but right_side has {} numbers", matrix.rows(),
                    right.size());
  }
  return solved(matrix, right);
}

const Declare solve_tool(
    solve, {.name = "solve_linear_system",
            .discipline = "maths",
            .description = "Solves the simultaneous linear equations A x = b, for a real square "
                           "matrix A that is not singular.",
            .inputs = {{"matrix", "square_matrix", "", "A, as a list of rows."},
                       {"right_side", "vector", "", "b."}},
            .outputs = {{"solution", "vector"}},
            .example = R"({"matrix": [[4, 1], [2, 3]], "right_side": [1, 2]})"});

Matrix invert(const Matrix& matrix) {
  return solved(matrix, Matrix::Identity(matrix.rows(), matrix.rows()));
}

const Declare invert_tool(invert, {.name = "invert_matrix",
                                   .discipline = "maths",
                                   .description = "The inverse of a real square matrix.",
                                   .inputs = {{"matrix", "square_matrix", "", "A list of rows."}},
                                   .outputs = {{"inverse", "square_matrix"}},
                                   .example = R"({"matrix": [[4, 1], [2, 3]]})"});

std::tuple<Vector, Matrix> decompose(const Matrix& matrix) {
  require_square(matrix);
  Eigen::Index row = 0;
  Eigen::Index column = 0;
  const double asymmetry = (matrix - matrix.transpose()).cwiseAbs().maxCoeff(&row, &column);
  if (asymmetry > 1e-9 * matrix.cwiseAbs().maxCoeff()) {
    throw bad_input("the matrix is not symmetric: [{0}][{1}] differs from [{1}][{0}]", row, column);
  }
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(matrix);
  if (solver.info() != Eigen::Success) throw bad_input("the eigenvalues did not converge");
  return {solver.eigenvalues(), solver.eigenvectors().transpose()};
}

const Declare decompose_tool(
    decompose, {.name = "eigen_decompose",
                .discipline = "maths",
                .description = "Diagonalises a real symmetric matrix: its eigenvalues in rising "
                               "order, and a unit eigenvector for each, one to a row.",
                .inputs = {{"matrix", "symmetric_matrix", "", "A list of rows."}},
                .outputs = {{"eigenvalues", "eigenvalue[]"}, {"eigenvectors", "square_matrix"}},
                .example = R"({"matrix": [[2, 1], [1, 2]]})"});

}  // namespace
}  // namespace orrery::toolkits
