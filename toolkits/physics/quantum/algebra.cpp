#include "toolkits/physics/quantum/algebra.hpp"

#include <bit>

namespace orrery::toolkits::quantum {

ComplexMatrix product(const ComplexMatrix& left, const ComplexMatrix& right) {
  require(left.cols() == right.rows(), "a {} by {} matrix cannot multiply a {} by {} one",
          left.rows(), left.cols(), right.rows(), right.cols());
  return complex_product(left, right);
}

ComplexMatrix sandwich(const ComplexMatrix& outer, const ComplexMatrix& inner) {
  return product(product(outer, inner), outer.adjoint());
}

ComplexMatrix kron(const ComplexMatrix& left, const ComplexMatrix& right) {
  const auto rows = left.rows() * right.rows(), columns = left.cols() * right.cols();
  require(std::max(rows, columns) <= max_matrix_side,
          "a tensor product has over {} dimensions (9 qubits)", max_matrix_side);
  ComplexMatrix result(rows, columns);
  for (Eigen::Index column = 0; column < columns; ++column) {
    for (Eigen::Index row = 0; row < left.rows(); ++row) {
      const Complex factor = left(row, column / right.cols());
      for (Eigen::Index inner = 0; inner < right.rows(); ++inner)
        result(row * right.rows() + inner, column) = factor * right(inner, column % right.cols());
    }
  }
  return result;
}

ComplexMatrix identity(Eigen::Index size) { return ComplexMatrix::Identity(size, size); }

// Taylor's series of a scaled matrix, squared back.
ComplexMatrix exponential(const ComplexMatrix& matrix) {
  const double norm = matrix.cwiseAbs().colwise().sum().maxCoeff();
  require(norm < 1e9, "an exponent of size {:.3g} is too large to keep its digits", norm);
  const int squarings = norm > 0.25 ? std::ilogb(norm) + 3 : 0;
  ComplexMatrix term = identity(matrix.rows()), sum = term;
  for (int order = 1; order <= 12; ++order) {
    term = product(term, matrix) * (std::ldexp(1.0, -squarings) / order);
    sum += term;
  }
  for (int step = 0; step < squarings; ++step) sum = product(sum, sum);
  return sum;
}

ComplexMatrix apply_on(const ComplexMatrix& gate, const std::vector<int>& qubits,
                       const ComplexMatrix& matrix) {
  const auto size = static_cast<unsigned>(matrix.rows());
  require(std::has_single_bit(size), "a space of {} dimensions is not made of qubits", size);
  const int count = std::countr_zero(size);
  std::vector<unsigned> offsets{0};  // of the gate's basis states, in the whole index
  unsigned mask = 0;
  for (const int qubit : qubits) {
    require(qubit >= 0 && qubit < count, "there is no qubit {}: they run from 0 to {}", qubit,
            count - 1);
    const unsigned bit = size >> (qubit + 1);
    require(!(mask & bit), "qubit {} is named twice", qubit);
    mask |= bit;
    std::vector<unsigned> longer;
    for (const unsigned offset : offsets) longer.insert(longer.end(), {offset, offset | bit});
    offsets = std::move(longer);
  }
  require(gate.rows() == std::ssize(offsets) && gate.cols() == gate.rows(),
          "a {} by {} operator cannot act on {} qubit(s)", gate.rows(), gate.cols(), qubits.size());
  ComplexMatrix result = ComplexMatrix::Zero(size, matrix.cols());
  for (Eigen::Index column = 0; column < matrix.cols(); ++column) {
    for (unsigned rest = 0; rest < size; ++rest) {
      if (rest & mask) continue;
      for (Eigen::Index from = 0; from < gate.cols(); ++from) {
        const Complex amplitude = matrix(rest | offsets[from], column);
        for (Eigen::Index to = 0; to < gate.rows(); ++to)
          result(rest | offsets[to], column) += gate(to, from) * amplitude;
      }
    }
  }
  return result;
}

double largest_entry(const ComplexMatrix& matrix) {
  double largest = 0;
  for (const Complex entry : std::span(matrix.data(), matrix.size())) {
    if (std::isnan(entry.real() + entry.imag())) return HUGE_VAL;
    largest = std::max({largest, std::abs(entry.real()), std::abs(entry.imag())});
  }
  return largest;
}

bool is_hermitian(const ComplexMatrix& matrix) {
  return largest_entry(matrix - matrix.adjoint()) <= 1e-9 * largest_entry(matrix);
}

bool is_unitary(const ComplexMatrix& matrix) {
  return std::abs(matrix.squaredNorm() / static_cast<double>(matrix.rows()) - 1) < 1e-6 &&
         largest_entry(product(matrix, matrix.adjoint()) - identity(matrix.rows())) < 1e-6;
}

Eigensystem<ComplexMatrix> spectrum(const ComplexMatrix& hermitian, bool with_vectors) {
  Eigensystem<ComplexMatrix> system;
  if (hermitian.imag().isZero(0)) {
    const auto real = symmetric_eigensystem(hermitian.real(), with_vectors);
    system = {real.values, real.vectors.cast<Complex>()};
  } else {
    system = hermitian_eigensystem(hermitian, with_vectors);
  }
  for (Eigen::Index column = 0; column < system.vectors.cols(); ++column) {
    const std::span vector(&system.vectors(0, column), hermitian.rows());
    const auto lead = std::ranges::find_if(vector, [](Complex z) { return std::norm(z) > 1e-8; });
    const double size = std::abs(*lead);
    const Complex phase = std::conj(*lead) / size;
    for (Complex& entry : vector) entry *= phase;
    *lead = size;
  }
  return system;
}

Operator Operator::checked(ComplexMatrix matrix) {
  require(matrix.rows() == matrix.cols(), "an operator must be square, not {} by {}", matrix.rows(),
          matrix.cols());
  require(largest_entry(matrix) < 1e100, "an operator's entries must be below 1e100");
  return {std::move(matrix)};
}

const ComplexMatrix& Operator::hermitian(std::string_view name) const {
  require(is_hermitian(matrix), "the {} is not Hermitian", name);
  return matrix;
}

State State::normalised(const ComplexMatrix& matrix) {
  require(
      matrix.rows() <= max_matrix_side && (matrix.cols() == 1 || matrix.cols() == matrix.rows()),
      "a state is a ket or a square density matrix of up to {} dimensions, not {} by {}",
      max_matrix_side, matrix.rows(), matrix.cols());
  const double largest = largest_entry(matrix);
  require(largest > 1e-100 && largest < 1e100, "the state is zero, or too large to normalise");
  if (matrix.cols() == 1) return {matrix * (1 / matrix.norm())};
  require(is_hermitian(matrix), "a density matrix must be Hermitian; a ket is one flat list");
  const double least = spectrum(matrix, false).values[0], trace = matrix.trace().real();
  require(least >= -1e-6 * trace && trace > 0,
          "a density matrix cannot have the negative eigenvalue {:.4g}", least);
  return {matrix * (1 / trace)};
}

ComplexMatrix State::density() const { return is_ket() ? kron(matrix, matrix.adjoint()) : matrix; }

Vector State::populations() const {
  Vector populations(size());
  for (Eigen::Index n = 0; n < size(); ++n)
    populations[n] = is_ket() ? std::norm(matrix(n, 0)) : std::max(matrix(n, n).real(), 0.0);
  return populations;
}

State State::in_basis(const ComplexMatrix& vectors) const {
  return {is_ket() ? product(vectors.adjoint(), matrix) : sandwich(vectors.adjoint(), matrix)};
}

void State::require_size(Eigen::Index wanted, std::string_view of) const {
  require(size() == wanted, "the state has {} dimensions, but the {} has {}", size(), of, wanted);
}

}  // namespace orrery::toolkits::quantum

