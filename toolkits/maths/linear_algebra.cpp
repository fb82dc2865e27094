#include <cmath>
#include <numeric>

#include "toolkits/common/lapack.hpp"
#include "toolkits/common/numerics.hpp"

// Matrices may be complex. Real ones take the real routines, which are four times quicker.
namespace orrery::toolkits {
namespace {

using Complex = std::complex<double>;

bool is_real(const ComplexMatrix& matrix) { return matrix.imag().isZero(0); }
ComplexMatrix as_complex(const Matrix& matrix) { return matrix.cast<Complex>(); }
double largest(const ComplexMatrix& matrix) { return matrix.cwiseAbs().maxCoeff(); }

bool is_hermitian(const ComplexMatrix& matrix) {
  return matrix.rows() == matrix.cols() && ((matrix - matrix.adjoint()).array().abs() <=
                                            1e-12 * matrix.array().abs() + 1e-15 * largest(matrix))
                                               .all();
}

ComplexMatrix times(const ComplexMatrix& left, const ComplexMatrix& right) {
  if (is_real(left) && is_real(right)) return as_complex(product(left.real(), right.real()));
  return complex_product(left, right);
}

ComplexMatrix solved(const ComplexMatrix& matrix, const ComplexMatrix& right) {
  const auto found = is_real(matrix) && is_real(right)
                         ? solve_linear(matrix.real(), right.real()).transform(as_complex)
                         : solve_complex_linear(matrix, right);
  if (found) return *found;
  throw bad_input("the matrix is singular, or too nearly so (condition number over 1e12)");
}

Svd<Complex> decomposed(const ComplexMatrix& matrix, bool with_vectors) {
  if (!is_real(matrix)) return svd(matrix, with_vectors);
  const auto [left, values, right] = svd<double>(matrix.real(), with_vectors);
  return {as_complex(left), values, as_complex(right)};
}

int rank_of(const Vector& singular_values) {
  return static_cast<int>((singular_values.array() > 1e-13 * singular_values[0]).count());
}

constexpr Input square_input{"matrix", "square_matrix", "", "A list of rows."};

ComplexVector solve(const ComplexMatrix& matrix, const ComplexVector& right) {
  return solved(matrix, right);
}

const Declare solve_tool(
    solve,
    {.name = "solve_linear_system",
     .discipline = "maths",
     .description = "Solves the simultaneous linear equations A x = b, for a real or complex "
                    "square matrix A that is not singular, up to 512 by 512.",
     .inputs = {{"matrix", "square_matrix", "", "A, as a list of rows."},
                {"right_side", "vector", "", "b."}},
     .outputs = {{"solution", "vector"}},
     .example = R"({"matrix": [[4, 1], [2, 3]], "right_side": [1, 2]})"});

ComplexMatrix invert(const ComplexMatrix& matrix) {
  return solved(matrix, ComplexMatrix::Identity(matrix.rows(), matrix.rows()));
}

const Declare invert_tool(invert, {.name = "invert_matrix",
                                   .discipline = "maths",
                                   .description = "The inverse of a real or complex square matrix.",
                                   .inputs = {square_input},
                                   .outputs = {{"inverse", "square_matrix"}},
                                   .example = R"({"matrix": [[4, 1], [2, 3]]})"});

// Vectors are columns, in no order.
std::pair<ComplexVector, ComplexMatrix> general_eigensystem(ComplexMatrix matrix) {
  const int size = rows_of(matrix);
  ComplexVector values(size);
  ComplexMatrix vectors(size, size);
  int status = 0;
  if (is_real(matrix)) {
    Matrix real = matrix.real();
    Matrix parts(size, 2);
    Matrix packed(size, size);
    status = lapack("LAPACKE_dgeev", 'N', 'V', size, real.data(), size, &parts(0, 0), &parts(0, 1),
                    nullptr, 1, packed.data(), size);
    vectors = as_complex(packed);
    // A conjugate pair's two columns hold the real and the imaginary part.
    for (int index = 0; index < size && status == 0; ++index) {
      values[index] = {parts(index, 0), parts(index, 1)};
      if (parts(index, 1) > 0) vectors.col(index).imag() = packed.col(index + 1);
      if (parts(index, 1) < 0) vectors.col(index) = vectors.col(index - 1).conjugate();
    }
  } else {
    status = lapack("LAPACKE_zgeev", 'N', 'V', size, matrix.data(), size, values.data(), nullptr, 1,
                    vectors.data(), size);
  }
  require(status == 0, "the eigenvalues did not converge");
  return {values, vectors};
}

std::tuple<ComplexVector, ComplexMatrix, bool> diagonalise(const ComplexMatrix& matrix) {
  require_square(matrix);
  if (is_hermitian(matrix)) {
    const auto [values, vectors] = hermitian_eigensystem(matrix);
    return {values.cast<Complex>(), vectors.transpose(), true};
  }
  const auto [values, vectors] = general_eigensystem(matrix);
  std::vector<int> order(values.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {},
                    [&](int at) { return std::pair(values[at].real(), values[at].imag()); });
  const bool is_complete = LuFactors<Complex>(vectors).reciprocal_condition() > 1e-7;
  return {values(order), vectors(Eigen::placeholders::all, order).transpose(), is_complete};
}

const Declare decompose_tool(
    diagonalise,
    {.name = "eigen_decompose",
     .discipline = "maths",
     .description =
         "Diagonalises a square matrix, symmetric, Hermitian or neither: its eigenvalues "
         "by rising real part, and a unit eigenvector for each, one to a row. If it is "
         "not diagonalisable, or nearly not, repeated eigenvalues keep few digits.",
     .inputs = {square_input},
     .outputs = {{"eigenvalues", "eigenvalue[]"},
                 {"eigenvectors", "square_matrix"},
                 {"diagonalisable", "flag"}},
     .example = R"({"matrix": [[2, 1], [1, 2]]})"});

std::tuple<Vector, ComplexMatrix, ComplexMatrix> singular_values(const ComplexMatrix& matrix) {
  require(matrix.cols() <= max_matrix_side, "the matrix has over {} columns", max_matrix_side);
  const auto [left, values, right] = decomposed(matrix, true);
  return {values, left.transpose(), right.transpose()};
}

const Declare singular_tool(
    singular_values,
    {.name = "singular_values",
     .discipline = "maths",
     .description = "The singular value decomposition (SVD) A = Σ s u v†: falling values, and the "
                    "vectors u and v, one to a row. The v beyond the rank span the null space.",
     .inputs = {{"matrix", "matrix", "", "A list of rows."}},
     .outputs = {{"values", "singular_value[]"},
                 {"left_vectors", "matrix"},
                 {"right_vectors", "matrix"}},
     .example = R"({"matrix": [[3, 1, 1], [-1, 3, 1]]})"});

using MaybeFlag = std::optional<bool>;
std::tuple<int, double, double, Given, std::optional<Complex>, std::optional<Complex>, MaybeFlag,
           MaybeFlag, MaybeFlag>
properties(const ComplexMatrix& matrix) {
  const Vector values = decomposed(matrix, false).values;
  const int rank = rank_of(values);
  const Given condition = rank == values.size() ? Given(values[0] / values[rank - 1]) : Given();
  if (matrix.rows() != matrix.cols()) {
    return {rank, values[0], values.stableNorm(), condition, {}, {}, {}, {}, {}};
  }
  const bool hermitian = is_hermitian(matrix);
  const bool is_regular = condition || solve_complex_linear(matrix, matrix.col(0));
  return {is_regular ? rows_of(matrix) : rank,
          values[0],
          values.stableNorm(),
          condition,
          is_regular ? LuFactors<Complex>(matrix).determinant() : 0,
          matrix.trace(),
          hermitian,
          (values.array() - 1).abs().maxCoeff() < 1e-9,
          hermitian && is_regular && hermitian_eigensystem(matrix, false).values[0] > 0};
}

const Declare properties_tool(
    properties, {.name = "matrix_properties",
                 .discipline = "maths",
                 .description = "The rank, norms and condition number of a matrix and, if it is "
                                "square, its determinant and trace and whether it is symmetric or "
                                "Hermitian, orthogonal or unitary, and positive definite.",
                 .inputs = {{"matrix", "matrix", "", "A list of rows."}},
                 .outputs = {{"rank", "count"},
                             {"spectral_norm", "number"},
                             {"frobenius_norm", "number"},
                             {"condition_number", "number"},
                             {"determinant", "number"},
                             {"trace", "number"},
                             {"hermitian", "flag"},
                             {"unitary", "flag"},
                             {"positive_definite", "flag"}},
                 .example = R"({"matrix": [[4, 1], [2, 3]]})"});

// Scaling and squaring with the [8/8] Padé approximant, which is exact to rounding below norm 1.
ComplexMatrix exponential(const ComplexMatrix& matrix, Complex factor) {
  require_square(matrix);
  const double norm = std::abs(factor) * matrix.cwiseAbs().colwise().sum().maxCoeff();
  require(norm < 1e8, "the exponent's norm is over 1e8, where rounding would spoil the result");
  const int halvings = norm > 1 ? std::ilogb(norm) + 1 : 0;
  const ComplexMatrix small = matrix * factor / std::ldexp(1.0, halvings);
  const ComplexMatrix square = times(small, small);
  ComplexMatrix power = ComplexMatrix::Identity(matrix.rows(), matrix.rows());
  std::array<ComplexMatrix, 2> parts{power, power / 2};  // even, and odd over the matrix
  double weight = 0.5;
  for (int degree = 2; degree <= 8; ++degree) {
    weight *= (9.0 - degree) / (degree * (17 - degree));
    if (degree % 2 == 0) power = degree == 2 ? square : times(power, square);
    parts[degree % 2] += weight * power;
  }
  const ComplexMatrix odd = times(small, parts[1]);
  ComplexMatrix result = solved(parts[0] - odd, parts[0] + odd);
  for (int step = 0; step < halvings; ++step) result = times(result, result);
  return result;
}

const Declare exponential_tool(
    exponential,
    {.name = "matrix_exponential",
     .discipline = "maths",
     .description =
         "exp(factor × A) for a square matrix A, as solves x' = A x or gives a propagator.",
     .inputs = {square_input, {"factor", "number", "", "Such as a time.", R"({"default": 1})"}},
     .outputs = {{"exponential", "square_matrix"}},
     .example = R"({"matrix": [[0, 1], [-1, 0]], "factor": 0.5})"});

enum class MatrixOperation {
  Add,
  Subtract,
  Multiply,
  Commutator,
  Anticommutator,
  Tensor,
  Scale,
  Power,
  Transpose,
  Adjoint,
  Pseudoinverse,
};
constexpr auto names(MatrixOperation) {
  return std::array{
      "add",   "subtract", "multiply",  "commutator", "anticommutator", "tensor_product",
      "scale", "power",    "transpose", "adjoint",    "pseudoinverse"};
}

ComplexMatrix tensor_product(const ComplexMatrix& a, const ComplexMatrix& b) {
  require(a.rows() * b.rows() <= max_matrix_side && a.cols() * b.cols() <= max_matrix_side,
          "the product would be over {0} by {0}", max_matrix_side);
  return ComplexMatrix::NullaryExpr(
      a.rows() * b.rows(), a.cols() * b.cols(), [&](auto row, auto column) {
        return a(row / b.rows(), column / b.cols()) * b(row % b.rows(), column % b.cols());
      });
}

ComplexMatrix raised(const ComplexMatrix& matrix, Complex exponent) {
  require_square(matrix);
  require(exponent == std::round(exponent.real()) && std::abs(exponent) <= 1e6,
          "a power is a whole number of at most a million");
  ComplexMatrix base = exponent.real() < 0 ? invert(matrix) : matrix;
  ComplexMatrix result = ComplexMatrix::Identity(matrix.rows(), matrix.rows());
  for (auto left = static_cast<int>(std::abs(exponent)); left > 0; left /= 2) {
    if (left % 2 == 1) result = times(result, base);
    if (left > 1) base = times(base, base);
  }
  return result;
}

ComplexMatrix operate(MatrixOperation operation, const ComplexMatrix& a,
                      const std::optional<ComplexMatrix>& b, std::optional<Complex> scalar) {
  using enum MatrixOperation;
  require(b.has_value() == (operation <= Tensor), "{} takes {} b", name_of(operation),
          b ? "no" : "a");
  require(scalar.has_value() == (operation == Scale || operation == Power), "{} takes {} scalar",
          name_of(operation), scalar ? "no" : "a");
  require(a.cols() <= max_matrix_side, "a has over {} columns", max_matrix_side);
  if (b && operation != Multiply && operation != Tensor) {
    require(a.rows() == b->rows() && a.cols() == b->cols(), "a and b must have the same shape");
  }
  switch (operation) {
    case Add:
      return a + *b;
    case Subtract:
      return a - *b;
    case Multiply:
      return times(a, *b);
    case Commutator:
      return times(a, *b) - times(*b, a);
    case Anticommutator:
      return times(a, *b) + times(*b, a);
    case Tensor:
      return tensor_product(a, *b);
    case Scale:
      return a * *scalar;
    case Power:
      return raised(a, *scalar);
    case Transpose:
      return a.transpose();
    case Adjoint:
      return a.adjoint();
    case Pseudoinverse:
      break;
  }
  const auto [left, values, right] = decomposed(a, true);
  const int rank = rank_of(values);
  return times(right.leftCols(rank) * values.head(rank).cwiseInverse().asDiagonal(),
               left.leftCols(rank).adjoint());
}

const Declare operation_tool(
    operate,
    {.name = "matrix_operation",
     .discipline = "maths",
     .description = "Matrix arithmetic, real or complex: sum, product a b, commutator, "
                    "Kronecker or tensor product, whole power, transpose, conjugate "
                    "transpose and pseudoinverse. A column vector is [[1], [2]].",
     .inputs = {{"operation", "choice"},
                {"a", "matrix"},
                {"b", "matrix"},
                {"scalar", "number", "", "For scale and power."}},
     .outputs = {{"result", "matrix"}},
     .example = R"({"operation": "multiply", "a": [[1, 2], [3, 4]], "b": [[0, 1], [1, 0]]})"});

std::tuple<double, Vector, Given, Given, Given, std::optional<Vector>, std::optional<Vector>, Given,
           std::optional<Vector>, std::optional<Vector>, Given>
compare_vectors(const Vector& a, const std::optional<Vector>& other) {
  require(a.stableNorm() > 0, "a is zero, and has no direction");
  const Vector along = a.stableNormalized();
  if (!other) return {a.stableNorm(), along, {}, {}, {}, {}, {}, {}, {}, {}, {}};
  const Vector& b = *other;
  require(a.size() == b.size(), "a has {} components, and b has {}", a.size(), b.size());
  require(b.stableNorm() > 0, "b is zero, and has no direction");
  const Vector onto = b.stableNormalized();
  std::optional<Vector> cross;
  if (a.size() == 2) cross = Vector3(0, 0, a[0] * b[1] - a[1] * b[0]);
  if (a.size() == 3) {
    cross =
        Vector3(a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]);
  }
  // Unlike the arc cosine, this keeps its digits for nearly parallel vectors.
  const double angle = 2 * std::atan2((along - onto).norm(), (along + onto).norm());
  return {a.stableNorm(),
          along,
          a.dot(b),
          angle * 180 / std::numbers::pi,
          (a - b).stableNorm(),
          a + b,
          cross,
          cross.transform([](const Vector& area) { return area.stableNorm(); }),
          a.dot(onto) * onto,
          a - b,
          (a + b).stableNorm()};
}

const Declare vector_tool(
    compare_vectors,
    {.name = "vector_operation",
     .discipline = "maths",
     .description = "The length and unit vector of a real vector a. With b, also the dot product, "
                    "angle, cross product a × b, projection of a onto b, sum (a resultant force, "
                    "or a boat's velocity in a current), and difference a - b (a relative "
                    "velocity) with its length, the distance.",
     .inputs = {{"a", "vector"}, {"b", "vector"}},
     .outputs = {{"length", "number"},
                 {"unit_vector", "vector"},
                 {"dot", "number"},
                 {"angle", "angle", "deg"},
                 {"distance", "number"},
                 {"sum", "vector"},
                 {"cross", "vector"},
                 {"cross_length", "number"},
                 {"projection", "vector"},
                 {"difference", "vector"},
                 {"sum_length", "number"}},
     .example = R"({"a": [8, -6, 9], "b": [6, 2, 12]})"});

}  // namespace
}  // namespace orrery::toolkits
