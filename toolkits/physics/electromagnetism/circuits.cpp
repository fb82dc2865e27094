#include "toolkits/physics/classical.hpp"

namespace orrery::toolkits::classical {
namespace {

using Complex = std::complex<double>;

struct Element {
  std::string name, from, to;
  std::optional<In<"ohm">> resistance;
  std::optional<Positive<"F">> capacitance;
  std::optional<In<"H">> inductance;
  std::optional<In<"V">> voltage;
  std::optional<In<"A">> current;
  std::optional<In<"deg">> phase;
};

constexpr Input elements_input{
    "elements", "circuit_elements", "",
    "Each joins two named nodes and has one or more of resistance, capacitance, inductance and "
    "voltage in series, or else a current. A voltage source's + end is `to`; a current source "
    "drives from → to. Resistance 0 is a wire.",
    R"({"minItems": 1, "maxItems": 2000})"};
constexpr Input frequency_input{"frequency", "signal_frequency", "Hz",
                                "0 for DC, where capacitors are open and inductors are wires.",
                                zero_by_default};

// An element at one frequency. Its current is fixed, or else (V_from - V_to + emf) / impedance.
struct Branch {
  int from, to;
  Complex impedance, emf;
  std::optional<Complex> fixed_current;

  bool is_ideal() const { return !fixed_current && impedance == 0.0; }
};

struct Network {
  std::map<std::string, int> nodes;
  std::vector<Branch> branches;

  Network(const std::vector<Element>& elements, double frequency) {
    const auto node = [&](const std::string& name) {
      return nodes.emplace(name, nodes.size()).first->second;
    };
    const double rate = 2 * pi * frequency;
    for (const auto& [name, from, to, ohms, farads, henries, volts, amperes, phase] : elements) {
      require((ohms || farads || henries || volts) != !!amperes,
              "\"{:.80}\" needs a resistance, capacitance, inductance or voltage, or else a "
              "current alone",
              name);
      require(value_or(ohms, 0) >= 0 && value_or(henries, 0) >= 0,
              "\"{:.80}\" has a negative resistance or inductance", name);
      require(!phase || (rate > 0 && (volts || amperes)),
              "\"{:.80}\": only an AC source has a phase", name);
      const Complex turn = std::polar(1.0, value_or(phase, 0) * degree);
      Branch branch{node(from),
                    node(to),
                    {value_or(ohms, 0), rate * value_or(henries, 0)},
                    value_or(volts, 0) * turn};
      if (amperes || (farads && rate == 0)) {
        branch.fixed_current = value_or(amperes, 0) * turn;
      } else if (farads) {
        branch.impedance -= Complex(0, 1 / (rate * *farads));
      }
      branches.push_back(branch);
    }
  }

  int node(const std::string& name) const {
    require(nodes.contains(name), "no element touches node \"{:.80}\"", name);
    return nodes.at(name);
  }

