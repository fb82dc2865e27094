#include "toolkits/physics/quantum/algebra.hpp"

namespace orrery::toolkits::quantum {
namespace {

constexpr std::string_view no_variables = R"({"default": {}})";

std::tuple<State, Vector> make_state(const std::string& expression, const Operands& variables) {
  const auto state = State::normalised(evaluate_notation(expression, variables));
  return {state, state.populations()};
}

const Declare make_state_tool(
    make_state,
    {.name = "make_state",
     .discipline = "physics",
     .description =
         "A normalised quantum state, ket or density matrix, from Dirac notation: \"(|01> - "
         "i|10>)/sqrt(2)\", \"0.8|0><0| + 0.2|+><+|\", [1, i/2], spin(j, m), basis(levels, n), "
         "coherent(levels, alpha), with any operator of make_operator. Qubit 0 is leftmost, and "
         "|0> is spin up. Every tool that takes a state also takes such text, a list of amplitudes "
         "or a density matrix, and normalises it. Up to 512 dimensions.",
     .inputs = {{"expression", "state_notation"},
                {"variables", "variables", "", "Numbers, states or operators by name.",
                 no_variables}},
     .outputs = {{"state", "quantum_state"}, {"probabilities", "probability[]"}},
     .example = R"j({"expression": "(|01> - |10>)/sqrt(2)"})j"});

std::tuple<Operator, bool, bool, Complex, std::optional<Vector>> make_operator(
    const std::string& expression, const Operands& variables) {
  const auto made = Operator::checked(evaluate_notation(expression, variables));
  const bool hermitian = is_hermitian(made.matrix);
  return {made, hermitian, is_unitary(made.matrix), made.matrix.trace(),
          hermitian ? std::optional(spectrum(made.matrix, false).values) : std::nullopt};
}

const Declare make_operator_tool(
    make_operator,
    {.name = "make_operator",
     .discipline = "physics",
     .description =
         "A quantum operator, gate, commutator or matrix element (<0|X|1>, as the trace) from "
         "text, with ħ = 1: Pauli strings (XX + 0.5*ZI); H, S, T, CNOT, CZ, SWAP, CCX, "
         "Rx/Ry/Rz(angle), phase(angle), controlled(U), on(U, number of qubits, qubit...); spin "
         "Jx/Jy/Jz/Jp/Jm(j), with m falling; oscillator a/adag/n/x/p(levels), x = (a + a†)/√2 (a "
         "polynomial in these alone is exact; with other matrices, keep unoccupied levels on top); "
         "eye(levels), [[0, -i], [i, 0]], |0><1|, kron(A, B), dag, tr, exp, *, ^. Every tool that "
         "takes an operator also takes such text or a matrix. Up to 512 dimensions.",
     .inputs = {{"expression", "operator_notation"},
                {"variables", "variables", "", "Numbers, states or operators by name.",
                 no_variables}},
     .outputs = {{"operator", "quantum_operator"},
                 {"is_hermitian", "flag"},
                 {"is_unitary", "flag"},
                 {"trace", "operator_trace"},
                 {"eigenvalues", "observable_value[]"}},
     .example = R"j({"expression": "XX + YY + c*ZZ", "variables": {"c": 0.5}})j"});

std::pair<double, double> mean_and_spread(const ComplexMatrix& observable, const State& state) {
  state.require_size(observable.rows(), "operator");
  ComplexMatrix applied = product(observable, state.matrix);
  const double mean =
      (state.is_ket() ? product(state.matrix.adjoint(), applied) : applied).trace().real();
  applied -= state.matrix * mean;
  if (state.is_ket()) return {mean, applied.norm()};
  const double variance =
      product(observable - identity(state.size()) * mean, applied).trace().real();
  return {mean, std::sqrt(std::max(variance, 0.0))};
}

using List = std::optional<std::vector<double>>;

std::tuple<Given, Given, List, List> expectation_value(
    const Operator& observable, const std::optional<State>& state,
    const std::optional<std::vector<State>>& states) {
  require_given(1, "state and states", state, states);
  const auto& matrix = observable.hermitian("operator");
  if (state) {
    const auto [mean, spread] = mean_and_spread(matrix, *state);
    return {mean, spread, {}, {}};
  }
  std::vector<double> means, spreads;
  for (const auto& each : *states) {
    const auto [mean, spread] = mean_and_spread(matrix, each);
    means.push_back(mean);
    spreads.push_back(spread);
  }
  return {{}, {}, means, spreads};
}

const Declare expectation_tool(
    expectation_value,
    {.name = "expectation_value",
     .discipline = "physics",
     .description = "The expectation value and the uncertainty (standard deviation) of a Hermitian "
                    "operator, in that operator's unit, for one quantum state or for each of a "
                    "list, such as evolve_state gives over time.",
     .inputs = {{"operator", "observable", "", "Such as \"ZI\" or \"Jx(1)\"."},
                {"state", "quantum_state"},
                {"states", "quantum_state[]"}},
     .outputs = {{"value", "observable_value"},
                 {"uncertainty", "observable_spread"},
                 {"values", "observable_value[]"},
                 {"uncertainties", "observable_spread[]"}},
     .example = R"j({"operator": "ZZ + XI", "state": "|0+>"})j"});

std::tuple<std::vector<double>, std::vector<double>, std::optional<State>> measure_state(
    const State& state, const Operator& observable, Given outcome) {
  state.require_size(observable.matrix.rows(), "observable");
  const auto [values, vectors] = spectrum(observable.hermitian("observable"));
  const Vector weights = state.in_basis(vectors).populations();
  const double scale = values.cwiseAbs().maxCoeff();
  std::vector<double> outcomes, probabilities;
  for (Eigen::Index n = 0; n < values.size(); ++n) {
    if (n == 0 || values[n] - values[n - 1] > 1e-11 * scale) {
      outcomes.push_back(values[n]);
      probabilities.push_back(0);
    }
    probabilities.back() += weights[n];
  }
  if (!outcome) return {outcomes, probabilities, {}};
  const auto nearest = std::ranges::min_element(
      outcomes, {}, [&](double value) { return std::abs(value - *outcome); });
  require(std::abs(*nearest - *outcome) <= 1e-4 * scale,
          "{} is no eigenvalue: the nearest is {:.10g}", *outcome, *nearest);
  require(probabilities[nearest - outcomes.begin()] > 1e-14,
          "the outcome {} never occurs in this state", *outcome);
  ComplexMatrix kept = vectors;
  for (Eigen::Index n = 0; n < values.size(); ++n) {
    if (std::abs(values[n] - *nearest) > 1e-11 * scale) kept.col(n).setZero();
  }
  return {outcomes, probabilities,
          State::normalised(state.in_basis(product(kept, kept.adjoint())).matrix)};
}

const Declare measure_tool(
    measure_state,
    {.name = "measure_state",
     .discipline = "physics",
     .description =
         "The outcomes of a projective quantum measurement (an observable's distinct eigenvalues), "
         "their Born probabilities, and the collapsed state after a chosen outcome.",
     .inputs = {{"state", "quantum_state"},
                {"observable", "observable", "", "\"ZI\" measures the first of two qubits."},
                {"outcome", "observable_value", "", "The eigenvalue that was found."}},
     .outputs = {{"outcomes", "observable_value[]"},
                 {"probabilities", "probability[]"},
                 {"state", "quantum_state"}},
     .example = R"j({"state": "|00> + 2|11>", "observable": "ZI", "outcome": -1})j"});

ComplexMatrix conjugated(const ComplexMatrix& gate, const std::vector<int>& qubits,
                         const ComplexMatrix& density) {
  return apply_on(gate, qubits, apply_on(gate, qubits, density).adjoint());
}

// Without `qubits`, on the whole space.
ComplexMatrix transformed(const State& state, const ComplexMatrix& gate,
                          const std::optional<std::vector<int>>& qubits) {
  if (qubits) return (state.is_ket() ? apply_on : conjugated)(gate, *qubits, state.matrix);
  state.require_size(gate.rows(), "operator, for which no qubits are named,");
  return state.in_basis(gate.adjoint()).matrix;
}

struct Gate {
  Operator gate;
  std::optional<std::vector<int>> qubits;
};

std::tuple<State, Vector> apply_gates(State state, const std::vector<Gate>& gates) {
  Eigen::Index work = 0;
  for (const auto& step : gates) work += state.matrix.size() * step.gate.matrix.rows();
  require(work < 300'000'000, "the circuit is too large for a state of this size: split it");
  for (std::size_t index = 0; index < gates.size(); ++index) {
    const auto& [gate, qubits] = gates[index];
    require(is_unitary(gate.matrix), "gates[{}] is not unitary to six digits", index);
    state.matrix = transformed(state, gate.matrix, qubits);
  }
  return {state, state.populations()};
}

const Declare gates_tool(
    apply_gates,
    {.name = "apply_gates",
     .discipline = "physics",
     .description = "Runs a quantum circuit of unitary gates, written as for make_operator, in "
                    "order on a ket or density matrix of up to 9 qubits. Qubit 0 is leftmost, "
                    "controls come first, and a gate without qubits acts on the whole state.",
     .inputs = {{"state", "quantum_state"},
                {"gates", "quantum_circuit", "", "", R"({"maxItems": 5000})"}},
     .outputs = {{"state", "quantum_state"}, {"probabilities", "probability[]"}},
     .example =
         R"j({"state": "|00>", "gates": [{"gate": "H", "qubits": [0]}, {"gate": "CNOT", "qubits": [0, 1]}]})j"});

enum class Channel { BitFlip, PhaseFlip, Depolarizing, AmplitudeDamping, PhaseDamping };
constexpr auto names(Channel) {
  return std::array{"bit_flip", "phase_flip", "depolarizing", "amplitude_damping", "phase_damping"};
}

std::vector<Operator> kraus_set(Channel channel, double probability) {
  const std::vector<std::vector<std::string_view>> sets{
      {"sqrt(1-q) I", "sqrt(q) X"},
      {"sqrt(1-q) I", "sqrt(q) Z"},
      {"sqrt(1-3q/4) I", "sqrt(q/4) X", "sqrt(q/4) Y", "sqrt(q/4) Z"},
      {"|0><0| + sqrt(1-q) |1><1|", "sqrt(q) |0><1|"},
      {"|0><0| + sqrt(1-q) |1><1|", "sqrt(q) |1><1|"}};
  const Operands variables{{"q", {ComplexMatrix::Constant(1, 1, probability)}}};
  std::vector<Operator> set;
  for (const auto text : sets[std::to_underlying(channel)])
    set.push_back({evaluate_notation(text, variables)});
  return set;
}

std::tuple<State, double> apply_channel(const State& state, std::optional<Channel> channel,
                                        Given probability,
                                        const std::optional<std::vector<Operator>>& kraus,
                                        const std::optional<std::vector<int>>& qubits) {
  require_given(1, "channel and kraus_operators", channel, kraus);
  require(!channel == !probability, "a named channel, and no other, needs a probability");
  const auto set = kraus ? *kraus : kraus_set(*channel, *probability);
  const auto size = set[0].matrix.rows();
  require(std::ssize(set) * size * state.size() * state.size() < 300'000'000,
          "there are too many Kraus operators for a state of this size");
  const State mixed{state.density()};
  ComplexMatrix excess = -identity(size), result = ComplexMatrix::Zero(state.size(), state.size());
  for (const auto& [matrix] : set) {
    require(matrix.rows() == size, "the Kraus operators differ in size");
    excess += product(matrix.adjoint(), matrix);
    result += transformed(mixed, matrix, qubits);
  }
  require(largest_entry(excess) < 1e-6,
          "the Kraus set is incomplete: ΣK†K differs from the identity by {:.4g}",
          largest_entry(excess));
  return {{result}, result.squaredNorm()};
}

const Declare channel_tool(
    apply_channel,
    {.name = "apply_channel",
     .discipline = "physics",
     .description = "The density matrix ΣKρK† after a quantum noise channel: a named one on one "
                    "qubit, or Kraus operators, which are checked for completeness. Depolarizing "
                    "is ρ → (1-p)ρ + pI/2, and the dampings scale coherences by √(1-p).",
     .inputs = {{"state", "quantum_state"},
                {"channel", "noise_channel"},
                {"probability", "error_probability", "", "", R"({"maximum": 1})"},
                {"kraus_operators", "kraus_set", "", "", R"({"minItems": 1})"},
                {"qubits", "subsystem_list", "",
                 "Those acted on, from 0; by default the whole state."}},
     .outputs = {{"state", "quantum_state"}, {"purity", "state_purity"}},
     .example =
         R"j({"state": "|00> + |11>", "channel": "amplitude_damping", "probability": 0.2, "qubits": [1]})j"});

}  // namespace
}  // namespace orrery::toolkits::quantum