namespace orrery::toolkits {

using namespace quantum;

JsonObject Wire<Operator>::schema() {
  auto entry = Wire<Complex>::schema();
  entry["anyOf"].as_array().push_back(Wire<ComplexVector>::schema());
  const JsonObject list{
      {"type", "array"}, {"items", entry}, {"minItems", 1}, {"maxItems", max_matrix_side}};
  return {{"anyOf", JsonArray{Wire<std::string>::schema(), list}}};
}

JsonObject Wire<State>::schema() { return Wire<Operator>::schema(); }

JsonObject Wire<Operand>::schema() {
  auto schema = Wire<Operator>::schema();
  const auto scalar = Wire<Complex>::schema();
  for (const auto& kind : scalar.at("anyOf").as_array()) schema["anyOf"].as_array().push_back(kind);
  return schema;
}

Operand Wire<Operand>::read(const Json& json) {
  if (json.is_string()) return {evaluate_notation(json.get_string())};
  if (!json.is_array()) return {ComplexMatrix::Constant(1, 1, Wire<Complex>::read(json))};
  const auto rows = std::ranges::count_if(json.get_array(), &Json::is_array);
  if (rows == 0) return {Wire<ComplexVector>::read(json)};
  require(rows == std::ssize(json.get_array()), "a list mixes numbers and rows");
  require(json.get_array()[0].get_array().size() <= max_matrix_side, "a row has over {} entries",
          max_matrix_side);
  return {Wire<ComplexMatrix>::read(json)};
}

Operator Wire<Operator>::read(const Json& json) {
  return Operator::checked(Wire<Operand>::read(json).matrix);
}

State Wire<State>::read(const Json& json) {
  return State::normalised(Wire<Operand>::read(json).matrix);
}

Json Wire<Operator>::write(const Operator& value) {
  return Wire<ComplexMatrix>::write(value.matrix);
}

Json Wire<State>::write(const State& state) {
  return state.is_ket() ? Wire<ComplexVector>::write(state.matrix)
                        : Wire<ComplexMatrix>::write(state.matrix);
}

}  // namespace orrery::toolkits