  // Modified nodal analysis. Gives the nodes' potentials, then the currents of ideal branches.
  ComplexVector solve(int ground) const {
    const auto size = std::ssize(nodes) + std::ranges::count_if(branches, &Branch::is_ideal);
    require(size <= 500, "the circuit may have at most 500 nodes and ideal sources or wires");
    ComplexMatrix left = ComplexMatrix::Zero(size, size), right = ComplexMatrix::Zero(size, 1);
    for (auto extra = std::ssize(nodes); const auto& branch : branches) {
      for (const auto& [end, sign] : {std::pair(branch.from, 1.0), std::pair(branch.to, -1.0)}) {
        if (branch.fixed_current) {
          right(end) -= sign * *branch.fixed_current;
        } else if (branch.is_ideal()) {
          left(end, extra) += sign;
          left(extra, end) += sign;
        } else {
          left(end, branch.from) += sign / branch.impedance;
          left(end, branch.to) -= sign / branch.impedance;
          right(end) -= sign * branch.emf / branch.impedance;
        }
      }
      if (branch.is_ideal()) right(extra++) = -branch.emf;
    }
    left.row(ground).setZero();
    left.col(ground).setZero();
    left(ground, ground) = 1;
    right(ground) = 0;
    std::optional<ComplexMatrix> solved;
    if (!left.imag().isZero(0) || !right.imag().isZero(0)) {
      solved = solve_complex_linear(left, right);
    } else if (const auto real = solve_linear(left.real(), right.real())) {
      solved = real->cast<Complex>();
    }
    require(solved.has_value(),
            "the circuit has no single solution: a node has no conducting path to the rest, ideal "
            "sources or wires form a loop, or it resonates without loss");
    return solved->col(0);
  }
};

using Phases = std::optional<ByName>;

std::tuple<ByName, ByName, ByName, ByName, Phases, Phases, Phases> solve_circuit(
    const std::vector<Element>& elements, const std::string& ground, double frequency) {
  const Places places(elements, "element");
  const Network network(elements, frequency);
  const ComplexVector solution = network.solve(network.node(ground));
  ByName potentials, currents, drops, powers, potential_phases, current_phases, drop_phases;
  const auto record = [&](ByName& sizes, ByName& phases, const std::string& name, Complex value) {
    sizes[name] = frequency > 0 ? std::abs(value) : value.real();
    if (frequency > 0) phases[name] = std::arg(value) / degree;
  };
  for (const auto& [name, node] : network.nodes)
    record(potentials, potential_phases, name, solution[node]);
  for (auto extra = std::ssize(network.nodes); const auto& element : elements) {
    const Branch& branch = network.branches[places[element.name]];
    const Complex drop = solution[branch.from] - solution[branch.to];
    const Complex current =
        branch.is_ideal() ? solution[extra++]
                          : branch.fixed_current.value_or((drop + branch.emf) / branch.impedance);
    record(currents, current_phases, element.name, current);
    record(drops, drop_phases, element.name, drop);
    powers[element.name] = (drop * std::conj(current)).real();
  }
  const auto if_alternating = [&](const ByName& phases) {
    return frequency > 0 ? Phases(phases) : std::nullopt;
  };
  return {potentials,
          currents,
          drops,
          powers,
          if_alternating(potential_phases),
          if_alternating(current_phases),
          if_alternating(drop_phases)};
}

const Declare circuit_tool(
    solve_circuit,
    {.name = "solve_circuit",
     .discipline = "physics",
     .description =
         "Node voltages, currents and powers of a linear DC or steady AC circuit of resistors, "
         "capacitors, inductors and sources, by Kirchhoff's laws (nodal analysis); up to 500 "
         "nodes. Currents and drops are from → to. AC values are RMS magnitudes, with phases.",
     .inputs = {elements_input,
                {"ground", "circuit_node", "", "The node at 0 V.", R"({"default": "0"})"},
                frequency_input},
     .outputs = {{"node_voltages", "voltage[]", "V"},
                 {"currents", "current[]", "A"},
                 {"voltage_drops", "voltage[]", "V"},
                 {"powers_absorbed", "power[]", "W"},
                 {"node_phases", "phase_angle[]", "deg"},
                 {"current_phases", "phase_angle[]", "deg"},
                 {"drop_phases", "phase_angle[]", "deg"}},
     .example = R"({"elements": [{"name": "battery", "from": "0", "to": "a", "voltage": 12},
    {"name": "R1", "from": "a", "to": "b", "resistance": 100},
    {"name": "R2", "from": "b", "to": "0", "resistance": 200}]})"});

std::tuple<double, double, double, double, Given, Given, double> equivalent(
    const std::vector<Element>& elements, const std::string& from, const std::string& to,
    double frequency) {
  Network network(elements, frequency);
  const int terminal = network.node(from), ground = network.node(to);
  const Complex open = network.solve(ground)[terminal];
  for (auto& branch : network.branches) {
    branch.emf = 0;
    if (branch.fixed_current) branch.fixed_current = 0;
  }
  network.branches.push_back({.from = ground, .to = terminal, .fixed_current = 1});
  const Complex impedance = network.solve(ground)[terminal];
  const double reactance = impedance.imag(), rate = 2 * pi * frequency;
  return {impedance.real(),
          reactance,
          std::abs(impedance),
          std::arg(impedance) / degree,
          only_if(reactance < 0, -1 / (rate * reactance)),
          only_if(reactance > 0, reactance / rate),
          frequency > 0 ? std::abs(open) : open.real()};
}

const Declare equivalent_tool(
    equivalent,
    {.name = "equivalent_impedance",
     .discipline = "physics",
     .description = "The equivalent resistance or impedance between two nodes of any network "
                    "(series, parallel, bridge) of up to 500 nodes, and its Thévenin voltage. For "
                    "the equivalent capacitance of capacitors, give any frequency above 0.",
     .inputs = {elements_input,
                {"terminal", "circuit_node"},
                {"reference", "circuit_node", "", "The other terminal.", R"({"default": "0"})"},
                frequency_input},
     .outputs = {{"resistance", "resistance", "ohm"},
                 {"reactance", "reactance", "ohm"},
                 {"impedance", "resistance", "ohm"},
                 {"phase", "phase_angle", "deg"},
                 {"series_capacitance", "capacitance", "F"},
                 {"series_inductance", "inductance", "H"},
                 {"open_circuit_voltage", "voltage", "V"}},
     .example = R"({"elements": [{"name": "R", "from": "a", "to": "0", "resistance": 1000},
    {"name": "C", "from": "a", "to": "0", "capacitance": 1e-6}], "terminal": "a", "frequency": 50})"});

