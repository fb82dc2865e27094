#include "toolkits/physics/quantum/potential.hpp"

namespace orrery::toolkits::quantum {
namespace {

using namespace constants;

// Three-point differences between hard walls, swept as Riccati's equation for ψ'/ψ, which loses no
// digits however small the cells are.
class Grid {
 public:
  Grid(Mesher::Mesh cells, double kinetic)
      : mesh(std::move(cells)), weights(mesh.nodes.size()), loads(weights), kinetic_(kinetic) {
    for (std::size_t cell = 0; cell < mesh.widths.size(); ++cell) {
      for (const auto node : {cell, cell + 1}) {
        weights[node] += mesh.widths[cell] / 2;
        loads[node] += mesh.widths[cell] / 2 * mesh.potentials[cell];
      }
    }
  }

  // By bisection on the number of nodes, for all levels at once, from a guess at each and its
  // error.
  Vector energies(const Vector& guess, Vector error) const {
    const auto count = guess.size();
    const double unit = kinetic_ / std::pow(mesh.nodes.back() - mesh.nodes[0], 2);
    error = error.array() + 1e-7 * unit + 1e-13 * guess.array().abs();
    for (bool missed = true; missed && error.maxCoeff() < 1e100;) {
      const auto under = levels_below(guess - error), over = levels_below(guess + error);
      missed = false;
      for (int n = 0; n < count; ++n) {
        if (under[n] <= n && over[n] > n) continue;
        error[n] *= 16;
        missed = true;
      }
    }
    Vector low = guess - error, high = guess + error;
    for (bool open = true; open;) {
      const Vector middle = (low + high) / 2;
      const auto below = levels_below(middle);
      for (int n = 0; n < count; ++n) (below[n] > n ? high : low)[n] = middle[n];
      open = false;
      // A state is as pure as its energy is sharp beside the gaps to its neighbours.
      for (int n = 0; n < count; ++n) {
        const double gap = std::min(n > 0 ? low[n] - high[n - 1] : HUGE_VAL,
                                    n + 1 < count ? low[n + 1] - high[n] : HUGE_VAL);
        open |= high[n] - low[n] > std::max(1e-9 * gap, 1e-14 * (std::abs(middle[n]) + unit));
      }
    }
    return (low + high) / 2;
  }

  // Sweeps from both walls, and joins them where the state is largest.
  Vector wavefunction(double energy) const {
    const auto last = std::ssize(mesh.widths);
    Numbers onward(last), backward(last), mismatch(last);
    mismatch[0] = HUGE_VAL;
    // In one loop, so that neither sweep waits for its divisions.
    double rising = 1 / mesh.widths[0], falling = 1 / mesh.widths.back();
    for (auto node = 1L; node < last; ++node) {
      const auto mirror = last - node;
      mismatch[node] += rising + curvature(node, energy);
      onward[node] = advance(rising, curvature(node, energy), mesh.widths[node]);
      mismatch[mirror] += falling;
      backward[mirror] = advance(falling, curvature(mirror, energy), mesh.widths[mirror - 1]);
    }
    const auto joint =
        std::ranges::min_element(mismatch, {}, [](double x) { return std::abs(x); }) -
        mismatch.begin();
    Vector state = Vector::Zero(last + 1);
    state[joint] = 1;
    for (auto node = joint - 1; node > 0; --node)
      state[node] = state[node + 1] * (1 / onward[node]);
    for (auto node = joint + 1; node < last; ++node)
      state[node] = state[node - 1] * (1 / backward[node]);
    const double lobe =
        *std::ranges::find_if(state, [](double value) { return std::abs(value) > 1e-6; });
    return state / std::copysign(std::sqrt(sum(weights, state, state)), lobe);
  }

  static double sum(const Numbers& weights, const Vector& a, const Vector& b) {
    return Vector::Map(weights.data(), a.size()).cwiseProduct(a).dot(b);
  }

  Mesher::Mesh mesh;
  Numbers weights, loads;  // of each node: its share of the range, and that times the potential

 private:
  double curvature(std::ptrdiff_t node, double energy) const {
    return (loads[node] - energy * weights[node]) * (1 / kinetic_);
  }

  // Moves `slope` to the next node, and returns ψ there over ψ here, which is never quite zero.
  static double advance(double& slope, double curvature, double width) {
    const double ratio = 1 + width * (slope + curvature) + 1e-30;
    slope = (slope + curvature) / ratio;
    return ratio;
  }

  std::vector<int> levels_below(const Vector& energies) const {
    std::vector<int> counts(energies.size());
    Numbers slopes(energies.size(), 1 / mesh.widths[0]);
    for (auto node = 1L; node < std::ssize(mesh.widths); ++node) {
      for (Eigen::Index n = 0; n < energies.size(); ++n)
        counts[n] += advance(slopes[n], curvature(node, energies[n]), mesh.widths[node]) < 0;
    }
    return counts;
  }

