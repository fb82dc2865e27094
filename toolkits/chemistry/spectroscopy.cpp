#include "toolkits/chemistry/nuclides.hpp"
#include "toolkits/common/constants.hpp"
#include "toolkits/common/eigen_wire.hpp"

namespace orrery::toolkits {
namespace {

using namespace constants;

constexpr double joules_per_wavenumber = 100 * planck * light_speed;

auto beer_lambert(Given absorbance, Given transmittance, Given coefficient, Given concentration,
                  Given path) {
  require(!(absorbance && transmittance), "give absorbance or transmittance, not both");
  if (transmittance) absorbance = -std::log10(*transmittance);
  if (!absorbance || coefficient || concentration || path) {
    require_given(
        3, "absorbance (or transmittance), molar_absorptivity, concentration and path_length",
        absorbance, coefficient, concentration, path);
    const double product = coefficient.value_or(1) * concentration.value_or(1) * path.value_or(1);
    if (absorbance) {
      (!coefficient ? coefficient : !concentration ? concentration : path) = *absorbance / product;
    } else {
      absorbance = product;
    }
  }
  return std::tuple(absorbance, std::pow(10, -absorbance.value_or(0)), coefficient, concentration,
                    path);
}

const Declare beer_lambert_tool(
    beer_lambert,
    {.name = "beer_lambert",
     .discipline = "chemistry",
     .description =
         "The Beer-Lambert law of spectrophotometry, A = −log10(I/I0) = ε c l, solved for the one "
         "quantity that is left out. Absorbance or transmittance alone gives the other.",
     .inputs = {{"absorbance", "absorbance"},
                {"transmittance", "sample_transmittance", "", "I/I0, a fraction.",
                 R"({"exclusiveMinimum": 0, "maximum": 1})"},
                {"molar_absorptivity", "molar_absorptivity", "L/(mol*cm)",
                 "The decadic extinction coefficient."},
                {"concentration", "absorber_concentration", "mol/L"},
                {"path_length", "cuvette_length", "cm"}},
     .outputs = {{"absorbance", "absorbance"},
                 {"transmittance", "sample_transmittance"},
                 {"molar_absorptivity", "molar_absorptivity", "L/(mol*cm)"},
                 {"concentration", "absorber_concentration", "mol/L"},
                 {"path_length", "cuvette_length", "cm"}},
     .example = R"({"absorbance": 0.45, "molar_absorptivity": 6220, "path_length": 1})"});

auto diatomic_spectrum(const std::array<std::string, 2>& atoms, Given length, Given rotational,
                       Given stiffness, Given harmonic, Given anharmonicity) {
  require(
      !(length && rotational) && !(stiffness && harmonic),
      "give only one of bond_length and rotational_constant, and of force_constant and wavenumber");
  const double reduced = 1 / (1 / nuclide_mass(atoms[0]) + 1 / nuclide_mass(atoms[1]));
  const double kilograms = reduced * dalton;
  // B r², in cm⁻¹ pm², and k/ω², in N/m per cm⁻².
  const double rotor = hbar * hbar / (2 * kilograms * joules_per_wavenumber) * 1e24;
  const double spring = kilograms * std::pow(joules_per_wavenumber / hbar, 2);
  Given inertia, distortion, fundamental, zero_point, depth, dissociation;
  if (length) rotational = rotor / (*length * *length);
  if (rotational) {
    length = std::sqrt(rotor / *rotational);
    inertia = kilograms * rotor / *rotational * 1e-24;
  }
  if (stiffness) harmonic = std::sqrt(*stiffness / spring);
  require(harmonic || !anharmonicity, "anharmonicity needs force_constant or wavenumber");
  if (harmonic) {
    stiffness = spring * *harmonic * *harmonic;
    fundamental = *harmonic - 2 * anharmonicity.value_or(0);
    zero_point = *harmonic / 2 - anharmonicity.value_or(0) / 4;
    require(3 * anharmonicity.value_or(0) < *harmonic,
            "so large an anharmonicity binds no excited level");
    if (rotational) distortion = 4 * std::pow(*rotational, 3) / (*harmonic * *harmonic);
    if (anharmonicity) {
      depth = *harmonic * *harmonic / (4 * *anharmonicity);
      dissociation = *depth - *zero_point;
    }
  }
  return std::tuple(reduced, length, inertia, rotational, distortion, stiffness, harmonic,
                    fundamental, zero_point, depth, dissociation);
}

const Declare diatomic_tool(
    diatomic_spectrum,
    {.name = "diatomic_spectrum",
     .discipline = "chemistry",
     .description =
         "Rotational (microwave) and vibrational (infrared) constants of a diatomic molecule as a "
         "rigid "
         "rotor and a harmonic or Morse oscillator: reduced mass, bond length from B or the "
         "reverse, "
         "force constant from wavenumber or the reverse, zero-point and dissociation energies. "
         "Rotational lines are 2B apart.",
     .inputs = {{"atoms", "atom_pair", "",
                 "Such as [\"H\", \"37Cl\"]; a bare symbol is the commonest isotope."},
                {"bond_length", "diatomic_bond_length", "pm"},
                {"rotational_constant", "rotational_constant", "cm^-1"},
                {"force_constant", "bond_force_constant", "N/m"},
                {"wavenumber", "vibrational_wavenumber", "cm^-1", "The harmonic one, ωe."},
                {"anharmonicity", "anharmonicity_constant", "cm^-1", "ωe·xe."}},
     .outputs = {{"reduced_mass", "diatomic_reduced_mass", "Da"},
                 {"bond_length", "diatomic_bond_length", "pm"},
                 {"moment_of_inertia", "molecular_moment_of_inertia", "kg*m^2"},
                 {"rotational_constant", "rotational_constant", "cm^-1"},
                 {"centrifugal_distortion", "centrifugal_distortion", "cm^-1"},
                 {"force_constant", "bond_force_constant", "N/m"},
                 {"wavenumber", "vibrational_wavenumber", "cm^-1"},
                 {"fundamental", "vibrational_wavenumber", "cm^-1"},
                 {"zero_point_energy", "term_value", "cm^-1"},
                 {"well_depth", "term_value", "cm^-1"},
                 {"dissociation_energy", "term_value", "cm^-1"}},
     .example =
         R"({"atoms": ["H", "35Cl"], "bond_length": 127.46, "wavenumber": 2990.9, "anharmonicity": 52.8})"});

// One factor of a partition function: ln q, the mean energy over kT and the heat capacity over k.
struct Motion {
  double log_q = 0;
  double energy = 0;
  double heat_capacity = 0;
};

struct ElectronicLevel {
  In<"cm^-1"> energy;
  Positive<""> degeneracy;
};

Motion sum_over(const std::vector<ElectronicLevel>& levels, double thermal) {
  double sum = 0, first = 0, second = 0;
  for (const auto& [energy, degeneracy] : levels) {
    const double ratio = energy / thermal;
    const double weight = degeneracy * std::exp(-ratio);
    sum += weight;
    first += weight * ratio;
    second += weight * ratio * ratio;
  }
  return {std::log(sum), first / sum, second / sum - first * first / (sum * sum)};
}

Motion rotation(const std::vector<double>& constants, int symmetry, bool summed, double thermal) {
  if (constants.empty()) return {};
  require(constants.size() == 1 || constants.size() == 3,
          "give one rotational constant for a linear molecule, and otherwise three");
  if (summed) {
    require(constants.size() == 1 && thermal < 1e8 * constants[0],
            "only a linear rotor's levels are summed, "
            "and only up to kT = 1e8 B");
    require(symmetry == 1 || thermal > 3 * constants[0],
            "at so low a temperature a symmetric rotor depends on nuclear spin statistics");
    std::vector<ElectronicLevel> levels;
    for (int level = 0; constants[0] * level * (level - 1) < 50 * thermal; ++level) {
      levels.push_back({{constants[0] * level * (level + 1)}, {(2.0 * level + 1) / symmetry}});
    }
    return sum_over(levels, thermal);
  }
  require(thermal > 2 * std::ranges::max(constants),
          "it is too cold for a classical rotor; for a linear one, set sum_rotational_levels");
  if (constants.size() == 1) return {std::log(thermal / constants[0] / symmetry), 1, 1};
  const double product = constants[0] * constants[1] * constants[2];
  return {std::log(pi * std::pow(thermal, 3) / product) / 2 - std::log(symmetry), 1.5, 1.5};
}

auto molecular_partition_function(double temperature, Given molar_mass,
                                  const std::vector<double>& rotational_constants, int symmetry,
                                  const std::vector<double>& wavenumbers,
                                  const std::vector<ElectronicLevel>& levels, double pressure,
                                  Given volume, bool summed) {
  const double thermal = boltzmann * temperature / joules_per_wavenumber;
  require(std::ranges::contains(levels, 0.0, [](auto& level) { return level.energy.value; }) &&
              std::ranges::all_of(levels, [](auto& level) { return level.energy >= 0; }),
          "measure electronic levels from the lowest, and include it");
  Motion vibration, translation;
  double zero_point = 0;
  for (const double wavenumber : wavenumbers) {
    const double ratio = wavenumber / thermal;
    const double quanta = 1 / std::expm1(ratio);
    vibration.log_q += std::log1p(quanta);
    vibration.energy += ratio * quanta;
    vibration.heat_capacity += ratio * ratio * quanta * (quanta + 1);
    zero_point += ratio / 2;
  }
  Given wavelength, translational;
  if (molar_mass) {
    const double metres =
        planck / std::sqrt(2 * pi * *molar_mass * dalton * boltzmann * temperature);
    const double per_molecule = boltzmann * temperature / (pressure * 1e5) / std::pow(metres, 3);
    require(per_molecule > 10, "a gas so cold or dense is not classical");
    wavelength = metres * 1e12;
    translational = volume ? *volume / 1000 / std::pow(metres, 3) : per_molecule * avogadro;
    translation = {std::log(per_molecule), 1.5, 1.5};
  }
  const Motion turning = rotation(rotational_constants, symmetry, summed, thermal);
  const Motion electronic = sum_over(levels, thermal);
  Motion all;
  for (const auto& part : {translation, turning, vibration, electronic}) {
    all = {all.log_q + part.log_q, all.energy + part.energy,
           all.heat_capacity + part.heat_capacity};
  }
  const double molar_thermal = gas_constant * temperature / 1000;
  const double work = molar_mass ? 1 : 0;  // pV/RT
  return std::tuple(translational, std::exp(turning.log_q), std::exp(vibration.log_q),
                    std::exp(electronic.log_q), wavelength, molar_thermal * all.energy,
                    gas_constant * all.heat_capacity,
                    gas_constant * (all.log_q + all.energy + work), -molar_thermal * all.log_q,
                    molar_thermal * zero_point);
}

const Declare partition_tool(
    molecular_partition_function,
    {.name = "molecular_partition_function",
     .discipline = "chemistry",
     .description =
         "Statistical thermodynamics of an ideal gas of rigid rotors and harmonic oscillators: the "
         "translational, rotational, vibrational and electronic partition functions, and the molar "
         "U, Cv, entropy (Sackur-Tetrode for atoms) and G of the motions that are given. Energies "
         "are measured from the zero-point level.",
     .inputs = {{"temperature", "reaction_temperature", "K"},
                {"molar_mass", "molar_mass", "g/mol", "Without it, translation is left out."},
                {"rotational_constants", "rotational_constant[]", "cm^-1",
                 "One if linear, or else three.", R"({"default": []})"},
                {"symmetry_number", "symmetry_number", "", "σ: 2 for N2 or H2O, 12 for CH4.",
                 R"({"default": 1})"},
                {"wavenumbers", "vibrational_wavenumber[]", "cm^-1", "Repeat degenerate modes.",
                 R"({"default": []})"},
                {"electronic_levels", "electronic_level[]", "",
                 "Energies are wavenumbers; photon_convert gives them from eV.",
                 R"({"default": [{"energy": 0, "degeneracy": 1}]})"},
                {"pressure", "gas_total_pressure", "bar", "", R"({"default": 1})"},
                {"volume", "volume", "L",
                 "For the translational function alone; by default one mole's."},
                {"sum_rotational_levels", "flag", "", "In place of a linear rotor's kT/σB.",
                 R"({"default": false})"}},
     .outputs = {{"translational", "molecular_partition_function"},
                 {"rotational", "molecular_partition_function"},
                 {"vibrational", "molecular_partition_function"},
                 {"electronic", "molecular_partition_function"},
                 {"thermal_wavelength", "thermal_wavelength", "pm"},
                 {"internal_energy", "molar_energy", "kJ/mol"},
                 {"heat_capacity", "molar_heat_capacity", "J/(mol*K)"},
                 {"entropy", "molar_entropy", "J/(mol*K)"},
                 {"gibbs_energy", "molar_energy", "kJ/mol"},
                 {"zero_point_energy", "molar_energy", "kJ/mol"}},
     .example = R"({"temperature": 298.15, "molar_mass": 28.014, "rotational_constants": [1.998],
         "symmetry_number": 2, "wavenumbers": [2330]})"});

}  // namespace
}  // namespace orrery::toolkits
