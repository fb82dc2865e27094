#include "toolkits/common/lapack.hpp"

#include <dlfcn.h>

#include <unordered_map>

#include "toolkits/common/numerics.hpp"

namespace orrery::toolkits {

void* openblas_routine(const char* name) {
  static void* const library = dlopen("libopenblas.so.0", RTLD_LAZY);
  static std::unordered_map<const char*, void*> routines;
  auto& routine = routines[name];
  if (!routine && library) routine = dlsym(library, name);
  if (!routine) throw failed("cannot load {} from OpenBLAS", name);
  return routine;
}

template <class Scalar>
LuFactors<Scalar>::LuFactors(Dense matrix) : factors_(std::move(matrix)), pivots_(factors_.rows()) {
  require_square(factors_);
  norm_ = factors_.cwiseAbs().colwise().sum().maxCoeff();
  const int size = rows_of(factors_);
  lapack(by_scalar<Scalar>("LAPACKE_dgetrf_work", "LAPACKE_zgetrf_work"), size, size,
         factors_.data(), size, pivots_.data());
}

template <class Scalar>
double LuFactors<Scalar>::reciprocal_condition() const {
  if ((factors_.diagonal().array() == Scalar()).any() || !std::isfinite(norm_)) return 0;
  double reciprocal = 0;
  lapack(by_scalar<Scalar>("LAPACKE_dgecon", "LAPACKE_zgecon"), '1', rows_of(factors_),
         factors_.data(), rows_of(factors_), norm_, &reciprocal);
  return reciprocal;
}

template <class Scalar>
Scalar LuFactors<Scalar>::determinant() const {
  Scalar result = 1;
  int exponent = 0;  // kept apart, so that only the result itself can overflow
  for (int row = 0; row < rows_of(factors_); ++row) {
    result *= pivots_[row] == row + 1 ? factors_(row, row) : -factors_(row, row);
    if (result == Scalar()) return 0;
    const int shift = std::ilogb(std::abs(result));
    require(std::abs(shift) < 1023, "the determinant is beyond the range of a number");
    result *= std::ldexp(1.0, -shift);
    exponent += shift;
  }
  require(std::abs(exponent) < 1023, "the determinant is about 2^{}, beyond the range of a number",
          exponent);
  return result * std::ldexp(1.0, exponent);
}

template <class Scalar>
auto LuFactors<Scalar>::solve(Dense right) const -> Dense {
  const int size = rows_of(factors_);
  require(right.rows() == size, "the matrix has {} rows, but the right side has {}", size,
          right.rows());
  lapack(by_scalar<Scalar>("LAPACKE_dgetrs_work", "LAPACKE_zgetrs_work"), 'N', size,
         columns_of(right), factors_.data(), size, pivots_.data(), right.data(), size);
  return right;
}

template <class Scalar>
Svd<Scalar> svd(Eigen::MatrixX<Scalar> matrix, bool with_vectors) {
  require_numbers(matrix);
  const int rows = rows_of(matrix);
  const int columns = columns_of(matrix);
  Svd<Scalar> found{.values = Vector(std::min(rows, columns))};
  if (with_vectors) {
    found.left.resize(rows, found.values.size());
    found.right.resize(columns, columns);
  }
  const char job = rows < columns ? 'A' : 'S';
  require(lapack(by_scalar<Scalar>("LAPACKE_dgesdd", "LAPACKE_zgesdd"), with_vectors ? job : 'N',
                 rows, columns, matrix.data(), rows, found.values.data(), found.left.data(), rows,
                 found.right.data(), columns) == 0,
          "the singular values did not converge");
  found.right.adjointInPlace();
  return found;
}

template class LuFactors<double>;
template class LuFactors<std::complex<double>>;
template Svd<double> svd(Matrix, bool);
template Svd<std::complex<double>> svd(ComplexMatrix, bool);

namespace {

// Beyond it, fewer than four digits of a solution are sure.
constexpr double max_condition = 1e12;

template <class Dense, class Scalar = Dense::Scalar>
Dense multiplied(const Dense& left, const Dense& right) {
  require(left.cols() == right.rows(), "a {} by {} matrix cannot multiply a {} by {} one",
          left.rows(), left.cols(), right.rows(), right.cols());
  if (left.size() * right.cols() < 4096) return left.lazyProduct(right);
  using Size = const int*;
  using Numbers = const Scalar*;
  const auto multiply =
      reinterpret_cast<void (*)(const char*, const char*, Size, Size, Size, Numbers, Numbers, Size,
                                Numbers, Size, Numbers, Scalar*, Size)>(
          openblas_routine(by_scalar<Scalar>("dgemm_", "zgemm_")));
  const int rows = rows_of(left);
  const int columns = columns_of(right);
  const int inner = rows_of(right);
  const Scalar one = 1;
  const Scalar zero = 0;
  Dense result(rows, columns);
  multiply("N", "N", &rows, &columns, &inner, &one, left.data(), &rows, right.data(), &inner, &zero,
           result.data(), &rows);
  return result;
}

template <class Dense>
std::optional<Dense> solved(const Dense& left, const Dense& right) {
  require_square(left);
  require(right.rows() == left.rows(), "the matrix has {} rows, but the right side has {}",
          left.rows(), right.rows());
  const Vector rows = left.cwiseAbs().rowwise().maxCoeff().cwiseInverse();
  Dense scaled = rows.asDiagonal() * left;
  const Vector columns = scaled.cwiseAbs().colwise().maxCoeff().cwiseInverse();
  if (!rows.allFinite() || !columns.allFinite()) return std::nullopt;
  const LuFactors<typename Dense::Scalar> factors(scaled * columns.asDiagonal());
  if (!(factors.reciprocal_condition() > 1 / max_condition)) return std::nullopt;
  return columns.asDiagonal() * factors.solve(rows.asDiagonal() * right);
}

template <class Dense>
Eigensystem<Dense> diagonalised(const Dense& matrix, bool with_vectors) {
  Eigensystem<Dense> found{Vector(matrix.rows()), matrix.template triangularView<Eigen::Lower>()};
  require_square(found.vectors);
  require(lapack(by_scalar<typename Dense::Scalar>("LAPACKE_dsyevd", "LAPACKE_zheevd"),
                 with_vectors ? 'V' : 'N', 'L', rows_of(matrix), found.vectors.data(),
                 rows_of(matrix), found.values.data()) == 0,
          "the eigenvalues did not converge");
  if (!with_vectors) found.vectors = Dense();
  return found;
}

}  // namespace

Matrix product(const Matrix& left, const Matrix& right) { return multiplied(left, right); }

ComplexMatrix complex_product(const ComplexMatrix& left, const ComplexMatrix& right) {
  return multiplied(left, right);
}

std::optional<Matrix> solve_linear(const Matrix& left, const Matrix& right) {
  return solved(left, right);
}

std::optional<ComplexMatrix> solve_complex_linear(const ComplexMatrix& left,
                                                  const ComplexMatrix& right) {
  return solved(left, right);
}

Eigensystem<Matrix> symmetric_eigensystem(const Matrix& matrix, bool with_vectors) {
  return diagonalised(matrix, with_vectors);
}

Eigensystem<ComplexMatrix> hermitian_eigensystem(const ComplexMatrix& matrix, bool with_vectors) {
  if (!matrix.imag().isZero(0)) return diagonalised(matrix, with_vectors);
  const auto [values, vectors] = symmetric_eigensystem(matrix.real(), with_vectors);
  return {values, vectors.cast<std::complex<double>>()};
}

SingularSystem singular_system(const Matrix& matrix) {
  auto [left, values, right] = svd(matrix);
  return {std::move(left), std::move(values), std::move(right)};
}

}  // namespace orrery::toolkits
