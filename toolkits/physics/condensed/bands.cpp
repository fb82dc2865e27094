#include "toolkits/physics/quantum/algebra.hpp"
#include "toolkits/physics/quantum/scales.hpp"

namespace orrery::toolkits::condensed {
namespace {

using namespace constants;
using namespace quantum;

struct Hop {
  int from = 0, to = 0;
  In<"eV"> energy;
  std::optional<std::array<int, 3>> cell;
  std::optional<In<"rad">> phase;
};

// `wavevector` is in units of the reciprocal lattice's vectors.
ComplexMatrix bloch_hamiltonian(const Vector& onsite, const std::vector<Hop>& hops,
                                const Vector3& wavevector) {
  ComplexMatrix matrix = ComplexMatrix::Zero(onsite.size(), onsite.size());
  for (Eigen::Index site = 0; site < onsite.size(); ++site) matrix(site, site) = onsite[site];
  for (const auto& [from, to, energy, cell, phase] : hops) {
    const auto [a, b, c] = cell.value_or(std::array{0, 0, 0});
    require(std::min(from, to) >= 0 && std::max(from, to) < onsite.size() &&
                (from != to || a || b || c),
            "a hopping joins two different sites from 0 to {}, or a site to another cell",
            onsite.size() - 1);
    const Complex element =
        energy.value *
        std::polar(1.0, (phase ? phase->value : 0) + 2 * pi * wavevector.dot(Vector3(a, b, c)));
    matrix(to, from) += element;
    matrix(from, to) += std::conj(element);
  }
  return Operator::checked(matrix).matrix;
}

std::tuple<Vector, Given, Given, std::vector<double>, std::optional<Operator>> tight_binding(
    int sites, const std::optional<Vector>& pattern, bool periodic, std::vector<Hop> hops,
    const Vector& site_energies, std::optional<int> electrons) {
  require(pattern || (!hops.empty() && !periodic),
          "give chain_hoppings, which periodic closes into a ring, or hoppings");
  require(sites % site_energies.size() == 0, "{} site energies do not repeat evenly over {} sites",
          site_energies.size(), sites);
  require(std::ranges::none_of(hops, [](const Hop& hop) { return hop.cell.has_value(); }),
          "a finite system has no other cells: see band_structure");
  for (int site = 0; pattern && site < sites - (periodic && sites > 2 ? 0 : 1); ++site)
    hops.push_back({site, (site + 1) % sites, {(*pattern)[site % pattern->size()]}});
  const auto hamiltonian = bloch_hamiltonian(
      site_energies.replicate(sites / site_energies.size(), 1), hops, Vector3::Zero());
  const auto [energies, vectors] = spectrum(hamiltonian);
  const double tolerance = 1e-11 * energies.cwiseAbs().maxCoeff();
  std::vector<double> ratios;
  // A degenerate level's states are arbitrary, but their mean density is not.
  for (int first = 0, last = 0; first < sites; first = last) {
    Vector density = Vector::Zero(sites);
    for (; last < sites && energies[last] - energies[first] <= tolerance; ++last)
      density += State{vectors.col(last)}.populations();
    ratios.resize(last, (density / (last - first)).squaredNorm());
  }
  Given total, gap;
  if (electrons) {
    require(*electrons <= 2 * sites, "{} sites hold at most {} electrons", sites, 2 * sites);
    total = energies.head(*electrons / 2).sum() + energies.head((*electrons + 1) / 2).sum();
    if (*electrons > 0 && *electrons < 2 * sites)
      gap = energies[*electrons / 2] - energies[(*electrons - 1) / 2];
  }
  return {energies, total, gap, ratios,
          sites <= 64 ? std::optional(Operator{hamiltonian}) : std::nullopt};
}

const Declare binding_tool(
    tight_binding,
    {.name = "tight_binding",
     .discipline = "physics",
     .description = "The levels of a finite tight-binding or Hückel model (chain, ring, SSH, "
                    "Anderson or any graph) of up to 512 sites, each level's inverse participation "
                    "ratio (of the mean density, if degenerate), and the total energy and "
                    "HOMO-LUMO gap at two electrons a level. A hopping is the matrix element "
                    "itself (-t or β), given once. The Hamiltonian is returned up to 64 sites.",
     .inputs = {{"sites", "lattice_site_count", "", "", R"({"minimum": 2, "maximum": 512})"},
                {"chain_hoppings", "hopping_energy[]", "eV",
                 "Between neighbours along a chain, repeated: [-1], or [v, w]."},
                {"periodic", "periodic_flag", "", "", R"({"default": false})"},
                {"hoppings", "hopping_list", "", "Others; sites count from 0.",
                 R"({"default": []})"},
                {"site_energies", "coupling_energy[]", "eV", "Repeated.", R"({"default": [0]})"},
                {"electrons", "lattice_electron_count"}},
     .outputs = {{"energies", "energy_level[]", "eV"},
                 {"total_energy", "energy_level", "eV"},
                 {"gap", "energy_gap", "eV"},
                 {"inverse_participation_ratios", "inverse_participation[]"},
                 {"hamiltonian", "hamiltonian", "eV"}},
     .example = R"({"sites": 6, "chain_hoppings": [-2.7], "periodic": true, "electrons": 6})"});

std::tuple<double, double> participation(const State& state) {
  const double ratio = state.populations().squaredNorm();
  return {ratio, 1 / ratio};
}

const Declare participation_tool(
    participation,
    {.name = "inverse_participation_ratio",
     .discipline = "physics",
     .stage = Stage::Analysis,
     .description = "The localisation of a quantum state on up to 512 sites: Σ|ψ|⁴ after "
                    "normalising, and its inverse, the number of sites that take part.",
     .inputs = {{"state", "quantum_state"}},
     .outputs = {{"inverse_participation_ratio", "inverse_participation"},
                 {"participating_sites", "participation_number"}},
     .example = R"({"state": [0.1, 0.5, 0.8, 0.3]})"});

std::tuple<std::vector<double>, Matrix, Vector, Vector, Given> band_structure(
    const Vector& onsite, const std::vector<Hop>& hops, const std::vector<Vector3>& path,
    int points, std::optional<int> filled) {
  const auto count = (std::ssize(path) - 1) * points + 1, size = onsite.size();
  require(count * (size * size * (size + 20) + std::ssize(hops) * 20) < 200'000'000,
          "there are too many points for so many orbitals");
  require(!filled || (*filled > 0 && *filled < size), "filled_bands must be from 1 to {}",
          size - 1);
  std::vector<double> progress;
  Matrix bands(size, count);
  for (int point = 0; point < count; ++point) {
    const int leg = point / points, step = point % points;
    const Vector3 wavevector =
        step == 0 ? path[leg] : path[leg] + (path[leg + 1] - path[leg]) * step / points;
    require(wavevector.cwiseAbs().maxCoeff() < 1e3,
            "the path is in fractions of the reciprocal lattice's vectors");
    progress.push_back(1.0 * point / points);
    bands.col(point) = spectrum(bloch_hamiltonian(onsite, hops, wavevector), false).values;
  }
  const Vector minima = bands.rowwise().minCoeff(), maxima = bands.rowwise().maxCoeff();
  return {progress, bands, minima, maxima,
          filled.transform([&](int n) { return std::max(minima[n] - maxima[n - 1], 0.0); })};
}

const Declare bands_tool(
    band_structure,
    {.name = "band_structure",
     .discipline = "physics",
     .description = "The Bloch bands of a periodic tight-binding model of up to 64 orbitals along "
                    "a path in k-space, with the band edges and the band gap among the sampled "
                    "points only. A hopping is the matrix element (-t) from an orbital of cell [0, "
                    "0, 0] to one of `cell`, given once.",
     .inputs = {{"site_energies", "coupling_energy[]", "eV", "Of each orbital in the cell.",
                 R"({"maxItems": 64})"},
                {"hoppings", "periodic_hopping_list"},
                {"path", "k_path", "", "Corners, in fractions of the reciprocal lattice's vectors.",
                 R"({"minItems": 1, "maxItems": 50})"},
                {"points", "sample_point_count", "", "On each leg.",
                 R"({"default": 60, "minimum": 1, "maximum": 2000})"},
                {"filled_bands", "filled_band_count"}},
     .outputs = {{"path_positions", "k_path_position[]"},
                 {"bands", "energy_level[][]", "eV"},
                 {"band_minima", "energy_level[]", "eV"},
                 {"band_maxima", "energy_level[]", "eV"},
                 {"gap_along_path", "energy_gap", "eV"}},
     .example =
         R"({"site_energies": [0, 0], "hoppings": [{"from": 0, "to": 1, "energy": -1}, {"from": 1, "to": 0, "energy": -0.6, "cell": [1, 0, 0]}], "path": [[0, 0, 0], [0.5, 0, 0]], "points": 10, "filled_bands": 1})"});

std::tuple<double, double, double, double, double, double> fermi_gas(Given density, Given energy,
                                                                     double mass) {
  require_given(1, "number_density and fermi_energy", density, energy);
  const double kinetic = electron_kinetic_scale * 1e-18 / mass;
  const double wavevector =
      density ? std::cbrt(3 * pi * pi * *density) : std::sqrt(*energy / kinetic);
  const double level = kinetic * wavevector * wavevector,
               number = std::pow(wavevector, 3) / (3 * pi * pi);
  const double speed = hbar * wavevector / (mass * electron_mass);
  require(speed < 0.2 * light_speed, "this gas is relativistic: its Fermi speed would be {:.3g} c",
          speed / light_speed);
  return {level,
          number,
          speed,
          level / boltzmann_ev,
          1.5 * number / level,
          0.4 * number * level * elementary_charge};
}

const Declare fermi_tool(
    fermi_gas,
    {.name = "fermi_gas",
     .discipline = "physics",
     .description =
         "The free-electron model: a non-relativistic, three-dimensional gas of spin-1/2 fermions "
         "at zero temperature. From its density or Fermi energy, gives the other, the Fermi speed "
         "and temperature, the density of states there, and the degeneracy pressure.",
     .inputs = {{"number_density", "electron_number_density", "m^-3"},
                {"fermi_energy", "fermi_energy", "eV"},
                {"mass", "particle_mass", "m_e", "", R"({"default": 1})"}},
     .outputs = {{"fermi_energy", "fermi_energy", "eV"},
                 {"number_density", "electron_number_density", "m^-3"},
                 {"fermi_speed", "particle_speed", "m/s"},
                 {"fermi_temperature", "temperature", "K"},
                 {"density_of_states", "fermi_state_density", "1/(eV*m^3)"},
                 {"pressure", "pressure", "Pa"}},
     .example = R"({"number_density": 8.47e28})"});

std::tuple<double, double, double, double> semiconductor_carriers(double gap, double temperature,
                                                                  double electron, double hole,
                                                                  double donors, double acceptors) {
  const double thermal = boltzmann_ev * temperature;
  const auto states = [&](double mass) {
    return 2e21 * std::pow(mass * thermal / (4 * pi * electron_kinetic_scale), 1.5);
  };
  const double intrinsic =
      std::sqrt(states(electron) * states(hole)) * std::exp(-gap / (2 * thermal));
  require(intrinsic > 1e-140, "the gap is too wide for this temperature: carriers freeze out");
  const double net = (donors - acceptors) / 2,
               majority = std::abs(net) + std::hypot(net, intrinsic);
  const double electrons = net >= 0 ? majority : intrinsic * intrinsic / majority,
               holes = intrinsic * intrinsic / electrons;
  require(electrons < 0.2 * states(electron) && holes < 0.2 * states(hole),
          "the Fermi level is too near a band for Boltzmann statistics: the semiconductor is "
          "degenerate");
  return {intrinsic, electrons, holes, thermal * std::log(states(hole) / holes)};
}

const Declare carriers_tool(
    semiconductor_carriers,
    {.name = "semiconductor_carriers",
     .discipline = "physics",
     .description = "The intrinsic, electron and hole concentrations of a non-degenerate "
                    "semiconductor from its band gap, with fully ionised dopants, and its Fermi "
                    "level above the valence band's edge.",
     .inputs = {{"band_gap", "energy_gap", "eV"},
                {"temperature", "temperature", "K", "", R"({"exclusiveMinimum": 0})"},
                {"electron_mass", "particle_mass", "m_e", "Density-of-states effective mass."},
                {"hole_mass", "particle_mass", "m_e"},
                {"donors", "carrier_concentration", "cm^-3", "", R"({"default": 0})"},
                {"acceptors", "carrier_concentration", "cm^-3", "", R"({"default": 0})"}},
     .outputs = {{"intrinsic_concentration", "carrier_concentration", "cm^-3"},
                 {"electrons", "carrier_concentration", "cm^-3"},
                 {"holes", "carrier_concentration", "cm^-3"},
                 {"fermi_level", "energy_level", "eV"}},
     .example =
         R"({"band_gap": 1.12, "temperature": 300, "electron_mass": 1.08, "hole_mass": 0.81, "donors": 1e16})"});

}  // namespace
}  // namespace orrery::toolkits::condensed