  double kinetic_;
};

struct Solution {
  Solution(Mesher::Mesh mesh, double kinetic, const Vector& guess, const Vector& error)
      : grid(std::move(mesh), kinetic), energies(grid.energies(guess, error)) {}

  Grid grid;
  Vector energies;  // with two more than are wanted, which set the scale
  std::vector<Vector> states;
};

// Richardson's, from a mesh and one with its cells halved.
Matrix extrapolated(const Matrix& coarse, const Matrix& fine) { return (4 * fine - coarse) / 3; }

Vector extrapolated_energies(const Solution& coarse, const Solution& fine, int count) {
  return extrapolated(coarse.energies.head(count), fine.energies.head(count));
}

// Halves the cells until two extrapolations agree, and gives the last two solutions.
std::pair<Solution, Solution> converge(const Mesher& mesher, double kinetic, int count) {
  const auto first = mesher.mesh(1);
  const Vector floor = Vector::Constant(count + 2, std::ranges::min(first.potentials));
  const double box =
      kinetic * std::pow(pi * (count + 2) / (first.nodes.back() - first.nodes[0]), 2);
  Solution coarse(first, kinetic, floor, Vector::Constant(count + 2, box));
  Vector guess = coarse.energies;
  Vector error = 1e-4 * (guess - floor);
  Vector estimate = Vector::Constant(count, HUGE_VAL);
  for (int parts = 2; parts <= 32; parts *= 2) {
    Solution fine(mesher.mesh(parts), kinetic, guess, error);
    // Each halving moves a level a quarter as far as the last.
    guess = fine.energies + (fine.energies - coarse.energies) / 4;
    error = 1e-3 * (fine.energies - coarse.energies).cwiseAbs();
    const Vector better = extrapolated_energies(coarse, fine, count);
    const auto& levels = fine.energies;
    const double spread = levels[count + 1] - levels[0];
    if ((better - estimate).cwiseAbs().maxCoeff() < 1e-7 * spread) {
      for (int n = 0; n < count; ++n) {
        require(levels[n + 1] - levels[n] > 1e-9 * spread + 1e-11 * std::abs(levels[n]),
                "levels {} and {} are too close to tell apart: solve one well alone", n, n + 1);
        for (auto* each : {&coarse, &fine})
          each->states.push_back(each->grid.wavefunction(each->energies[n]));
      }
      return {std::move(coarse), std::move(fine)};
    }
    coarse = std::move(fine);
    estimate = better;
  }
  throw bad_input(
      "the energies do not converge: the potential is singular, or the range is far wider than the "
      "states");
}

// <m|function|n>, or only those with m = n.
Matrix elements_of(const RealFunction& function, const Solution& solution, bool only_means) {
  const auto& [nodes, widths, potentials] = solution.grid.mesh;
  Numbers loads(nodes.size());
  for (std::size_t cell = 0; cell < widths.size(); ++cell) {
    const double half = widths[cell] / 2 * function((nodes[cell] + nodes[cell + 1]) / 2);
    loads[cell] += half;
    loads[cell + 1] += half;
  }
  const auto& states = solution.states;
  Matrix elements = Matrix::Zero(std::ssize(states), std::ssize(states));
  for (int n = 0; n < std::ssize(states); ++n) {
    for (int m = only_means ? n : 0; m <= n; ++m)
      elements(n, m) = elements(m, n) = Grid::sum(loads, states[n], states[m]);
  }
  return elements;
}

enum class Walls { None, Lower, Upper, Both };
constexpr auto names(Walls) { return std::array{"none", "lower", "upper", "both"}; }

// A wall where the state has the slope s and decays as exp(-κx) raises it by (ħ²/2m) s²/2κ.
void require_decay(const Grid& grid, const Vector& state, double energy, double kinetic,
                   bool at_upper, int level) {
  const auto cell = at_upper ? grid.mesh.widths.size() - 1 : 0;
  const double slope = state[at_upper ? state.size() - 2 : 1] / grid.mesh.widths[cell];
  const double decay = std::sqrt((grid.mesh.potentials[cell] - energy) / kinetic);
  require(
      kinetic * slope * slope / (2 * decay) < 1e-6 * (energy - Grid::sum(grid.loads, state, state)),
      "level {} (counted from 0, near {:.4g} eV) reaches the {} end of the range: widen the range, "
      "ask for fewer levels if it is unbound, or set hard_walls",
      level, energy, at_upper ? "upper" : "lower");
}

std::tuple<Vector, Vector, Vector, Vector, Vector, Matrix, Matrix, Matrix> solve_schrodinger(
    const std::string& formula, double lower, double upper, double mass, int count,
    std::optional<int> angular_momentum, Walls walls, const std::string& observable,
    const Variables& variables) {
  require(upper - lower > 1e-9 * (1 + std::abs(lower)) && upper - lower < 1e12,
          "upper must exceed lower, by 1e-9 to 1e12 nm");
  require(!angular_momentum || lower >= 0, "a radius cannot be negative");
  require(mass > 1e-12 && mass < 1e40, "the mass must be from 1e-12 to 1e40 electron masses");
  const double kinetic = electron_kinetic_scale / mass;
  const double barrier =
      angular_momentum ? kinetic * *angular_momentum * (*angular_momentum + 1) : 0;
  const auto potential = formula_of(formula, variables),
             observed = formula_of(observable, variables);
  const auto effective = [&](double x) {
    return potential(x) + (barrier > 0 ? barrier / (x * x) : 0);
  };
  const bool from_origin = angular_momentum && lower == 0;
  const auto [coarse, fine] =
      converge(Mesher(effective, lower, upper, from_origin), kinetic, count);

  constexpr int points = 201;
  const auto& nodes = fine.grid.mesh.nodes;
  Vector positions(points);
  Matrix samples(count, points);
  for (int n = 0; n < count; ++n) {
    if (!from_origin && walls != Walls::Lower && walls != Walls::Both)
      require_decay(fine.grid, fine.states[n], fine.energies[n], kinetic, false, n);
    if (walls != Walls::Upper && walls != Walls::Both)
      require_decay(fine.grid, fine.states[n], fine.energies[n], kinetic, true, n);
    for (int point = 0; point < points; ++point) {
      const auto node = point * (std::ssize(nodes) - 1) / (points - 1);
      positions[point] = nodes[node];
      samples(n, point) = fine.states[n][node];
    }
  }
  const auto matrix = [&](const RealFunction& function, bool only_means = true) {
    return extrapolated(elements_of(function, coarse, only_means),
                        elements_of(function, fine, only_means));
  };
  // Moments about the range's end keep their digits however far it is from the origin.
  const Vector means = matrix([&](double x) { return x - lower; }).diagonal();
  const Vector squares = matrix([&](double x) { return (x - lower) * (x - lower); }).diagonal();
  const Vector energies = extrapolated_energies(coarse, fine, count);
  return {energies,
          means.array() + lower,
          (squares - means.cwiseAbs2()).cwiseSqrt(),
          matrix(potential).diagonal(),
          positions,
          samples,
          energies.asDiagonal(),
          matrix(observed, false)};
}

const Declare schrodinger_tool(
    solve_schrodinger,
    {.name = "solve_schrodinger",
     .discipline = "physics",
     .description = "Up to 50 bound states of the one-dimensional or radial Schrödinger equation "
                    "for a potential formula (finite well, anharmonic, Morse, Coulomb): energies "
                    "to about six digits, wavefunctions (u = rR if radial), and the Hamiltonian "
                    "and an observable as matrices between those states, for evolve_state and "
                    "expectation_value. Features must be wider than a thousandth of the range.",
     .inputs = {{"potential", "potential_formula", "", "In eV, of x or r in nm; ke2 is e²/4πε₀."},
                {"lower", "well_lower_bound", "nm"},
                {"upper", "well_upper_bound", "nm"},
                mass_input,
                {"count", "level_count", "", "", R"({"default": 3, "minimum": 1, "maximum": 50})"},
                {"angular_momentum", "orbital_quantum_number", "",
                 "l, for the radial equation; its centrifugal term is added.",
                 R"({"maximum": 1000})"},
                {"hard_walls", "wall_choice", "",
                 "The ends that are infinite walls. At the others the states must have died away.",
                 R"({"default": "none"})"},
                {"observable", "position_formula", "",
                 "A smooth function of position, such as a perturbation.", R"({"default": "x"})"},
                variables_input},
     .outputs = {{"energies", "energy_level[]", "eV"},
                 {"mean_positions", "quantum_position[]", "nm"},
                 {"position_uncertainties", "position_uncertainty[]", "nm"},
                 {"mean_potentials", "energy_level[]", "eV"},
                 {"positions", "quantum_position[]", "nm"},
                 {"wavefunctions", "wavefunction_samples"},
                 {"hamiltonian", "hamiltonian", "eV"},
                 {"observable", "observable"}},
     .example = R"({"potential": "5*x^2 + 2*x^4", "lower": -2, "upper": 2, "count": 2})"});

}  // namespace
}  // namespace orrery::toolkits::quantum
