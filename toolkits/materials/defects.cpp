#include "toolkits/common/numerics.hpp"
#include "toolkits/materials/cell.hpp"

namespace orrery::toolkits {
namespace {

using namespace constants;

constexpr double electronvolts_per_kelvin = boltzmann / elementary_charge;

Vector3 direction(const Vector3& indices, std::string_view name) {
  require(std::isnormal(indices.squaredNorm()), "{} is not a direction", name);
  return indices.normalized();
}

std::tuple<double, Given, Given> burgers(const Cell& cell, const Vector3& vector,
                                         const std::optional<Vector3>& line, Given modulus) {
  const Lattice lattice(cell);
  const Vector3 b = lattice.edges * vector;
  const Vector3 along = direction(b, "the Burgers vector");
  Given angle;
  if (line) angle = angle_between(along, direction(lattice.edges * *line, "the line"));
  return {b.norm(), angle ? std::min(*angle, 180 - *angle) : angle,
          modulus ? *modulus * b.squaredNorm() * 1e-11 / 2 : Given()};
}

const Declare burgers_tool(
    burgers,
    {.name = "burgers_vector",
     .discipline = "materials",
     .description =
         "The length of a dislocation's Burgers vector, its character (0° to the line is "
         "screw, 90° is edge) and the estimate Gb²/2 of its energy per length.",
     .inputs = {{"cell", "unit_cell", "", cell_help},
                {"vector", "burgers_vector", "",
                 "In cell edges: [0.5, 0.5, 0] for fcc's a/2[110], [0.5, 0.5, 0.5] for bcc."},
                {"line", "lattice_direction", "", "[uvw]"},
                {"shear_modulus", "shear_modulus", "GPa"}},
     .outputs = {{"length", "burgers_length", "Å"},
                 {"character_angle", "angle", "deg"},
                 {"line_energy", "force", "J/m"}},
     .example =
         R"({"cell": {"a": 3.615}, "vector": [0.5, 0.5, 0], "line": [1, 0, 1], "shear_modulus": 48})"});

std::tuple<double, double, double> tilt_boundary(Given burgers, Given angle, Given spacing) {
  require_given(2, "burgers_length, misorientation and spacing", burgers, angle, spacing);
  if (!angle) angle = 2 * std::asin(std::min(*burgers / (2 * *spacing), 1.0)) / radians_per_degree;
  require(*angle <= 20,
          "at {:.3g}° the dislocations' cores overlap, so it is no low-angle boundary", *angle);
  const double ratio = 2 * std::sin(*angle / 2 * radians_per_degree);
  return {burgers ? *burgers : *spacing * ratio, *angle, spacing ? *spacing : *burgers / ratio};
}

const Declare boundary_tool(
    tilt_boundary,
    {.name = "low_angle_boundary",
     .discipline = "materials",
     .description = "A symmetric low-angle tilt grain boundary as a wall of edge dislocations, "
                    "D = b/(2 sin(θ/2)). Give two of the three.",
     .inputs = {{"burgers_length", "burgers_length", "nm"},
                {"misorientation", "misorientation", "deg"},
                {"spacing", "dislocation_spacing", "nm"}},
     .outputs = {{"burgers_length", "burgers_length", "nm"},
                 {"misorientation", "misorientation", "deg"},
                 {"spacing", "dislocation_spacing", "nm"}},
     .example = R"({"burgers_length": 0.256, "misorientation": 2})"});

using Three = std::array<double, 3>;

std::tuple<Three, Three> junction(std::optional<Three> energies, std::optional<Three> angles) {
  require_given(1, "energies and angles", energies, angles);
  Three found{};
  if (angles) {
    const auto [first, second, third] = *angles;
    require(std::abs(first + second + third - 360) < 0.5 && std::ranges::max(*angles) < 180,
            "the angles must each be under 180° and add up to 360°");
    for (int index = 0; index < 3; ++index)
      found[index] =
          std::sin((*angles)[index] * radians_per_degree) / std::sin(first * radians_per_degree);
    return {*angles, found};
  }
  const auto [first, second, third] = *energies;
  const Three ratios{1, second / first, third / first};
  for (int index = 0; index < 3; ++index) {
    const double one = ratios[(index + 1) % 3];
    const double other = ratios[(index + 2) % 3];
    require(ratios[index] < one + other,
            "one energy is at least the sum of the others, so that interface is wetted and there "
            "is no junction");
    found[index] =
        std::acos((ratios[index] * ratios[index] - one * one - other * other) / (2 * one * other)) /
        radians_per_degree;
  }
  return {found, ratios};
}

const Declare junction_tool(
    junction,
    {.name = "junction_energy_balance",
     .discipline = "materials",
     .description =
         "Three isotropic interfaces at a triple junction (grain boundaries, a thermal groove, "
         "a second phase): the dihedral angles from their energies, or their energies relative "
         "to the first from the angles. Each angle lies opposite its interface.",
     .inputs = {{"energies", "interface_energy[]", "J/m^2"}, {"angles", "dihedral_angles", "deg"}},
     .outputs = {{"angles", "dihedral_angles", "deg"}, {"relative_energies", "number[]"}},
     .example = R"({"energies": [0.6, 0.5, 0.5]})"});

std::tuple<double, double, double, Given> vacancies(Given energy, Given temperature, Given fraction,
                                                    Given sites, int defects, double entropy) {
  require_given(2, "formation_energy, temperature and fraction", energy, temperature, fraction);
  require(temperature.value_or(1) > 0, "the temperature must be above 0 K");
  const double thermal = defects * electronvolts_per_kelvin;
  const double exponent =
      fraction ? entropy / defects - std::log(*fraction) : *energy / (thermal * *temperature);
  if (!fraction) fraction = std::exp(entropy / defects - exponent);
  require(*fraction < 0.1 && exponent > 0, "a fraction of {:.3g} is not dilute", *fraction);
  return {*fraction, energy ? *energy : exponent * thermal * *temperature,
          temperature ? *temperature : *energy / (thermal * exponent),
          sites ? *sites * *fraction : Given()};
}

const Declare vacancy_tool(
    vacancies,
    {.name = "vacancy_concentration",
     .discipline = "materials",
     .description =
         "The equilibrium fraction of vacancies or other dilute point defects, "
         "exp((S/k − E/kT)/m). Give two of the formation energy, temperature and fraction.",
     .inputs = {{"formation_energy", "defect_energy", "eV"},
                {"temperature", "temperature", "K"},
                {"fraction", "defect_fraction"},
                {"site_density", "site_density", "m^-3"},
                {"defects", "count", "", "m: 1 for a vacancy, 2 for a Schottky or Frenkel pair.",
                 R"({"default": 1, "minimum": 1, "maximum": 10})"},
                {"entropy", "number", "", "Of formation, in units of k.", R"({"default": 0})"}},
     .outputs = {{"fraction", "defect_fraction"},
                 {"formation_energy", "defect_energy", "eV"},
                 {"temperature", "temperature", "K"},
                 {"concentration", "defect_density", "m^-3"}},
     .example = R"({"formation_energy": 0.9, "temperature": 1273, "site_density": 8e28})"});

std::tuple<double, double> diffusivity(double prefactor, double energy, Given temperature,
                                       Given coefficient) {
  require_given(1, "temperature and diffusivity", temperature, coefficient);
  require(temperature.value_or(1) > 0, "the temperature must be above 0 K");
  const double characteristic = energy * 1e3 / gas_constant;
  if (temperature) return {prefactor * std::exp(-characteristic / *temperature), *temperature};
  require(*coefficient < prefactor, "no temperature gives a diffusivity above the prefactor");
  return {*coefficient, characteristic / std::log(prefactor / *coefficient)};
}

const Declare diffusivity_tool(
    diffusivity,
    {.name = "solid_diffusivity",
     .discipline = "materials",
     .description = "The diffusion coefficient in a solid, D = D₀ exp(−Q/RT), or the temperature "
                    "that gives one.",
     .inputs = {{"prefactor", "diffusion_prefactor", "m^2/s"},
                {"activation_energy", "diffusion_activation_energy", "kJ/mol",
                 "1 eV an atom is 96.485 kJ/mol."},
                {"temperature", "temperature", "K"},
                {"diffusivity", "solid_diffusivity", "m^2/s"}},
     .outputs = {{"diffusivity", "solid_diffusivity", "m^2/s"},
                 {"temperature", "temperature", "K"}},
     .example = R"({"prefactor": 2.3e-5, "activation_energy": 148, "temperature": 1200})"});

std::tuple<double, double, double, double> profile(double surface, double initial, Given content,
                                                   Given depth, Given time, Given coefficient) {
  require_given(3, "concentration, depth, time and diffusivity", content, depth, time, coefficient);
  if (!content) {
    const double share = std::erfc(*depth * 1e-3 / (2 * std::sqrt(*coefficient * *time)));
    return {initial + (surface - initial) * share, *depth, *time, *coefficient};
  }
  const double share = (*content - initial) / (surface - initial);
  const auto z = share > 0 && share < 1
                     ? root_between([&](double x) { return std::log(std::erfc(x) / share); }, 0, 26)
                     : Given();
  require(z.has_value(),
          "the concentration must lie strictly between the initial and surface ones");
  if (!depth) return {*content, 2e3 * *z * std::sqrt(*coefficient * *time), *time, *coefficient};
  const double product = std::pow(*depth * 1e-3 / (2 * *z), 2);
  return {*content, *depth, time ? *time : product / *coefficient,
          coefficient ? *coefficient : product / *time};
}

const Declare profile_tool(
    profile,
    {.name = "diffusion_profile",
     .discipline = "materials",
     .description =
         "Fick's second law in a semi-infinite solid with a fixed surface concentration "
         "(carburising, doping): (C − C₀)/(Cs − C₀) = erfc(x/2√(Dt)). Give three of concentration, "
         "depth, time and diffusivity. Concentrations share any one unit. For a diffusion "
         "couple, the surface has the mean of the two sides.",
     .inputs = {{"surface", "surface_content"},
                {"initial", "bulk_content"},
                {"concentration", "solute_content"},
                {"depth", "diffusion_depth", "mm"},
                {"time", "anneal_time", "s"},
                {"diffusivity", "solid_diffusivity", "m^2/s"}},
     .outputs = {{"concentration", "solute_content"},
                 {"depth", "diffusion_depth", "mm"},
                 {"time", "anneal_time", "s"},
                 {"diffusivity", "solid_diffusivity", "m^2/s"}},
     .example =
         R"({"surface": 1.2, "initial": 0.25, "concentration": 0.8, "depth": 0.5, "diffusivity": 1.6e-11})"});

std::tuple<double, double, double, double> hall_petch(Given strength, Given friction, Given slope,
                                                      Given size) {
  require_given(3, "yield_strength, friction_stress, coefficient and grain_size", strength,
                friction, slope, size);
  require(!strength || !friction || *strength > *friction,
          "the yield strength must exceed the friction stress");
  const double gain = slope && size ? *slope / std::sqrt(*size * 1e-6) : *strength - *friction;
  require(friction || *strength >= gain, "grain boundaries alone would give {:g} MPa", gain);
  const double grains = size ? *size : 1e6 * std::pow(*slope / gain, 2);
  require(grains >= 0.02, "the relation fails for grains under 20 nm, and these are {:.3g} nm",
          1e3 * grains);
  return {strength ? *strength : *friction + gain, friction ? *friction : *strength - gain,
          slope ? *slope : gain * std::sqrt(*size * 1e-6), grains};
}

const Declare hall_petch_tool(
    hall_petch,
    {.name = "hall_petch",
     .discipline = "materials",
     .description =
         "Grain-size strengthening by the Hall-Petch relation, σy = σ₀ + k/√d. Give three of "
         "the four. Grains must be 20 nm or more.",
     .inputs = {{"yield_strength", "stress", "MPa"},
                {"friction_stress", "friction_stress", "MPa"},
                {"coefficient", "hall_petch_coefficient", "",
                 "k in MPa·√m; divide MPa·√mm by 31.62."},
                {"grain_size", "grain_size", "um"}},
     .outputs = {{"yield_strength", "stress", "MPa"},
                 {"friction_stress", "friction_stress", "MPa"},
                 {"coefficient", "hall_petch_coefficient"},
                 {"grain_size", "grain_size", "um"}},
     .example = R"({"friction_stress": 70, "coefficient": 0.74, "grain_size": 25})"});

std::tuple<Given, Given> obstacles(double modulus, double burgers, Given density, Given spacing,
                                   double alpha) {
  require(density || spacing, "give dislocation_density, particle_spacing or both");
  require(spacing.value_or(2 * burgers) > burgers,
          "the particles must be further apart than the Burgers vector");
  return {density ? alpha * modulus * burgers * 1e-6 * std::sqrt(*density) : Given(),
          spacing ? 1e3 * modulus * burgers / *spacing : Given()};
}

const Declare obstacle_tool(
    obstacles,
    {.name = "obstacle_strengthening",
     .discipline = "materials",
     .description =
         "The rise of the critical resolved shear stress from work hardening (Taylor, αGb√ρ) "
         "and from bowing between precipitates (Orowan, Gb/L). A polycrystal's yield strength "
         "rises by about 3.06 times as much.",
     .inputs = {{"shear_modulus", "shear_modulus", "GPa"},
                {"burgers_length", "burgers_length", "nm"},
                {"dislocation_density", "dislocation_density", "m^-2"},
                {"particle_spacing", "dislocation_spacing", "nm", "The gap between particles."},
                {"alpha", "fraction", "", "", R"({"default": 0.5})"}},
     .outputs = {{"taylor_stress", "resolved_stress", "MPa"},
                 {"orowan_stress", "resolved_stress", "MPa"}},
     .example =
         R"({"shear_modulus": 26, "burgers_length": 0.286, "dislocation_density": 1e13, "particle_spacing": 100})"});

std::tuple<double, Given, Given> schmid(const Vector3& load, const Vector3& plane,
                                        const Vector3& slip, Given stress, Given critical,
                                        const std::optional<Cell>& cell) {
  const Lattice lattice(cell.value_or(Cell{{1}}));
  const Vector3 axis = direction(lattice.edges * load, "the load");
  const Vector3 normal = direction(lattice.reciprocal * plane, "the plane's normal");
  const Vector3 along = direction(lattice.edges * slip, "the slip direction");
  require(std::abs(normal.dot(along)) < 1e-6, "the slip direction does not lie in the slip plane");
  const double factor = std::abs(axis.dot(normal) * axis.dot(along));
  require(!critical || factor > 1e-12, "the Schmid factor is 0, so this system never slips");
  return {factor, stress ? *stress * factor : Given(), critical ? *critical / factor : Given()};
}

const Declare schmid_tool(
    schmid,
    {.name = "schmid_factor",
     .discipline = "materials",
     .description =
         "Schmid's law for a slip system of a single crystal under uniaxial load: the factor "
         "|cos φ cos λ|, the resolved shear stress, and the stress at which it yields.",
     .inputs = {{"load", "lattice_direction", "", "[uvw]"},
                {"plane", "slip_plane", "", "(hkl)"},
                {"direction", "slip_direction", "", "[uvw]"},
                {"stress", "stress", "MPa"},
                {"critical_shear_stress", "resolved_stress", "MPa"},
                {"cell", "unit_cell", "", "Cubic unless given."}},
     .outputs = {{"schmid_factor", "fraction"},
                 {"resolved_stress", "stress", "MPa"},
                 {"yield_stress", "stress", "MPa"}},
     .example =
         R"({"load": [0, 1, 0], "plane": [1, 1, 0], "direction": [-1, 1, 1], "stress": 52, "critical_shear_stress": 30})"});

}  // namespace
}  // namespace orrery::toolkits
