#include "toolkits/physics/quantum/vocabulary.hpp"

#include <numbers>

#include "base/text.hpp"

namespace orrery::toolkits::quantum {
namespace {

using Arguments = std::vector<ComplexMatrix>;
using std::numbers::pi;
constexpr Complex i(0, 1);
constexpr double root_half = std::numbers::sqrt2 / 2;

ComplexMatrix two_by_two(Complex a, Complex b, Complex c, Complex d) {
  ComplexMatrix matrix(2, 2);
  std::ranges::copy(std::array{a, c, b, d}, matrix.data());
  return matrix;
}

ComplexMatrix pauli(char letter) {
  if (letter == 'X') return two_by_two(0, 1, 1, 0);
  if (letter == 'Y') return two_by_two(0, -i, i, 0);
  return two_by_two(1, 0, 0, letter == 'Z' ? -1 : 1);
}

ComplexMatrix controlled(const ComplexMatrix& gate) {
  require(gate.rows() == gate.cols(), "only an operator can be controlled");
  return kron(two_by_two(1, 0, 0, 0), identity(gate.rows())) + kron(two_by_two(0, 0, 0, 1), gate);
}

Complex number(const ComplexMatrix& argument) {
  require(argument.size() == 1, "a matrix stands where a number belongs");
  // Adding zero drops the sign of a zero, which would choose the other side of a branch cut.
  return argument(0, 0) + Complex();
}

int whole(const ComplexMatrix& argument, int least, int most, std::string_view what) {
  const Complex value = number(argument);
  require(value == std::round(value.real()) && value.real() >= least && value.real() <= most,
          "{} must be a whole number from {} to {}", what, least, most);
  return static_cast<int>(value.real());
}

int levels(const ComplexMatrix& argument) {
  return whole(argument, 2, max_matrix_side, "the number of levels");
}

ComplexMatrix basis_ket(int size, int index) {
  ComplexMatrix ket = ComplexMatrix::Zero(size, 1);
  ket(index, 0) = 1;
  return ket;
}

ComplexMatrix lowering(const ComplexMatrix& count) {
  const int size = levels(count);
  ComplexMatrix matrix = ComplexMatrix::Zero(size, size);
  for (int n = 1; n < size; ++n) matrix(n - 1, n) = std::sqrt(n);
  return matrix;
}

// weight * matrix, plus its adjoint
ComplexMatrix quadrature(const ComplexMatrix& matrix, Complex weight) {
  const ComplexMatrix half = matrix * weight;
  return half + half.adjoint();
}

int twice_spin(const ComplexMatrix& spin) {
  return whole(scalar(2.0 * number(spin)), 1, max_matrix_side - 1, "twice the spin");
}

ComplexMatrix spin_raising(const ComplexMatrix& spin) {
  const int twice = twice_spin(spin);
  ComplexMatrix matrix = ComplexMatrix::Zero(twice + 1, twice + 1);
  for (int n = 1; n <= twice; ++n) matrix(n - 1, n) = std::sqrt(n * (twice + 1 - n));
  return matrix;
}

ComplexMatrix ladder(int size, double first, double step) {
  ComplexMatrix matrix = ComplexMatrix::Zero(size, size);
  for (int n = 0; n < size; ++n) matrix(n, n) = first + n * step;
  return matrix;
}

ComplexMatrix rotation(char axis, const ComplexMatrix& angle) {
  const Complex half = number(angle) / 2.0;
  return identity(2) * std::cos(half) + pauli(axis) * (-i * std::sin(half));
}

ComplexMatrix coherent(const Arguments& given) {
  const Complex alpha = number(given[1]);
  ComplexMatrix ket(levels(given[0]), 1);
  ket(0, 0) = std::exp(-std::norm(alpha) / 2);
  for (int n = 1; n < ket.rows(); ++n) ket(n, 0) = ket(n - 1, 0) * alpha / std::sqrt(n);
  require(ket.squaredNorm() > 1 - 1e-6, "{} levels hold only {:.7g} of this coherent state",
          ket.rows(), ket.squaredNorm());
  return ket;
}

ComplexMatrix embedded(const Arguments& given) {
  require(given.size() > 2, "write on(operator, number of qubits, qubit, ...)");
  std::vector<int> qubits;
  for (const auto& qubit : std::span(given).subspan(2))
    qubits.push_back(whole(qubit, 0, 8, "a qubit"));
  return apply_on(given[0], qubits, identity(1 << whole(given[1], 1, 9, "the number of qubits")));
}

ComplexMatrix exponential_of(const Arguments& given) {
  if (given[0].size() == 1) return scalar(std::exp(number(given[0])));
  require(given[0].rows() <= 128, "exp takes an operator of up to 128 dimensions");
  return exponential(Operator::checked(given[0]).matrix);
}

struct Function {
  std::string_view name;
  std::size_t arity;  // 0 for any
  ComplexMatrix (*apply)(const Arguments&);
};

using A = const Arguments&;
constexpr auto functions = std::to_array<Function>({
    {"sqrt", 1, [](A a) { return scalar(std::sqrt(number(a[0]))); }},
    {"sin", 1, [](A a) { return scalar(std::sin(number(a[0]))); }},
    {"cos", 1, [](A a) { return scalar(std::cos(number(a[0]))); }},
    {"exp", 1, exponential_of},
    {"dag", 1, [](A a) { return ComplexMatrix(a[0].adjoint()); }},
    {"tr", 1, [](A a) { return scalar(Operator::checked(a[0]).matrix.trace()); }},
    {"kron", 0, [](A a) { return std::ranges::fold_left(a, scalar(1), kron); }},
    {"on", 0, embedded},
    {"controlled", 1, [](A a) { return controlled(a[0]); }},
    {"Rx", 1, [](A a) { return rotation('X', a[0]); }},
    {"Ry", 1, [](A a) { return rotation('Y', a[0]); }},
    {"Rz", 1, [](A a) { return rotation('Z', a[0]); }},
    {"phase", 1, [](A a) { return two_by_two(1, 0, 0, std::exp(i * number(a[0]))); }},
    {"Jx", 1, [](A a) { return quadrature(spin_raising(a[0]), 0.5); }},
    {"Jy", 1, [](A a) { return quadrature(spin_raising(a[0]), -0.5 * i); }},
    {"Jz", 1, [](A a) { return ladder(twice_spin(a[0]) + 1, number(a[0]).real(), -1); }},
    {"Jp", 1, [](A a) { return spin_raising(a[0]); }},
    {"Jm", 1, [](A a) { return ComplexMatrix(spin_raising(a[0]).adjoint()); }},
    {"eye", 1, [](A a) { return identity(levels(a[0])); }},
    {"a", 1, [](A a) { return lowering(a[0]); }},
    {"adag", 1, [](A a) { return ComplexMatrix(lowering(a[0]).adjoint()); }},
    {"n", 1, [](A a) { return ladder(levels(a[0]), 0, 1); }},
    {"x", 1, [](A a) { return quadrature(lowering(a[0]), root_half); }},
    {"p", 1, [](A a) { return quadrature(lowering(a[0]), -i * root_half); }},
    {"basis", 2,
     [](A a) { return basis_ket(levels(a[0]), whole(a[1], 0, levels(a[0]) - 1, "the level")); }},
    {"spin", 2,
     [](A a) {
       const int twice = twice_spin(a[0]);
       return basis_ket(twice + 1, whole(scalar(number(a[0]) - number(a[1])), 0, twice, "j - m"));
     }},
    {"coherent", 2, coherent},
});

}  // namespace

ComplexMatrix scalar(Complex number) { return ComplexMatrix::Constant(1, 1, number); }

ComplexMatrix labelled_ket(std::string_view label) {
  constexpr std::string_view letters = "01+-rl";
  constexpr std::array<Complex, 4> phases{1, -1, i, -i};
  std::string plain(label);
  for (const auto& [from, to] : {std::pair{"+i", "r"},
                                 {"-i", "l"},
                                 {"↑", "0"},
                                 {"↓", "1"},
                                 {"up", "0"},
                                 {"down", "1"},
                                 {",", ""}})
    plain = replace_all(plain, from, to);
  require(
      !plain.empty() && plain.find_first_not_of(letters) == std::string::npos,
      "|{}> is no ket of qubits, whose labels are 0, 1, +, -, +i, -i, up and down; for more levels "
      "write basis(levels, n) or spin(j, m)",
      clip(label, 40));
  ComplexMatrix ket = scalar(1);
  for (const char letter : plain) {
    const auto index = static_cast<int>(letters.find(letter));
    ComplexMatrix qubit = basis_ket(2, index == 1);
    if (index > 1) qubit << root_half, root_half * phases[index - 2];
    ket = kron(ket, qubit);
  }
  return ket;
}

ComplexMatrix named_constant(std::string_view name) {
  if (name == "i" || name == "j") return scalar(i);
  if (name == "pi") return scalar(pi);
  if (name == "e") return scalar(std::numbers::e);
  if (name == "H") return two_by_two(root_half, root_half, root_half, -root_half);
  if (name == "S") return two_by_two(1, 0, 0, i);
  if (name == "T") return two_by_two(1, 0, 0, std::polar(1.0, pi / 4));
  if (name == "CNOT" || name == "CX") return controlled(pauli('X'));
  if (name == "CZ") return controlled(pauli('Z'));
  if (name == "CCX") return controlled(controlled(pauli('X')));
  if (name == "SWAP") return evaluate_notation("(II + XX + YY + ZZ) / 2");
  require(name.find_first_not_of("IXYZ") == std::string_view::npos,
          "\"{}\" is no variable, gate or Pauli string such as XIZ; make_operator lists the names",
          clip(name, 40));
  ComplexMatrix string = scalar(1);
  for (const char letter : name) string = kron(string, pauli(letter));
  return string;
}

bool is_function(std::string_view name) {
  return std::ranges::contains(functions, name, &Function::name);
}

ComplexMatrix call_function(std::string_view name, const Arguments& arguments) {
  const auto& function = *std::ranges::find(functions, name, &Function::name);
  require(function.arity == 0 || function.arity == arguments.size(), "{} takes {} argument(s)",
          name, function.arity);
  return function.apply(arguments);
}

}  // namespace orrery::toolkits::quantum
