#pragma once

#include <map>
#include <string>
#include <vector>

#include "toolkits/common/numerics.hpp"

// States and operators of finite quantum systems. Subsystem 0 is the leftmost factor of a tensor
// product, and so the most significant digit of an index.
namespace orrery::toolkits::quantum {

using Complex = std::complex<double>;

ComplexMatrix product(const ComplexMatrix& left, const ComplexMatrix& right);
// outer * inner * outer†
ComplexMatrix sandwich(const ComplexMatrix& outer, const ComplexMatrix& inner);
ComplexMatrix kron(const ComplexMatrix& left, const ComplexMatrix& right);
ComplexMatrix exponential(const ComplexMatrix& matrix);
ComplexMatrix identity(Eigen::Index size);
// `gate`, acting on `qubits`, times `matrix`.
ComplexMatrix apply_on(const ComplexMatrix& gate, const std::vector<int>& qubits,
                       const ComplexMatrix& matrix);
double largest_entry(const ComplexMatrix& matrix);
bool is_hermitian(const ComplexMatrix& matrix);
bool is_unitary(const ComplexMatrix& matrix);
// Each eigenvector's first sizeable entry is real and positive.
Eigensystem<ComplexMatrix> spectrum(const ComplexMatrix& hermitian, bool with_vectors = true);

// A scalar, ket, bra or matrix.
struct Operand {
  ComplexMatrix matrix;
};
using Operands = std::map<std::string, Operand>;
// The notation is in the descriptions of make_state and make_operator.
ComplexMatrix evaluate_notation(std::string_view text, const Operands& variables = {});

// Square.
struct Operator {
  ComplexMatrix matrix;

  static Operator checked(ComplexMatrix matrix);
  // The matrix, which must be Hermitian.
  const ComplexMatrix& hermitian(std::string_view name) const;
};

// A unit column, or a density matrix.
struct State {
  ComplexMatrix matrix;

  static State normalised(const ComplexMatrix& matrix);
  Eigen::Index size() const { return matrix.rows(); }
  bool is_ket() const { return matrix.cols() == 1; }
  ComplexMatrix density() const;
  Vector populations() const;
  // The same state in the basis of the columns of `vectors`.
  State in_basis(const ComplexMatrix& vectors) const;
  void require_size(Eigen::Index wanted, std::string_view of) const;
};

}  // namespace orrery::toolkits::quantum

namespace orrery::toolkits {

template <>
struct Wire<quantum::Operand> {
  static JsonObject schema();
  static quantum::Operand read(const Json& json);
};

template <>
struct Wire<quantum::Operator> {
  static JsonObject schema();
  static quantum::Operator read(const Json& json);
  static Json write(const quantum::Operator& value);
};

template <>
struct Wire<quantum::State> {
  static JsonObject schema();
  static quantum::State read(const Json& json);
  static Json write(const quantum::State& state);
};

}  // namespace orrery::toolkits
