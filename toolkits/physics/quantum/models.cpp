#include <cmath>
#include <set>

#include "toolkits/declare.hpp"
#include "toolkits/physics/quantum/scales.hpp"

namespace orrery::toolkits::quantum {
namespace {

using namespace constants;
using Numbers = std::vector<double>;
using Labels = std::vector<int>;

// Per cm^-1.
constexpr double wavenumber_ev = hc_ev_nm * 1e-7;
constexpr double wavenumber_hz = 100 * light_speed;

double box_energy(const Numbers& lengths, const Labels& labels, double mass) {
  double sum = 0;
  for (std::size_t axis = 0; axis < lengths.size(); ++axis)
    sum += std::pow(pi * labels[axis] / lengths[axis], 2);
  return electron_kinetic_scale / mass * sum;
}

double box_probability(const Numbers& lengths, const Labels& labels,
                       const std::vector<std::array<double, 2>>& region) {
  require(region.size() == lengths.size(), "region needs a [from, to] for each length");
  double probability = 1;
  for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
    const double from = region[axis][0] / lengths[axis], to = region[axis][1] / lengths[axis],
                 turns = 2 * pi * labels[axis];
    require(from >= 0 && from <= to && to <= 1 + 1e-12,
            "a region must rise within 0 and the length");
    probability *=
        std::max(to - from - (std::sin(turns * to) - std::sin(turns * from)) / turns, 0.0);
  }
  return probability;
}

std::tuple<double, Given, Numbers, Labels, std::vector<Labels>> particle_in_box(
    const Numbers& lengths, double mass, const std::optional<Labels>& quantum_numbers,
    const std::optional<std::vector<std::array<double, 2>>>& region, int count) {
  const Labels ground(lengths.size(), 1), chosen = quantum_numbers.value_or(ground);
  require(chosen.size() == lengths.size(), "give a quantum number for each length");
  require(std::ranges::max(lengths) < 1e4 * std::ranges::min(lengths),
          "the lengths differ over 10000-fold: treat each axis alone");
  const double least = box_energy(lengths, ground, mass);
  require(least > 1e-200 && least < 1e200, "the lengths or the mass are out of range");
  // Relativity would lower an energy of a tenth of mc² by 5 %.
  const double rest = mass * electron_mass * light_speed * light_speed / elementary_charge;
  require(box_energy(lengths, chosen, mass) < 0.1 * rest,
          "this particle is relativistic: its energy would be {:.3g} mc², and the limit is 0.1",
          box_energy(lengths, chosen, mass) / rest);
  std::set<std::pair<double, Labels>> frontier{{least, ground}};
  Numbers levels;
  Labels degeneracies;
  std::vector<Labels> labels;
  while (true) {
    auto [energy, state] = frontier.extract(frontier.begin()).value();
    if (levels.empty() || energy > levels.back() * (1 + 1e-12)) {
      if (std::ssize(levels) == count || energy >= 0.1 * rest) break;
      levels.push_back(energy);
      degeneracies.push_back(0);
      labels.push_back(state);
    }
    ++degeneracies.back();
    for (int& n : state) {
      ++n;
      frontier.emplace(box_energy(lengths, state, mass), state);
      --n;
    }
  }
  return {box_energy(lengths, chosen, mass),
          region ? Given(box_probability(lengths, chosen, *region)) : Given(), levels, degeneracies,
          labels};
}

const Declare box_tool(
    particle_in_box,
    {.name = "particle_in_box",
     .discipline = "physics",
     .description = "A particle in an infinite square well or a rectangular box of up to three "
                    "dimensions: a state's energy, the probability of finding it in a region, and "
                    "the lowest levels with their degeneracies (without spin). It is not "
                    "relativistic, so energies stop at 0.1 mc².",
     .inputs = {{"lengths", "confinement_length[]", "nm", "", R"({"minItems": 1, "maxItems": 3})"},
                {"mass", "particle_mass", "m_e", "", R"({"default": 1})"},
                {"quantum_numbers", "principal_quantum_number[]", "",
                 "From 1, one for each length; by default the ground state."},
                {"region", "quantum_position[][]", "nm",
                 "[from, to] along each axis, from its wall."},
                {"count", "level_count", "", "",
                 R"({"default": 6, "minimum": 1, "maximum": 1000})"}},
     .outputs = {{"energy", "energy_level", "eV"},
                 {"probability", "probability"},
                 {"levels", "energy_level[]", "eV"},
                 {"degeneracies", "level_degeneracy[]"},
                 {"level_quantum_numbers", "principal_quantum_number[][]"}},
     .example = R"({"lengths": [1.2], "quantum_numbers": [2], "region": [[0, 0.4]]})"});

// In kilograms.
Given reduced_mass(const std::optional<Numbers>& masses) {
  if (!masses) return {};
  return dalton / (1 / masses->front() + (masses->size() == 2 ? 1 / masses->back() : 0));
}

constexpr Input masses_input{"masses", "particle_mass[]", "u",
                             "Both atoms' masses, or one (reduced) mass.",
                             R"({"minItems": 1, "maxItems": 2})"};

std::tuple<double, double, Given, Given, double, double, double, Given, Given> quantum_oscillator(
    const std::optional<Numbers>& masses, Given stiffness, Given wavenumber, Given frequency,
    double anharmonicity, int level) {
  require(!wavenumber || !frequency, "give wavenumber or frequency, not both");
  if (frequency) wavenumber = *frequency / wavenumber_hz;
  Given mass = reduced_mass(masses);
  if (mass || stiffness || !wavenumber)
    require_given(2, "masses, force_constant and wavenumber (or frequency)", mass, stiffness,
                  wavenumber);
  const double omega =
      wavenumber ? 2 * pi * wavenumber_hz * *wavenumber : std::sqrt(*stiffness / *mass);
  if (stiffness) mass = *stiffness / (omega * omega);
  const double harmonic = omega / (2 * pi * wavenumber_hz);
  const auto term = [&](double v) { return (v + 0.5) * (harmonic - anharmonicity * (v + 0.5)); };
  require(2 * anharmonicity * (level + 0.5) < harmonic,
          "level {} is past this Morse oscillator's dissociation", level);
  return {harmonic,
          omega / (2 * pi),
          mass.transform([&](double m) { return m * omega * omega; }),
          mass.transform([](double m) { return m / dalton; }),
          term(level) * wavenumber_ev,
          term(0) * wavenumber_ev,
          term(level) - term(0),
          mass && anharmonicity == 0
              ? Given(std::sqrt((2.0 * level + 1) * hbar / (*mass * omega)) * 1e9)
              : Given(),
          anharmonicity > 0 ? Given(harmonic * harmonic / (4 * anharmonicity) * wavenumber_ev)
                            : Given()};
}

const Declare oscillator_tool(
    quantum_oscillator,
    {.name = "quantum_oscillator",
     .discipline = "physics",
     .description =
         "The quantum harmonic or Morse oscillator, as for a diatomic molecule's vibration, from "
         "two of the masses, the force constant and the harmonic wavenumber (or from that alone): "
         "zero-point energy, a level's energy above the well's bottom, the 0 → v line, and the "
         "harmonic turning point (√2 times the rms displacement) or the Morse well depth De.",
     .inputs = {masses_input,
                {"force_constant", "oscillator_stiffness", "N/m"},
                {"wavenumber", "oscillator_wavenumber", "cm^-1"},
                {"frequency", "vibrational_frequency", "Hz"},
                {"anharmonicity", "morse_anharmonicity", "cm^-1", "ωe·xe", R"({"default": 0})"},
                {"level", "vibrational_quantum_number", "", "v", R"({"default": 1})"}},
     .outputs = {{"wavenumber", "oscillator_wavenumber", "cm^-1"},
                 {"frequency", "vibrational_frequency", "Hz"},
                 {"force_constant", "oscillator_stiffness", "N/m"},
                 {"reduced_mass", "particle_mass", "u"},
                 {"energy", "energy_level", "eV"},
                 {"zero_point_energy", "energy_level", "eV"},
                 {"line_wavenumber", "wavenumber", "cm^-1"},
                 {"turning_point", "quantum_position", "nm"},
                 {"well_depth", "energy_level", "eV"}},
     .example = R"({"masses": [1.007825, 34.968853], "force_constant": 516, "level": 1})"});

std::tuple<double, double, double, Given, double, double, double, double> rigid_rotor(
    const std::optional<Numbers>& masses, Given length, Given inertia, Given constant,
    Given line_frequency, int level) {
  require_given(1, "bond_length, moment_of_inertia, rotational_constant and line_frequency", length,
                inertia, constant, line_frequency);
  const Given mass = reduced_mass(masses);
  require(mass || !length, "a bond length needs the masses");
  const double j = level, scale = hbar / (4 * pi * wavenumber_hz);  // B times I
  if (length) inertia = *mass * std::pow(*length * 1e-9, 2);
  if (line_frequency) constant = *line_frequency / wavenumber_hz / (2 * (j + 1));
  const double b = constant ? *constant : scale / *inertia;
  return {b,
          b * wavenumber_hz,
          scale / b,
          mass.transform([&](double m) { return std::sqrt(scale / b / m) * 1e9; }),
          b * j * (j + 1) * wavenumber_ev,
          2 * b * (j + 1),
          2 * b * (j + 1) * wavenumber_hz,
          hbar * std::sqrt(j * (j + 1))};
}

const Declare rotor_tool(
    rigid_rotor,
    {.name = "rigid_rotor",
     .discipline = "physics",
     .description =
         "A linear rigid rotor, or a particle on a sphere, as in a diatomic molecule's microwave "
         "spectrum: from one of the bond length, moment of inertia, rotational constant B and J → "
         "J+1 line, gives the others, and level J's energy hcBJ(J+1) and angular momentum.",
     .inputs = {masses_input,
                {"bond_length", "internuclear_distance", "nm"},
                {"moment_of_inertia", "rotor_inertia", "kg*m^2"},
                {"rotational_constant", "rotor_constant", "cm^-1"},
                {"line_frequency", "transition_frequency", "Hz", "Of J → J+1.",
                 R"({"exclusiveMinimum": 0})"},
                {"level", "rotational_quantum_number", "", "J", R"({"default": 0})"}},
     .outputs = {{"rotational_constant", "rotor_constant", "cm^-1"},
                 {"rotational_frequency", "transition_frequency", "Hz"},
                 {"moment_of_inertia", "rotor_inertia", "kg*m^2"},
                 {"bond_length", "internuclear_distance", "nm"},
                 {"energy", "energy_level", "eV"},
                 {"line_wavenumber", "wavenumber", "cm^-1"},
                 {"line_frequency", "transition_frequency", "Hz"},
                 {"angular_momentum", "quantum_angular_momentum", "J*s"}},
     .example = R"({"masses": [12, 15.994915], "bond_length": 0.1128, "level": 2})"});

std::tuple<double, double, Given, Given> uncertainty_limit(Given position, Given momentum,
                                                           Given speed, Given mass) {
  require_given(1, "position_uncertainty, momentum_uncertainty and speed_uncertainty", position,
                momentum, speed);
  require(mass || !speed, "a speed needs the mass");
  const double spread = position   ? hbar / (2e-9 * *position)
                        : momentum ? *momentum
                                   : *speed * *mass * electron_mass;
  const Given velocity = mass.transform([&](double m) { return spread / (m * electron_mass); });
  require(velocity.value_or(0) < light_speed,
          "the motion is relativistic: leave out the mass, and give the momentum to "
          "relativistic_particle");
  return {hbar / (2e-9 * spread), spread, velocity,
          velocity.transform([&](double v) { return spread * v / 2 / elementary_charge; })};
}

const Declare uncertainty_tool(
    uncertainty_limit,
    {.name = "heisenberg_uncertainty",
     .discipline = "physics",
     .description = "Heisenberg's uncertainty principle at its limit Δx Δp = ħ/2, for standard "
                    "deviations: from one of Δx, Δp and Δv, the least values of the others, and "
                    "the non-relativistic energy Δp²/2m.",
     .inputs = {{"position_uncertainty", "position_uncertainty", "nm"},
                {"momentum_uncertainty", "momentum_uncertainty", "kg*m/s"},
                {"speed_uncertainty", "speed_uncertainty", "m/s"},
                {"mass", "particle_mass", "m_e"}},
     .outputs = {{"position_uncertainty", "position_uncertainty", "nm"},
                 {"momentum_uncertainty", "momentum_uncertainty", "kg*m/s"},
                 {"speed_uncertainty", "speed_uncertainty", "m/s"},
                 {"kinetic_energy", "particle_kinetic_energy", "eV"}},
     .example = R"({"position_uncertainty": 0.05, "mass": 1})"});

}  // namespace
}  // namespace orrery::toolkits::quantum
