#include <gemmi/read_cif.hpp>
#include <gemmi/smcif.hpp>

#include "toolkits/materials/crystals/crystal.hpp"
#include "toolkits/materials/crystals/groups.hpp"
#include "toolkits/workspace/text_or_file.hpp"

namespace orrery::toolkits {

std::vector<CrystalAtom> atoms_of(const std::vector<CrystalSite>& sites) {
  require(!sites.empty() && sites.size() <= max_crystal_atoms,
          "there are {} sites; a cell may have 1 to {}", sites.size(), max_crystal_atoms);
  std::vector<CrystalAtom> atoms;
  for (const auto& [symbol, position, occupancy] : sites) {
    const gemmi::Element element(symbol);
    require(element != gemmi::El::X && symbol == element.name(),
            "\"{}\" is not an element's symbol", clip(symbol, 40));
    const Vector3 place(position.data());
    require((place.array().abs() < 100).all(), "a site of {} has no fractional coordinates",
            symbol);
    const double share = occupancy.value_or({1});
    require(share <= 1.05, "a site of {} has an occupancy of {:g}, which is over 1", symbol, share);
    atoms.push_back({element.ordinal(), place.array() - place.array().floor(), share});
  }
  return atoms;
}

CrystalSite site_of(const CrystalAtom& atom) {
  CrystalSite site{atom.number == int(gemmi::El::D) ? "D" : gemmi::Element(atom.number).name()};
  for (int axis = 0; axis < 3; ++axis) {
    const double rounded = std::round(atom.position[axis] * 1e12) / 1e12;
    site.position[axis] = rounded - std::floor(rounded);
  }
  if (atom.occupancy != 1) site.occupancy = {atom.occupancy};
  return site;
}

namespace {

constexpr double same_place = 0.1;  // Å; coordinates such as 0.333 miss by less
constexpr double overlap = 0.5;     // Å

using Operations = std::vector<gemmi::FTransform>;  // all but the identity

Vector3 moved(const gemmi::FTransform& operation, const Vector3& position) {
  const auto image = operation.apply(gemmi::Fractional(position[0], position[1], position[2]));
  return {image.x, image.y, image.z};
}

// The mean of the images that coincide with `position`, which makes 0.3333 a third.
Vector3 snapped(const Vector3& position, const Operations& operations, const Lattice& lattice) {
  Vector3 shift = Vector3::Zero();
  int count = 1;
  for (const auto& operation : operations) {
    const Vector3 step = short_step(position, moved(operation, position));
    if ((lattice.edges * step).norm() > same_place) continue;
    shift += step;
    ++count;
  }
  return position + shift / count;
}

void add_if_new(const CrystalAtom& atom, const Lattice& lattice, std::vector<CrystalAtom>& atoms) {
  for (const auto& other : atoms) {
    const double distance = (lattice.edges * short_step(atom.position, other.position)).norm();
    if (distance < same_place && other.number == atom.number && other.occupancy == atom.occupancy)
      return;
    if (distance < overlap && atom.occupancy + other.occupancy > 1.05) {
      throw bad_input(
          "atoms of {} and {} are only {:.2f} Å apart; check the coordinates, the occupancies and "
          "the space group's setting",
          site_of(atom).element, site_of(other).element, distance);
    }
  }
  require(atoms.size() < max_crystal_atoms, "the cell has over {} atoms", max_crystal_atoms);
  atoms.push_back(atom);
}

using Built = std::tuple<Crystal, Cell, std::map<std::string, double>, double, double>;

Built expand(const Cell& cell, const std::vector<CrystalSite>& sites,
             const Operations& operations) {
  const Lattice lattice(cell);
  std::vector<CrystalAtom> atoms;
  for (auto atom : atoms_of(sites)) {
    atom.position = snapped(atom.position, operations, lattice);
    // Each site has an orbit of its own: two valences of an element may share one place.
    std::vector<CrystalAtom> orbit{atom};
    for (const auto& operation : operations)
      add_if_new({atom.number, moved(operation, atom.position), atom.occupancy}, lattice, orbit);
    for (const auto& image : orbit) {
      if (image.occupancy > 0.5) {
        add_if_new(image, lattice, atoms);
      } else {
        require(atoms.size() < max_crystal_atoms, "the cell has over {} atoms", max_crystal_atoms);
        atoms.push_back(image);
      }
    }
  }
  const auto [a, b, c, alpha, beta, gamma] = lattice.parameters;
  Crystal crystal{{{a}, {{b}}, {{c}}, {{alpha}}, {{beta}}, {{gamma}}}};
  std::map<std::string, double> contents;
  double mass = 0;
  for (const auto& atom : atoms) {
    crystal.sites.push_back(site_of(atom));
    contents[crystal.sites.back().element] += atom.occupancy;
    mass += atom.occupancy * gemmi::molecular_weight(static_cast<gemmi::El>(atom.number));
  }
  return {crystal, crystal.cell, contents, lattice.volume,
          mass / (lattice.volume * 1e-24 * constants::avogadro)};
}

// The two origins put different atoms at the same coordinates, so neither is a safe guess.
const gemmi::SpaceGroup& settled_group(const std::string& name, const Lattice& lattice,
                                       std::string_view remedy) {
  const auto [a, b, c, alpha, beta, gamma] = lattice.parameters;
  const auto& group = space_group_named(name, alpha, gamma);
  const bool settled = plain_symbol(name).contains(':') || (group.ext != '1' && group.ext != '2');
  require(settled, "{} has two choices of origin; {}", group.hm, remedy);
  return group;
}

Built from_group(const std::string& name, const Cell& cell, const std::vector<CrystalSite>& sites) {
  const Lattice lattice(cell);
  const auto& group = settled_group(
      name, lattice, "add :1 to its symbol, or :2 for the origin at a centre of inversion");
  gemmi::UnitCell shape(lattice.parameters);
  require(shape.is_compatible_with_spacegroup(&group, 1e-3 * cell.a * cell.a),
          "the cell does not have the {} shape that {} needs", group.crystal_system_str(),
          group.xhm());
  shape.set_cell_images_from_spacegroup(&group);
  return expand(cell, sites, shape.images);
}

const std::initializer_list<Output> built_outputs{{"crystal", "crystal"},
                                                  {"cell", "unit_cell"},
                                                  {"atoms_per_cell", "composition"},
                                                  {"volume", "cell_volume", "Å^3"},
                                                  {"density", "density", "g/cm^3"}};

const Declare group_tool(
    from_group,
    {.name = "build_crystal",
     .discipline = "materials",
     .description =
         "Builds a crystal structure of up to 2,000 atoms from its space group, unit cell "
         "and symmetry-independent (Wyckoff) sites, and gives its density.",
     .inputs = {{"space_group", "space_group", "",
                 "A symbol such as P42/mnm or Fd-3m:2, or a number."},
                {"cell", "unit_cell", "", cell_help},
                {"sites", "crystal_sites", "", "With fractional coordinates."}},
     .outputs = built_outputs,
     .example = R"({"space_group": "P42/mnm", "cell": {"a": 4.594, "c": 2.959}, "sites": [
        {"element": "Ti", "position": [0, 0, 0]}, {"element": "O", "position": [0.305, 0.305, 0]}]})"});

enum class Prototype {
  SimpleCubic,
  Bcc,
  Fcc,
  Hcp,
  Diamond,
  RockSalt,
  CesiumChloride,
  ZincBlende,
  Wurtzite,
  Fluorite,
  Perovskite
};
constexpr auto names(Prototype) {
  return std::array{
      "simple_cubic",    "bcc",         "fcc",      "hcp",      "diamond",   "rock_salt",
      "cesium_chloride", "zinc_blende", "wurtzite", "fluorite", "perovskite"};
}

Built from_prototype(Prototype prototype, const std::vector<std::string>& elements, double a,
                     Given c) {
  using Place = std::array<double, 3>;
  constexpr Place origin{}, centre{0.5, 0.5, 0.5}, quarter{0.25, 0.25, 0.25};
  const std::array<std::pair<const char*, std::vector<Place>>, names(Prototype()).size()> all{
      {{"Pm-3m", {origin}},
       {"Im-3m", {origin}},
       {"Fm-3m", {origin}},
       {"P63/mmc", {{1. / 3, 2. / 3, 0.25}}},
       {"Fd-3m:1", {origin}},
       {"Fm-3m", {origin, centre}},
       {"Pm-3m", {origin, centre}},
       {"F-43m", {origin, quarter}},
       {"P63mc", {{1. / 3, 2. / 3, 0}, {1. / 3, 2. / 3, 0.375}}},
       {"Fm-3m", {origin, quarter}},
       {"Pm-3m", {origin, centre, {0.5, 0.5, 0}}}}};
  const auto& [group, places] = all.at(std::to_underlying(prototype));
  require(elements.size() == places.size(), "{} takes {} elements, not {}", name_of(prototype),
          places.size(), elements.size());
  Cell cell{{a}};
  if (prototype == Prototype::Hcp || prototype == Prototype::Wurtzite) {
    cell.c = {c.value_or(a * std::sqrt(8.0 / 3))};
    cell.gamma = {120};
  } else {
    require(!c || *c == a, "{} is cubic, so leave c out", name_of(prototype));
  }
  std::vector<CrystalSite> sites;
  for (const auto& place : places) sites.push_back({elements[sites.size()], place});
  return from_group(group, cell, sites);
}

const Declare prototype_tool(
    from_prototype,
    {.name = "crystal_from_prototype",
     .discipline = "materials",
     .description =
         "Builds the conventional unit cell of a common crystal structure type, such as fcc, "
         "bcc, hcp, diamond or rock salt (NaCl), and gives its density. Wurtzite has the ideal u = "
         "3/8.",
     .inputs = {{"prototype", "choice"},
                {"elements", "prototype_elements", "",
                 "In the formula's order: Ca, F for fluorite; Sr, Ti, O for perovskite."},
                {"a", "lattice_parameter", "Å"},
                {"c", "lattice_parameter", "Å", "For hcp and wurtzite; a√(8/3) unless given."}},
     .outputs = built_outputs,
     .example = R"({"prototype": "rock_salt", "elements": ["Na", "Cl"], "a": 5.640})"});

gemmi::SmallStructure parse_cif(const std::string& text, const std::optional<std::string>& name) {
  // Level 0 lets a tag appear twice, as it often does in files that were edited by hand.
  auto document = gemmi::cif::read_string(text, 0);
  std::vector<const gemmi::cif::Block*> chosen;
  std::string all;
  for (const auto& block : document.blocks) {
    if (!block.has_tag("_atom_site_fract_x")) continue;
    all += " " + block.name;
    if (!name || lower(*name) == lower(block.name)) chosen.push_back(&block);
  }
  require(!all.empty(),
          "the CIF has no _atom_site_fract_x; for a protein's mmCIF, use structure_composition");
  require(chosen.size() == 1, "name one of the CIF's blocks:{}", clip(all, 500));
  return gemmi::make_small_structure_from_block(*chosen[0]);
}

Built from_cif(const std::string& cif, const std::optional<std::string>& block,
               std::optional<int> origin) {
  auto structure = parse_cif(text_or_file(cif), block);
  auto& shape = structure.cell;
  require(shape.is_crystal(), "the CIF lacks one of the six _cell_length and _cell_angle values");
  const Cell cell{{shape.a},       {{shape.b}},    {{shape.c}},
                  {{shape.alpha}}, {{shape.beta}}, {{shape.gamma}}};
  std::vector<CrystalSite> sites;
  for (const auto& site : structure.sites) {
    if (site.occ <= 0) continue;
    auto element = site.element;
    // Labels such as OW1 and HA.
    if (element == gemmi::El::X && site.type_symbol.find_first_of("HCNO") == 0)
      element = gemmi::Element(site.type_symbol.substr(0, 1));
    require(element != gemmi::El::X, "the site {} names no element; add an _atom_site_type_symbol",
            clip(site.label, 40));
    sites.push_back({element.name(), {site.fract.x, site.fract.y, site.fract.z}, {{site.occ}}});
  }
  if (!structure.symops.empty()) {
    Operations operations;
    for (const auto& operation : gemmi::triplets_to_ops(structure.symops)) {
      if (operation != gemmi::Op::identity())
        operations.emplace_back(
            gemmi::Transform{gemmi::rot_as_mat33(operation), gemmi::tran_as_vec3(operation)});
    }
    const auto* named =
        gemmi::find_spacegroup_by_name(structure.spacegroup_hm, shape.alpha, shape.gamma);
    require(!named || std::ssize(structure.symops) >= named->operations().order(),
            "the CIF lists {} symmetry operations, which is too few for {}",
            structure.symops.size(), structure.spacegroup_hm);
    require(operations.size() < 1000, "the CIF lists too many symmetry operations");
    return expand(cell, sites, operations);
  }
  gemmi::GroupOps unused;
  if (const auto* group = structure.determine_spacegroup_from('h', unused))
    return from_group(group->xhm(), cell, sites);
  auto name = plain_symbol(structure.spacegroup_hm);
  if (name.empty()) name = std::to_string(std::max(structure.spacegroup_number, 1));
  const auto& group = space_group_named(name);
  if (origin && group.ext == '1' && !name.contains(':'))
    name = fmt::format("{}:{}", group.hm, *origin);
  settled_group(name, Lattice(cell), "the CIF does not say which, so give origin");
  return from_group(name, cell, sites);
}

const Declare cif_tool(
    from_cif,
    {.name = "read_crystal",
     .discipline = "materials",
     .stage = Stage::Query,
     .description =
         "Reads a crystal structure of up to 2,000 atoms from a CIF file, applies its "
         "symmetry (P1 if it states none), and gives its unit cell, contents and density.",
     .inputs = {{"cif", "cif", "", "A file of the workspace, or the CIF's text."},
                {"block", "text", "", "If it holds several structures, the name after data_."},
                {"origin", "count", "",
                 "The origin choice, if the CIF leaves it open; 2 is at a centre of inversion.",
                 R"({"minimum": 1, "maximum": 2})"}},
     .outputs = built_outputs,
     .example =
         R"({"cif": "data_Cu\n_cell_length_a 3.615\n_cell_length_b 3.615\n_cell_length_c 3.615\n)"
         R"(_cell_angle_alpha 90\n_cell_angle_beta 90\n_cell_angle_gamma 90\n)"
         R"(_space_group_name_H-M_alt 'F m -3 m'\nloop_\n_atom_site_label\n_atom_site_fract_x\n)"
         R"(_atom_site_fract_y\n_atom_site_fract_z\nCu1 0 0 0\n"})"});

}  // namespace
}  // namespace orrery::toolkits
