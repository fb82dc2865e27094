#include <bit>

#include "toolkits/physics/quantum/algebra.hpp"

namespace orrery::toolkits::quantum {
namespace {

using Dimensions = std::optional<std::vector<int>>;

// Eigenvalues of a density matrix below this are rounding errors, whose roots would not be small.
constexpr double negligible = 1e-14;

// The whole index of each pair of a chosen part's index (row) and the rest's (column).
Eigen::MatrixXi bipartition(const State& state, const std::vector<int>& chosen,
                            const Dimensions& dimensions) {
  const auto size = static_cast<unsigned>(state.size());
  require(dimensions || std::has_single_bit(size),
          "a state of {} dimensions is not made of qubits: give dimensions", size);
  const auto sizes = dimensions.value_or(std::vector(std::countr_zero(size), 2));
  require(std::ranges::all_of(sizes, [](int each) { return each > 0; }) &&
              std::ranges::fold_left(sizes, 1.0, std::multiplies()) == size,
          "the dimensions must multiply to the state's, {}", size);
  require(!chosen.empty() &&
              std::ranges::adjacent_find(chosen, std::greater_equal()) == chosen.end() &&
              chosen[0] >= 0 && chosen.back() < std::ssize(sizes),
          "list subsystems from 0 to {} in rising order", std::ssize(sizes) - 1);
  int rows = 1;
  for (const int part : chosen) rows *= sizes[part];
  Eigen::MatrixXi index(rows, size / rows);
  for (int whole = 0; whole < state.size(); ++whole) {
    int row = 0, column = 0, stride = static_cast<int>(size);
    for (int part = 0; part < std::ssize(sizes); ++part) {
      stride /= sizes[part];
      int& side = std::ranges::contains(chosen, part) ? row : column;
      side = side * sizes[part] + whole / stride % sizes[part];
    }
    index(row, column) = whole;
  }
  return index;
}

ComplexMatrix reduced(const ComplexMatrix& density, const Eigen::MatrixXi& index) {
  ComplexMatrix part = ComplexMatrix::Zero(index.rows(), index.rows());
  for (int a = 0; a < index.rows(); ++a) {
    for (int b = 0; b < index.rows(); ++b) {
      for (int rest = 0; rest < index.cols(); ++rest)
        part(a, b) += density(index(a, rest), index(b, rest));
    }
  }
  return part;
}

double entropy_of(const ComplexMatrix& density) {
  double bits = 0;
  for (const double weight : spectrum(density, false).values) {
    if (weight > negligible) bits -= weight * std::log2(weight);
  }
  return std::max(bits, 0.0);
}

Vector roots_of(Vector weights) {
  for (double& weight : weights) weight = weight > negligible ? std::sqrt(weight) : 0;
  return weights;
}

// The eigenvalues of sqrt(sqrt(a) b sqrt(a)), rising.
Vector overlap_spectrum(const ComplexMatrix& a, const ComplexMatrix& b) {
  auto [weights, vectors] = spectrum(a);
  const Vector roots = roots_of(weights);
  for (Eigen::Index n = 0; n < roots.size(); ++n) vectors.col(n) *= roots[n];
  return roots_of(spectrum(sandwich(vectors.adjoint(), b), false).values);
}

constexpr Input dimensions_input{"dimensions", "subsystem_dimensions", "",
                                 "Of each subsystem; by default all are qubits."};

std::tuple<State, double, double> partial_trace(const State& state, const std::vector<int>& keep,
                                                const Dimensions& dimensions) {
  const auto part = reduced(state.density(), bipartition(state, keep, dimensions));
  return {{part}, part.squaredNorm(), entropy_of(part)};
}

const Declare trace_tool(
    partial_trace,
    {.name = "partial_trace",
     .discipline = "physics",
     .description =
         "The reduced density matrix of the kept subsystems of a quantum state, with its purity "
         "and von Neumann entropy. Keep them all for the density matrix and entropy of the whole.",
     .inputs = {{"state", "quantum_state"},
                {"keep", "subsystem_list", "", "0 is the leftmost."},
                dimensions_input},
     .outputs = {{"state", "quantum_state"},
                 {"purity", "state_purity"},
                 {"entropy", "von_neumann_entropy", "bit"}},
     .example = R"j({"state": "|001> + |010> + |100>", "keep": [0, 1]})j"});

double negativity_of(const ComplexMatrix& density, const Eigen::MatrixXi& index) {
  ComplexMatrix transposed(density.rows(), density.rows());
  for (int a = 0; a < index.rows(); ++a) {
    for (int b = 0; b < index.rows(); ++b) {
      for (int c = 0; c < index.cols(); ++c) {
        for (int d = 0; d < index.cols(); ++d)
          transposed(index(a, c), index(b, d)) = density(index(b, c), index(a, d));
      }
    }
  }
  double sum = 0;
  for (const double value : spectrum(transposed, false).values)
    sum += value < -negligible ? -value : 0;
  return sum;
}

std::tuple<double, double, double, double, Given> entanglement_measures(
    const State& state, const std::vector<int>& subsystem, const Dimensions& dimensions) {
  const auto index = bipartition(state, subsystem, dimensions);
  require(index.cols() > 1, "the subsystem is the whole state");
  const ComplexMatrix density = state.density(), part = reduced(density, index);
  const double entropy = entropy_of(part);
  const double shared = state.is_ket() ? 2 * entropy
                                       : entropy + entropy_of(reduced(density, index.transpose())) -
                                             entropy_of(density);
  const double negativity =
      state.is_ket()
          ? std::max(0.0, (std::pow(roots_of(spectrum(part, false).values).sum(), 2) - 1) / 2)
          : negativity_of(density, index);
  Given concurrence;
  if (index.rows() == 2 && index.cols() == 2) {
    const Vector roots =
        overlap_spectrum(density, sandwich(evaluate_notation("YY"), density.conjugate()));
    concurrence = std::max(0.0, 2 * roots[3] - roots.sum());
  }
  return {entropy, std::max(shared, 0.0), negativity, std::log2(1 + 2 * negativity), concurrence};
}

const Declare entanglement_tool(
    entanglement_measures,
    {.name = "entanglement_measures",
     .discipline = "physics",
     .stage = Stage::Analysis,
     .description =
         "Entanglement between a subsystem of a quantum state and the rest: the subsystem's von "
         "Neumann entropy (the entanglement entropy, if the state is pure), mutual information, "
         "negativity of the partial transpose, and Wootters concurrence for two qubits.",
     .inputs = {{"state", "quantum_state"},
                {"subsystem", "subsystem_list", "", "0 is the leftmost.", R"({"default": [0]})"},
                dimensions_input},
     .outputs = {{"entropy", "von_neumann_entropy", "bit"},
                 {"mutual_information", "quantum_mutual_information", "bit"},
                 {"negativity", "entanglement_negativity"},
                 {"logarithmic_negativity", "logarithmic_negativity", "bit"},
                 {"concurrence", "concurrence"}},
     .example = R"j({"state": "|00> + 2|11>", "subsystem": [0]})j"});

std::tuple<double, double, double> state_fidelity(const State& state, const State& other) {
  state.require_size(other.size(), "other");
  if (state.is_ket() && other.is_ket()) {
    const Complex overlap = state.in_basis(other.matrix).matrix(0, 0);
    return {std::norm(overlap), std::abs(overlap), (state.matrix - other.matrix * overlap).norm()};
  }
  const double root = overlap_spectrum(state.density(), other.density()).sum();
  return {root * root, root,
          spectrum(state.density() - other.density(), false).values.cwiseAbs().sum() / 2};
}

const Declare fidelity_tool(
    state_fidelity,
    {.name = "state_fidelity",
     .discipline = "physics",
     .stage = Stage::Analysis,
     .description =
         "The fidelity (tr√(√ρ σ √ρ))² of two quantum states, which for kets is the overlap or "
         "transition probability |<a|b>|², its square root, and their trace distance.",
     .inputs = {{"state", "quantum_state"}, {"other", "quantum_state"}},
     .outputs = {{"fidelity", "state_fidelity"},
                 {"root_fidelity", "root_fidelity"},
                 {"trace_distance", "trace_distance"}},
     .example = R"j({"state": "|+>", "other": [[0.7, 0.2], [0.2, 0.3]]})j"});

std::tuple<Vector3, double, Given, Given> bloch_vector(const State& state) {
  state.require_size(2, "Bloch sphere's qubit");
  const auto density = state.density();
  const Complex across = 2.0 * density(1, 0);
  const Vector3 vector(across.real(), across.imag(), (density(0, 0) - density(1, 1)).real());
  const double degrees = 180 / std::numbers::pi;
  return {
      vector, vector.norm(),
      vector.norm() > 1e-12 ? Given(std::atan2(std::abs(across), vector.z()) * degrees) : Given(),
      std::abs(across) > 1e-12 ? Given(std::arg(across) * degrees) : Given()};
}

const Declare bloch_tool(
    bloch_vector,
    {.name = "bloch_vector",
     .discipline = "physics",
     .description = "The Bloch vector (<X>, <Y>, <Z>) of a qubit or spin-1/2 state, its length, "
                    "and its angles on the Bloch sphere where they are defined.",
     .inputs = {{"state", "quantum_state"}},
     .outputs = {{"vector", "bloch_vector"},
                 {"length", "bloch_length"},
                 {"polar_angle", "bloch_angle", "deg"},
                 {"azimuth", "bloch_angle", "deg"}},
     .example = R"j({"state": "|0> + 2i|1>"})j"});

std::tuple<double, Given> fisher_information(const State& state, const Operator& generator) {
  state.require_size(generator.matrix.rows(), "generator");
  const auto [weights, vectors] = spectrum(state.density());
  const auto elements = sandwich(vectors.adjoint(), generator.hermitian("generator"));
  double information = 0;
  for (Eigen::Index a = 0; a < state.size(); ++a) {
    for (Eigen::Index b = 0; b < a; ++b) {
      const double sum = weights[a] + weights[b];
      if (sum > negligible)
        information += 4 * std::pow(weights[a] - weights[b], 2) / sum * std::norm(elements(a, b));
    }
  }
  if (information <= 1e-24 * elements.squaredNorm()) return {0, {}};
  return {information, 1 / std::sqrt(information)};
}

const Declare fisher_tool(
    fisher_information,
    {.name = "quantum_fisher_information",
     .discipline = "physics",
     .stage = Stage::Analysis,
     .description =
         "The quantum Fisher information of a state for a phase θ imprinted by exp(-iθG), which is "
         "4 Var(G) for a ket, and the Cramér-Rao bound on θ's standard deviation from one shot.",
     .inputs = {{"state", "quantum_state"}, {"generator", "observable"}},
     .outputs = {{"fisher_information", "fisher_information"},
                 {"phase_uncertainty", "phase_uncertainty", "rad"}},
     .example = R"j({"state": "|00> + |11>", "generator": "(ZI + IZ)/2"})j"});

}  // namespace
}  // namespace orrery::toolkits::quantum
