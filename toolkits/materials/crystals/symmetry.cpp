#include <spglib.h>

#include <memory>

#include "toolkits/materials/crystals/crystal.hpp"
#include "toolkits/materials/crystals/groups.hpp"

namespace orrery::toolkits {
namespace {

using Mixture = std::map<int, double>;  // occupancies by element

// A crystal as spglib takes it: atoms that share a place are one, of a kind of its own.
struct Places {
  std::vector<std::array<double, 3>> positions;
  std::vector<int> kinds;
  std::vector<Mixture> mixtures;  // by kind
};

Places places_of(const Crystal& crystal, const Lattice& lattice) {
  Places places;
  std::vector<Mixture> contents;
  for (const auto& [number, position, occupancy] : atoms_of(crystal.sites)) {
    const auto index =
        std::ranges::find_if(
            places.positions,
            [&](const auto& other) {
              return (lattice.edges * short_step(position, Vector3(other.data()))).norm() < 1e-3;
            }) -
        places.positions.begin();
    if (index == std::ssize(contents)) {
      places.positions.push_back({position[0], position[1], position[2]});
      contents.emplace_back();
    }
    contents[index][number] += occupancy;
  }
  for (const auto& mixture : contents) {
    const auto kind = std::ranges::find(places.mixtures, mixture) - places.mixtures.begin();
    if (kind == std::ssize(places.mixtures)) places.mixtures.push_back(mixture);
    places.kinds.push_back(static_cast<int>(kind));
  }
  return places;
}

using Symmetry =
    std::tuple<std::string, int, std::string, std::string, std::vector<std::string>, Cell, Crystal>;

Symmetry find_group(const Crystal& crystal, double tolerance) {
  using Rows = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;
  using Triples = const double (*)[3];
  const Lattice lattice(crystal.cell);
  const Places places = places_of(crystal, lattice);
  const Rows edges = lattice.edges;
  const std::unique_ptr<SpglibDataset, void (*)(SpglibDataset*)> found(
      spg_get_dataset(reinterpret_cast<Triples>(edges.data()),
                      reinterpret_cast<Triples>(places.positions.data()), places.kinds.data(),
                      static_cast<int>(places.kinds.size()), tolerance),
      spg_free_dataset);
  require(found != nullptr, "no symmetry was found: {}",
          spg_get_error_message(spg_get_error_code()));

  const auto add_sites = [&](int kind, const double* position, std::vector<CrystalSite>& sites) {
    for (const auto& [number, occupancy] : places.mixtures[kind])
      sites.push_back(site_of({number, Vector3(position), occupancy}));
  };
  Crystal standard{cell_of(Rows(&found->std_lattice[0][0]))};
  for (int atom = 0; atom < found->n_std_atoms; ++atom)
    add_sites(found->std_types[atom], found->std_positions[atom], standard.sites);

  std::vector<std::string> wyckoff;
  const std::span orbits(found->crystallographic_orbits, found->n_atoms);
  for (int atom = 0; atom < found->n_atoms; ++atom) {
    if (orbits[atom] != atom) continue;
    std::vector<CrystalSite> sharing;
    add_sites(places.kinds[atom], places.positions[atom].data(), sharing);
    const auto multiplicity =
        std::ranges::count(orbits, atom) * found->n_std_atoms / found->n_atoms;
    for (const auto& site : sharing) {
      wyckoff.push_back(fmt::format("{} {}{} ({})", site.element, multiplicity,
                                    "abcdefghijklmnopqrstuvwxyzA"[found->wyckoffs[atom]],
                                    +found->site_symmetry_symbols[atom]));
    }
  }
  return {replace_all(found->international_symbol, "_", ""),
          found->spacegroup_number,
          gemmi::get_spacegroup_by_number(found->spacegroup_number).crystal_system_str(),
          found->pointgroup_symbol,
          wyckoff,
          standard.cell,
          standard};
}

const Declare find_tool(
    find_group,
    {.name = "find_space_group",
     .discipline = "materials",
     .stage = Stage::Analysis,
     .description = "Finds the space group, crystal system, point group and Wyckoff positions of a "
                    "crystal structure from its atoms (spglib), and gives it in the standard "
                    "conventional cell.",
     .inputs = {{"crystal", "crystal"},
                {"tolerance", "symmetry_tolerance", "Å",
                 "How far an atom may be from its ideal place.",
                 R"({"default": 0.01, "minimum": 1e-6, "maximum": 0.5})"}},
     .outputs = {{"space_group", "space_group"},
                 {"number", "count"},
                 {"crystal_system", "text"},
                 {"point_group", "text"},
                 {"wyckoff", "text[]"},
                 {"cell", "unit_cell"},
                 {"crystal", "crystal"}},
     .example = R"({"crystal": "$build_crystal.crystal"})"});

using GroupFacts = std::tuple<std::string, int, std::string, std::string, std::string, std::string,
                              std::string, bool, bool, int, std::optional<std::vector<bool>>>;

GroupFacts group_facts(const std::string& name,
                       const std::optional<std::vector<Miller>>& reflections) {
  const auto& group = space_group_named(name);
  const auto operations = group.operations();
  int hall = 1;
  while (spg_get_spacegroup_type(hall).number < group.number) ++hall;
  std::optional<std::vector<bool>> allowed;
  if (reflections) {
    allowed.emplace();
    for (const auto& hkl : *reflections) {
      require(std::ranges::all_of(hkl, [](int index) { return index > -1000 && index < 1000; }),
              "indices must be under 1,000");
      allowed->push_back(!operations.is_systematically_absent(hkl));
    }
  }
  return {group.xhm(),
          group.number,
          spg_get_spacegroup_type(hall).schoenflies,
          group.crystal_system_str(),
          std::string(1, group.hm[0]),
          group.point_group_hm(),
          group.laue_str(),
          group.is_centrosymmetric(),
          group.is_sohncke(),
          operations.order(),
          allowed};
}

const Declare facts_tool(
    group_facts,
    {.name = "space_group_info",
     .discipline = "materials",
     .stage = Stage::Query,
     .description =
         "The symbols, number, crystal system, point group and Laue class of a space group, "
         "and which reflections its systematic absences allow. Special positions, as in "
         "diamond, may extinguish more.",
     .inputs = {{"space_group", "space_group", "",
                 "A Hermann-Mauguin symbol such as Pn-3m, or a number."},
                {"hkl", "miller_indices[]", "", "Reflections to test."}},
     .outputs = {{"space_group", "space_group"},
                 {"number", "count"},
                 {"schoenflies", "text"},
                 {"crystal_system", "text"},
                 {"centring", "text"},
                 {"point_group", "text"},
                 {"laue_class", "text"},
                 {"centrosymmetric", "flag"},
                 {"allows_chiral_molecules", "flag"},
                 {"operations", "count"},
                 {"allowed", "flag[]"}},
     .example = R"({"space_group": "Fm-3m", "hkl": [[1, 0, 0], [1, 1, 1]]})"});

using Surroundings = std::tuple<std::string, int, std::vector<std::string>, std::vector<double>,
                                std::optional<std::vector<double>>>;

Surroundings surroundings(const Crystal& crystal, int site, Given cutoff) {
  constexpr std::size_t max_listed = 200;
  constexpr int max_for_angles = 12;
  const Lattice lattice(crystal.cell);
  const auto atoms = atoms_of(crystal.sites);
  require(site < std::ssize(atoms), "the sites are numbered 0 to {}", atoms.size() - 1);
  const double reach = cutoff.value_or(6);
  const Eigen::Array3d cells = (reach * lattice.reciprocal.colwise().norm().array() + 0.5).floor();
  require((2 * cells + 1).prod() * static_cast<double>(atoms.size()) < 1e7,
          "the cutoff spans too many cells");
  const Eigen::Array3i last = cells.cast<int>();
  std::vector<std::pair<Vector3, std::size_t>> bonds;
  for (std::size_t other = 0; other < atoms.size(); ++other) {
    const Vector3 step = short_step(atoms[site].position, atoms[other].position);
    for (int x = -last[0]; x <= last[0]; ++x) {
      for (int y = -last[1]; y <= last[1]; ++y) {
        for (int z = -last[2]; z <= last[2]; ++z) {
          const Vector3 bond = lattice.edges * (step + Vector3(x, y, z));
          if (bond.norm() > 0.5 && bond.norm() <= reach) bonds.emplace_back(bond, other);
        }
      }
    }
  }
  require(!bonds.empty(), "no atom is within {:g} Å; give a longer cutoff", reach);
  std::ranges::sort(bonds, {}, [](const auto& bond) { return bond.first.squaredNorm(); });
  const double limit = cutoff.value_or(1.1 * bonds[0].first.norm());
  std::erase_if(bonds, [&](const auto& bond) { return bond.first.norm() > limit; });
  require(bonds.size() <= max_listed, "over {} atoms are within the cutoff", max_listed);

  std::vector<std::string> elements;
  std::vector<double> lengths;
  std::vector<double> angles;
  int coordination = 0;
  for (const auto& [bond, other] : bonds) {
    bool shares_a_place = false;
    for (const auto& earlier : std::span(bonds).first(lengths.size())) {
      angles.push_back(angle_between(bond, earlier.first));
      shares_a_place |= (bond - earlier.first).norm() < 0.5;
    }
    coordination += !shares_a_place;
    elements.push_back(crystal.sites[other].element);
    lengths.push_back(bond.norm());
  }
  std::ranges::sort(angles);
  angles.erase(std::ranges::unique(angles, [](double x, double y) { return y - x < 1e-4; }).begin(),
               angles.end());
  return {crystal.sites[site].element, coordination, elements, lengths,
          coordination <= max_for_angles ? std::optional(angles) : std::nullopt};
}

const Declare surroundings_tool(
    surroundings,
    {.name = "crystal_neighbours",
     .discipline = "materials",
     .description = "The coordination number, nearest neighbours and bond lengths of an atom in a "
                    "crystal, and for up to 12 neighbours the distinct bond angles at it.",
     .inputs = {{"crystal", "crystal"},
                {"site", "count", "", "Its place in the crystal's sites, from 0.",
                 R"({"default": 0})"},
                {"cutoff", "interatomic_distance", "Å",
                 "1.1 times the shortest distance unless given."}},
     .outputs = {{"element", "text"},
                 {"coordination", "count"},
                 {"neighbours", "text[]"},
                 {"distances", "interatomic_distance[]", "Å"},
                 {"angles", "angle[]", "deg"}},
     .example = R"({"crystal": "$build_crystal.crystal", "site": 0})"});

}  // namespace
}  // namespace orrery::toolkits
