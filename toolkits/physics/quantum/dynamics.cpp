#include "toolkits/physics/quantum/algebra.hpp"
#include "toolkits/physics/quantum/scales.hpp"

namespace orrery::toolkits::quantum {
namespace {

using namespace constants;

constexpr Input hamiltonian_input{"hamiltonian", "hamiltonian", "eV",
                                  "A matrix, or text as for make_operator."};

Operator make_hamiltonian(const std::string& expression,
                          const std::map<std::string, double>& energies,
                          const std::map<std::string, double>& frequencies,
                          const std::map<std::string, double>& wavenumbers, Operands variables) {
  const auto define = [&](const std::string& name, double energy) {
    require(variables.emplace(name, ComplexMatrix::Constant(1, 1, energy)).second,
            "{} is defined twice", name);
  };
  for (const auto& [name, energy] : energies) define(name, energy);
  for (const auto& [name, frequency] : frequencies) define(name, planck_ev_s * frequency);
  for (const auto& [name, wavenumber] : wavenumbers) define(name, hc_ev_nm * 1e-7 * wavenumber);
  return {Operator::checked(evaluate_notation(expression, variables)).hermitian("Hamiltonian")};
}

const Declare hamiltonian_tool(
    make_hamiltonian,
    {.name = "make_hamiltonian",
     .discipline = "physics",
     .description =
         "A Hamiltonian matrix in eV, from text as for make_operator (Pauli strings, spin and "
         "oscillator operators) whose named coefficients are energies, frequencies or wavenumbers "
         "with units: a driven qubit (Rabi), coupled spins, Jaynes-Cummings. Up to 512 dimensions.",
     .inputs = {{"expression", "operator_notation", "", "Such as \"D/2*Z + W/2*X\"."},
                {"energies", "coupling_energy[]", "eV", "By name.", R"({"default": {}})"},
                {"frequencies", "transition_frequency[]", "Hz",
                 "By name; f (not ω = 2πf) stands for the energy hf.", R"({"default": {}})"},
                {"wavenumbers", "coupling_wavenumber[]", "cm^-1", "By name.", R"({"default": {}})"},
                {"variables", "variables", "", "Pure numbers or operators by name.",
                 R"({"default": {}})"}},
     .outputs = {{"hamiltonian", "hamiltonian", "eV"}},
     .example = R"j({"expression": "J*(XX + YY) + D/2*ZI", "energies": {"J": 0.01, "D": 0.03}})j"});

std::tuple<Vector, std::vector<State>, std::optional<State>, int, Given> eigenstates(
    const Operator& hamiltonian, int count) {
  const auto [energies, vectors] = spectrum(hamiltonian.hermitian("Hamiltonian"));
  std::vector<State> states;
  for (int n = 0; n < std::min<Eigen::Index>(count, energies.size()); ++n)
    states.push_back({vectors.col(n)});
  const double tolerance = 1e-12 * energies.cwiseAbs().maxCoeff();
  int degeneracy = 1;
  while (degeneracy < energies.size() && energies[degeneracy] - energies[0] <= tolerance)
    ++degeneracy;
  return {energies, states, degeneracy == 1 ? std::optional(states[0]) : std::nullopt, degeneracy,
          degeneracy < energies.size() ? Given(energies[degeneracy] - energies[0]) : Given()};
}

const Declare eigenstates_tool(
    eigenstates,
    {.name = "quantum_eigenstates",
     .discipline = "physics",
     .description = "Diagonalises a Hamiltonian of up to 512 dimensions: all energy levels, "
                    "rising, the lowest eigenstates, the ground state unless it is degenerate, and "
                    "the gap above it. Degenerate states are any orthonormal choice.",
     .inputs = {hamiltonian_input,
                {"count", "level_count", "", "How many states to give.",
                 R"({"default": 16, "minimum": 1})"}},
     .outputs = {{"energies", "energy_level[]", "eV"},
                 {"states", "quantum_state[]"},
                 {"ground_state", "quantum_state"},
                 {"ground_degeneracy", "level_degeneracy"},
                 {"gap", "energy_gap", "eV"}},
     .example = R"({"hamiltonian": "$make_hamiltonian.hamiltonian"})"});

std::tuple<State, Vector, double, double> thermal_state(const Operator& hamiltonian,
                                                        double temperature) {
  auto [energies, vectors] = spectrum(hamiltonian.hermitian("Hamiltonian"));
  const double thermal = boltzmann_ev * temperature;
  Vector weights = energies;
  for (double& weight : weights) weight = std::exp((energies[0] - weight) / thermal);
  const double sum = weights.sum();
  weights /= sum;
  for (Eigen::Index n = 0; n < weights.size(); ++n) vectors.col(n) *= std::sqrt(weights[n]);
  return {{product(vectors, vectors.adjoint())},
          weights,
          weights.dot(energies),
          energies[0] - thermal * std::log(sum)};
}

const Declare thermal_tool(
    thermal_state,
    {.name = "thermal_state",
     .discipline = "physics",
     .description = "The Gibbs density matrix exp(-H/kT)/Z of a Hamiltonian, its eigenstates' "
                    "populations, its mean energy and its free energy.",
     .inputs = {hamiltonian_input,
                {"temperature", "temperature", "K", "", R"({"exclusiveMinimum": 0})"}},
     .outputs = {{"state", "quantum_state"},
                 {"populations", "probability[]"},
                 {"mean_energy", "energy_level", "eV"},
                 {"free_energy", "energy_level", "eV"}},
     .example = R"({"hamiltonian": "$make_hamiltonian.hamiltonian", "temperature": 300})"});

std::vector<State> evolve_closed(const ComplexMatrix& hamiltonian, const State& state,
                                 const Vector& times) {
  const auto [energies, vectors] = spectrum(hamiltonian);
  require(energies.cwiseAbs().maxCoeff() * times.cwiseAbs().maxCoeff() < 1e10 * hbar_ev_fs,
          "the phase Et/ħ passes 1e10, and would lose its digits: check the units");
  const auto start = state.in_basis(vectors).matrix;
  ComplexMatrix phases(state.size(), times.size());
  for (Eigen::Index step = 0; step < times.size(); ++step) {
    for (Eigen::Index n = 0; n < state.size(); ++n) {
      phases(n, step) = std::polar(1.0, -energies[n] * times[step] / hbar_ev_fs);
      if (state.is_ket()) phases(n, step) *= start(n, 0);
    }
  }
  if (state.is_ket()) phases = product(vectors, phases);
  std::vector<State> states;
  for (Eigen::Index step = 0; step < times.size(); ++step) {
    ComplexMatrix column = phases.col(step);
    states.push_back(
        {state.is_ket() ? column : sandwich(vectors * column.col(0).asDiagonal(), start)});
  }
  return states;
}

struct Decay {
  Operator jump;
  In<"1/s"> rate;
};

// Lindblad's generator, per femtosecond, on stacked columns: vec(AρB) = (Bᵀ ⊗ A) vec(ρ).
ComplexMatrix liouvillian(const ComplexMatrix& hamiltonian, const std::vector<Decay>& decays) {
  const auto size = hamiltonian.rows();
  ComplexMatrix drift = hamiltonian * Complex(0, -1 / hbar_ev_fs);
  ComplexMatrix jumps = ComplexMatrix::Zero(size * size, size * size);
  for (const auto& [jump, rate] : decays) {
    require(jump.matrix.rows() == size && rate >= 0,
            "a decay needs a jump operator of {} dimensions, and a rate that is not negative",
            size);
    const ComplexMatrix scaled = jump.matrix * std::sqrt(rate * 1e-15);
    drift -= product(scaled.adjoint(), scaled) * 0.5;
    jumps += kron(scaled.conjugate(), scaled);
  }
  jumps += kron(identity(size), drift);
  jumps += kron(drift.conjugate(), identity(size));
  return jumps;
}

std::vector<State> evolve_open(const ComplexMatrix& hamiltonian, const State& state,
                               const Vector& times, const std::vector<Decay>& decays) {
  const auto size = state.size();
  require(size <= 16, "with decays, a state may have up to 16 dimensions, not {}", size);
  require(times[0] >= 0 && std::ranges::is_sorted(times),
          "with decays, times must rise from 0 or later");
  const auto generator = liouvillian(hamiltonian, decays);
  require(largest_entry(generator) * times.maxCoeff() < 1e8,
          "the times span over 1e8 periods or lifetimes: use a rotating frame");
  ComplexMatrix density = state.density(), propagator = identity(size * size);
  double now = 0, interval = 0, work = 0;
  std::vector<State> states;
  for (const double time : times) {
    if (time > now) {
      if (std::abs(time - now - interval) > 1e-13 * time) {
        interval = time - now;
        work += std::pow(size, 6);
        require(work < 4e7, "so large a system with decays needs evenly spaced times");
        propagator = exponential(generator * interval);
      }
      const auto next = product(propagator, ComplexMatrix::Map(density.data(), size * size, 1));
      density = ComplexMatrix::Map(next.data(), size, size);
      now = time;
    }
    states.push_back({(density + density.adjoint()) * 0.5});
  }
  return states;
}

std::tuple<Vector, std::vector<State>, State, Vector> evolve_state(
    const Operator& hamiltonian, const State& state, Given duration, int points,
    const std::optional<Vector>& given_times, const std::vector<Decay>& decays, bool hbar_is_one) {
  require_given(1, "duration and times", duration, given_times);
  require(!hbar_is_one || decays.empty(), "decays need real units, not hbar_is_one");
  state.require_size(hamiltonian.matrix.rows(), "Hamiltonian");
  const Vector times = duration ? Vector(Vector::LinSpaced(points, 0, *duration)) : *given_times;
  const auto numbers =
      times.size() * (decays.empty() ? state.matrix.size() : state.size() * state.size());
  require(numbers <= 300'000,
          "the states would hold {} numbers, and the limit is 300000: ask for fewer times",
          numbers);
  const auto& matrix = hamiltonian.hermitian("Hamiltonian");
  const auto states = decays.empty()
                          ? evolve_closed(matrix, state, times * (hbar_is_one ? hbar_ev_fs : 1))
                          : evolve_open(matrix, state, times, decays);
  return {times * (hbar_is_one ? hbar_ev_fs : 1), states, states.back(),
          states.back().populations()};
}

const Declare evolve_tool(
    evolve_state,
    {.name = "evolve_state",
     .discipline = "physics",
     .description = "Time evolution of a ket or density matrix under a constant Hamiltonian, "
                    "exp(-iHt/ħ): Rabi oscillation, spin precession, quenches. With decays it "
                    "solves the Lindblad master equation, for up to 16 dimensions. Pass the states "
                    "to expectation_value; they may hold 300,000 numbers in all.",
     .inputs = {hamiltonian_input,
                {"state", "quantum_state", "", "At time 0."},
                {"duration", "evolution_time", "fs"},
                {"points", "sample_point_count", "", "Evenly spaced from 0 to duration.",
                 R"({"default": 101, "minimum": 2, "maximum": 10001})"},
                {"times", "evolution_time[]", "fs", "In place of duration."},
                {"decays", "lindblad_decays", "",
                 "Each adds rate × (LρL† - {L†L, ρ}/2) for its jump L, such as \"|0><1|\".",
                 R"({"default": [], "maxItems": 100})"},
                {"hbar_is_one", "natural_units_flag", "",
                 "Take the Hamiltonian and the given times as pure numbers: exp(-iHt). The "
                 "returned times are still in fs.",
                 R"({"default": false})"}},
     .outputs = {{"times", "evolution_time[]", "fs"},
                 {"states", "quantum_state[]"},
                 {"final_state", "quantum_state"},
                 {"final_probabilities", "probability[]"}},
     .example =
         R"({"hamiltonian": "$make_hamiltonian.hamiltonian", "state": "|01>", "duration": 100, "points": 5})"});

}  // namespace
}  // namespace orrery::toolkits::quantum
