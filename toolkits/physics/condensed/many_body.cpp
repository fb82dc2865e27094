#include <bit>

#include "toolkits/physics/condensed/lanczos.hpp"

namespace orrery::toolkits::condensed {
namespace {

using Bonds = std::vector<std::array<int, 2>>;

Bonds bonds_of(int sites, bool periodic, const std::optional<Bonds>& given) {
  require(!given || !periodic, "give bonds or periodic, not both");
  Bonds bonds = given.value_or(Bonds());
  for (const auto& [a, b] : bonds) {
    require(a != b && std::min(a, b) >= 0 && std::max(a, b) < sites,
            "a bond joins two different sites from 0 to {}", sites - 1);
  }
  if (given) return bonds;
  for (int site = 1; site < sites; ++site) bonds.push_back({site - 1, site});
  if (periodic && sites > 2) bonds.push_back({0, sites - 1});
  return bonds;
}

// Patterns of bits, with site 0 the most significant, and all or only those with `ones` set.
struct Basis {
  Basis(int sites, std::optional<int> ones) : sites(sites), index(1U << sites) {
    for (unsigned pattern = 0; pattern < index.size(); ++pattern) {
      if (ones && std::popcount(pattern) != *ones) continue;
      index[pattern] = size();
      patterns.push_back(pattern);
    }
  }
  int size() const { return static_cast<int>(patterns.size()); }
  unsigned bit(int site) const { return 1U << (sites - 1 - site); }

  int sites;
  std::vector<int> index;
  std::vector<unsigned> patterns;
};

struct SpinModel {
  Bonds bonds;
  double unit;  // the operators' largest eigenvalue
  Vector3 coupling;
  double field_x, field_z;

  double along_z(unsigned pattern, unsigned bit) const { return pattern & bit ? -unit : unit; }