struct Limb {
  Positive<"m"> length;
  Positive<"m^2"> area;
  Positive<""> relative_permeability;
};

std::tuple<double, double, double, double, Vector, Vector> magnetic_circuit(
    const std::vector<Limb>& limbs, double turns, Given current, Given flux) {
  require_given(1, "current and flux", current, flux);
  Vector areas(limbs.size()), permeabilities(limbs.size());
  double reluctance = 0;
  for (int index = 0; const auto& [length, area, relative] : limbs) {
    areas[index] = area;
    permeabilities[index] = relative * constants::vacuum_permeability;
    reluctance += length / (permeabilities[index++] * area);
  }
  if (!flux) flux = turns * *current / reluctance;
  const Vector densities = *flux / areas.array();
  return {*flux * reluctance / turns,  *flux,     reluctance,
          squared(turns) / reluctance, densities, densities.cwiseQuotient(permeabilities)};
}

const Declare magnetic_circuit_tool(
    magnetic_circuit,
    {.name = "magnetic_circuit",
     .discipline = "physics",
     .description = "Flux, reluctance, B, H and self-inductance of a coil on a closed core of "
                    "segments in series (toroid, electromagnet with an air gap, long solenoid), or "
                    "the current for a flux. No saturation, leakage or fringing.",
     .inputs = {{"segments", "core_segments", "", "", R"({"minItems": 1})"},
                {"turns", "coil_turns"},
                {"current", "current", "A"},
                {"flux", "magnetic_flux", "Wb"}},
     .outputs = {{"current", "current", "A"},
                 {"flux", "magnetic_flux", "Wb"},
                 {"reluctance", "reluctance", "1/H"},
                 {"inductance", "inductance", "H"},
                 {"flux_densities", "magnetic_field[]", "T"},
                 {"field_strengths", "magnetising_field[]", "A/m"}},
     .example = R"({"segments": [{"length": 0.4, "area": 4e-4, "relative_permeability": 2000},
    {"length": 0.001, "area": 4e-4, "relative_permeability": 1}], "turns": 500, "current": 1})"});

std::tuple<double, double, double, double, double> drift_diffusion(double density, double gradient,
                                                                   double field, int charge_number,
                                                                   double temperature,
                                                                   Given mobility,
                                                                   Given diffusivity) {
  require(charge_number != 0 && (mobility || diffusivity),
          "give a charge_number other than 0, and mobility or diffusivity");
  const double charge = charge_number * constants::elementary_charge,
               thermal = constants::boltzmann * temperature / std::abs(charge);
  if (!mobility) mobility = *diffusivity / thermal;
  if (!diffusivity) diffusivity = *mobility * thermal;
  const double drift = std::copysign(*mobility, charge) * density * field,
               diffusion = -*diffusivity * gradient;
  return {drift, diffusion, charge * (drift + diffusion), *mobility, *diffusivity};
}

const Declare drift_diffusion_tool(
    drift_diffusion,
    {.name = "drift_diffusion_flux",
     .discipline = "physics",
     .description = "Drift and diffusion fluxes and the current density of dilute charge carriers "
                    "or ions along one axis (Nernst-Planck). A missing mobility or diffusivity "
                    "follows from the Einstein relation.",
     .inputs = {{"number_density", "carrier_number_density", "1/m^3"},
                {"density_gradient", "carrier_density_gradient", "1/m^4", "", zero_by_default},
                {"electric_field", "electric_field", "V/m", "", zero_by_default},
                {"charge_number", "carrier_charge_number", "", "-1 for electrons."},
                {"temperature", "temperature", "K", "",
                 R"({"default": 300, "exclusiveMinimum": 0})"},
                {"mobility", "drift_mobility", "m^2/(V*s)"},
                {"diffusivity", "carrier_diffusivity", "m^2/s"}},
     .outputs = {{"drift_flux", "particle_flux", "1/(m^2*s)"},
                 {"diffusion_flux", "particle_flux", "1/(m^2*s)"},
                 {"current_density", "electric_current_density", "A/m^2"},
                 {"mobility", "drift_mobility", "m^2/(V*s)"},
                 {"diffusivity", "carrier_diffusivity", "m^2/s"}},
     .example = R"({"number_density": 1e21, "density_gradient": 1e25, "electric_field": 500,
    "charge_number": -1, "mobility": 0.135})"});

}  // namespace
}  // namespace orrery::toolkits::classical