  SparseHamiltonian hamiltonian(const Basis& basis) const {
    SparseHamiltonian matrix;
    for (const unsigned pattern : basis.patterns) {
      double diagonal = 0;
      for (const auto& [a, b] : bonds) {
        const double aligned = along_z(pattern, basis.bit(a)) * along_z(pattern, basis.bit(b));
        diagonal += coupling.z() * aligned;
        matrix.add(basis.index[pattern ^ basis.bit(a) ^ basis.bit(b)],
                   coupling.x() * unit * unit - coupling.y() * aligned);
      }
      for (int site = 0; site < basis.sites; ++site) {
        diagonal -= field_z * along_z(pattern, basis.bit(site));
        matrix.add(basis.index[pattern ^ basis.bit(site)], -field_x * unit);
      }
      matrix.add(basis.index[pattern], diagonal);
      matrix.end_row();
    }
    return matrix;
  }
};

std::tuple<Vector, double, Given, int, double, double, Vector, std::optional<Vector>,
           std::optional<Matrix>>
spin_chain(int sites, double jx, double jy, double jz, double field_x, double field_z, bool pauli,
           bool periodic, const std::optional<Bonds>& bonds, Given total, int count) {
  const SpinModel model{
      bonds_of(sites, periodic, bonds), pauli ? 1 : 0.5, {jx, jy, jz}, field_x, field_z};
  const double down = sites / 2.0 - total.value_or(0);
  require(!total || (jx == jy && field_x == 0),
          "total_sz is conserved only if jx = jy and field_x = 0");
  require(!total || (down == std::round(down) && down >= 0 && down <= sites),
          "{} spins cannot have this total_sz", sites);
  const Basis basis(sites, total ? std::optional(static_cast<int>(down)) : std::nullopt);
  require(basis.size() <= 1 << 16,
          "there are {} states, and the limit is 65536: give total_sz, or use fewer sites",
          basis.size());
  const auto hamiltonian = model.hamiltonian(basis);
  const auto levels = lowest_levels(hamiltonian, count);
  const Vector probabilities = levels.probabilities();
  const auto degeneracy = static_cast<int>(levels.ground_states.size());
  double along = 0, across = 0;
  Vector correlations = Vector::Zero(sites);
  for (int n = 0; n < basis.size(); ++n) {
    const unsigned pattern = basis.patterns[n];
    for (int site = 0; site < sites; ++site) {
      const double weighted = probabilities[n] * model.along_z(pattern, basis.bit(site));
      along += weighted;
      correlations[site] += weighted * model.along_z(pattern, basis.bit(0));
      if (field_x == 0) continue;
      for (const auto& state : levels.ground_states)
        across += model.unit * state[n] * state[pattern ^ basis.bit(site)];
    }
  }
  std::optional<Vector> ground;
  if (degeneracy == 1 && sites <= 9) {
    ground = Vector::Zero(1 << sites);
    for (int n = 0; n < basis.size(); ++n)
      (*ground)[basis.patterns[n]] = levels.ground_states[0][n];
  }
  return {levels.energies,
          levels.energies[0],
          levels.gap,
          degeneracy,
          along / sites,
          across / sites / degeneracy,
          correlations,
          ground,
          sites <= 6 ? std::optional(model.hamiltonian(Basis(sites, {})).dense()) : std::nullopt};
}

constexpr std::string_view zero = R"({"default": 0})";
constexpr Input periodic_input{"periodic", "periodic_flag", "", "A ring; two sites keep one bond.",
                               R"({"default": false})"};
constexpr Input bonds_input{"bonds", "lattice_bonds", "",
                            "Pairs of sites from 0, each once, in place of a chain.",
                            R"({"maxItems": 64})"};
constexpr Input count_input{"count", "level_count", "", "",
                            R"({"default": 2, "minimum": 1, "maximum": 64})"};

const Declare spin_tool(
    spin_chain,
    {.name = "spin_chain",
     .discipline = "physics",
     .description =
         "Exact diagonalisation of a spin-1/2 Heisenberg, XXZ, XY or transverse-field Ising chain "
         "or cluster, H = Σ(jx SxSx + jy SySy + jz SzSz) - Σ(field_x Sx + field_z Sz), so positive "
         "j is antiferromagnetic. Gives the lowest levels, and magnetisations per site and <Sz_0 "
         "Sz_i> averaged over the ground states (those within 1e-8 of H's norm). Up to 16 spins, "
         "or 18 with total_sz; the ground state is returned up to 9, and the Hamiltonian up to 6.",
     .inputs = {{"sites", "lattice_site_count", "", "", R"({"minimum": 2, "maximum": 18})"},
                {"jx", "coupling_energy", "eV", "", zero},
                {"jy", "coupling_energy", "eV", "", zero},
                {"jz", "coupling_energy", "eV", "", zero},
                {"field_x", "coupling_energy", "eV", "", zero},
                {"field_z", "coupling_energy", "eV", "", zero},
                {"pauli", "pauli_flag", "",
                 "Pauli matrices σ in place of S = σ/2, in H and the results.",
                 R"({"default": false})"},
                periodic_input,
                bonds_input,
                {"total_sz", "magnetic_quantum_number", "",
                 "Only the sector with this (up - down)/2."},
                count_input},
     .outputs = {{"energies", "energy_level[]", "eV"},
                 {"ground_energy", "energy_level", "eV"},
                 {"gap", "energy_gap", "eV"},
                 {"ground_degeneracy", "level_degeneracy"},
                 {"magnetization_z", "site_magnetization"},
                 {"magnetization_x", "site_magnetization"},
                 {"correlations", "spin_correlation[]"},
                 {"ground_state", "quantum_state"},
                 {"hamiltonian", "hamiltonian", "eV"}},
     .example = R"({"sites": 4, "jx": 1, "jy": 1, "jz": 1, "periodic": true})"});

// For each pattern of one spin species, where an electron's hop leads, and its fermionic sign.
std::vector<std::vector<std::pair<int, int>>> hops_of(const Basis& basis, const Bonds& bonds) {
  std::vector<std::vector<std::pair<int, int>>> hops;
  for (const unsigned pattern : basis.patterns) {
    auto& own = hops.emplace_back();
    for (const auto& [a, b] : bonds) {
      const unsigned high = basis.bit(std::min(a, b)), low = basis.bit(std::max(a, b));
      if (std::popcount(pattern & (high | low)) != 1) continue;
      own.emplace_back(basis.index[pattern ^ high ^ low],
                       std::popcount(pattern & (high - 2 * low)) % 2 ? -1 : 1);
    }
  }
  return hops;
}

std::tuple<Vector, double, Given, int, double, Vector, Vector> hubbard_model(
    int sites, double hopping, double repulsion, std::optional<int> up_count,
    std::optional<int> down_count, bool periodic, const std::optional<Bonds>& given,
    const std::optional<Vector>& site_energies, int count) {
  require(!up_count == !down_count, "give both up and down, or neither for half filling");
  const Basis ups(sites, up_count.value_or((sites + 1) / 2)),
      downs(sites, down_count.value_or(sites / 2));
  const int size = ups.size() * downs.size();
  require(size > 0, "a site holds at most one electron of each spin");
  require(size <= 1 << 16, "there are {} states, and the limit is 65536", size);
  const Vector onsite = site_energies.value_or(Vector::Zero(sites));
  require(onsite.size() == sites, "give an energy for each of the {} sites", sites);
  const auto bonds = bonds_of(sites, periodic, given);
  const auto up_hops = hops_of(ups, bonds), down_hops = hops_of(downs, bonds);
  const auto holds = [&](unsigned pattern, int site) { return pattern & ups.bit(site) ? 1 : 0; };
  SparseHamiltonian hamiltonian;
  for (int n = 0; n < size; ++n) {
    const int up = n / downs.size(), down = n % downs.size();
    double diagonal = repulsion * std::popcount(ups.patterns[up] & downs.patterns[down]);
    for (int site = 0; site < sites; ++site)
      diagonal +=
          onsite[site] * (holds(ups.patterns[up], site) + holds(downs.patterns[down], site));
    hamiltonian.add(n, diagonal);
    for (const auto& [to, sign] : up_hops[up])
      hamiltonian.add(to * downs.size() + down, -hopping * sign);
    for (const auto& [to, sign] : down_hops[down])
      hamiltonian.add(up * downs.size() + to, -hopping * sign);
    hamiltonian.end_row();
  }
  const auto levels = lowest_levels(hamiltonian, count);
  const Vector probabilities = levels.probabilities();
  double doubles = 0;
  Vector densities = Vector::Zero(sites), correlations = densities;
  for (int n = 0; n < size; ++n) {
    const unsigned up = ups.patterns[n / downs.size()], down = downs.patterns[n % downs.size()];
    doubles += probabilities[n] * std::popcount(up & down);
    for (int site = 0; site < sites; ++site) {
      densities[site] += probabilities[n] * (holds(up, site) + holds(down, site));
      correlations[site] += probabilities[n] * (holds(up, site) - holds(down, site)) *
                            (holds(up, 0) - holds(down, 0)) / 4;
    }
  }
  return {levels.energies, levels.energies[0],
          levels.gap,      static_cast<int>(levels.ground_states.size()),
          doubles / sites, densities,
          correlations};
}

const Declare hubbard_tool(
    hubbard_model,
    {.name = "hubbard_model",
     .discipline = "physics",
     .description =
         "Exact diagonalisation of the Fermi-Hubbard model, H = -t Σ(c†c + h.c.) + U Σ n↑n↓ + Σ ε "
         "n, on a chain or cluster at fixed numbers of up and down electrons, by default half "
         "filling. Gives the lowest levels, and the double occupancy per site, densities and <Sz_0 "
         "Sz_i> averaged over the ground states (those within 1e-8 of H's norm). Up to 65,536 "
         "states: 10 sites at half filling.",
     .inputs = {{"sites", "lattice_site_count", "", "", R"({"minimum": 2, "maximum": 16})"},
                {"hopping", "hopping_energy", "eV", "t"},
                {"repulsion", "hubbard_repulsion", "eV", "U"},
                {"up", "lattice_electron_count"},
                {"down", "lattice_electron_count"},
                periodic_input,
                bonds_input,
                {"site_energies", "coupling_energy[]", "eV"},
                count_input},
     .outputs = {{"energies", "energy_level[]", "eV"},
                 {"ground_energy", "energy_level", "eV"},
                 {"gap", "energy_gap", "eV"},
                 {"ground_degeneracy", "level_degeneracy"},
                 {"double_occupancy", "double_occupancy"},
                 {"densities", "site_occupation[]"},
                 {"correlations", "spin_correlation[]"}},
     .example = R"({"sites": 4, "hopping": 1, "repulsion": 4})"});

}  // namespace
}  // namespace orrery::toolkits::condensed
