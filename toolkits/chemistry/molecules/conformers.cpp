#include <ForceField/ForceField.h>
#include <GraphMol/Depictor/RDDepictor.h>
#include <GraphMol/DistGeomHelpers/Embedder.h>
#include <GraphMol/ForceFieldHelpers/MMFF/AtomTyper.h>
#include <GraphMol/ForceFieldHelpers/MMFF/Builder.h>
#include <GraphMol/ForceFieldHelpers/UFF/AtomTyper.h>
#include <GraphMol/ForceFieldHelpers/UFF/Builder.h>
#include <GraphMol/MolOps.h>

#include "toolkits/chemistry/geometry.hpp"
#include "toolkits/chemistry/molecule.hpp"

namespace orrery::toolkits {
namespace {

constexpr int max_atoms = 150;
constexpr int max_search_work = 200'000;  // conformers times atoms squared

enum class Field { Mmff94, Mmff94s, Uff };
constexpr auto names(Field) { return std::array<std::string_view, 3>{"mmff94", "mmff94s", "uff"}; }

constexpr Input seed_input{"seed", "conformer_seed", "", "",
                           R"({"default": 42, "minimum": 1, "maximum": 1000000})"};
constexpr Input field_input{"force_field", "choice", "", "", R"({"default": "mmff94"})"};

Mol with_hydrogens(std::string_view smiles) {
  auto mol = read_smiles(smiles);
  RDKit::MolOps::addHs(*mol);
  require(mol->getNumAtoms() <= max_atoms,
          "it has {} atoms with its hydrogens, and the limit is {}", mol->getNumAtoms(), max_atoms);
  std::vector<int> parts;
  require(RDKit::MolOps::getMolFrags(*mol, parts) == 1,
          "give one connected molecule, not a salt or a mixture");
  return mol;
}

Geometry geometry_of(const RDKit::ROMol& mol, const std::string& smiles, int conformer) {
  Geometry geometry{.charge = RDKit::MolOps::getFormalCharge(mol), .smiles = smiles};
  int unpaired = 0;
  // A bare atom's or a carbyne's free valences are not all unpaired.
  bool shows_spin = mol.getNumAtoms() > 1;
  for (const auto* atom : mol.atoms()) {
    const auto& point = mol.getConformer(conformer).getAtomPos(atom->getIdx());
    const bool deuterium = atom->getAtomicNum() == 1 && atom->getIsotope() == 2;
    require(deuterium || atom->getIsotope() == 0,
            "a geometry holds no isotope label but deuterium");
    geometry.symbols.push_back(deuterium ? "D" : atom->getSymbol());
    geometry.coordinates.push_back({{{point.x}, {point.y}, {point.z}}});
    unpaired += static_cast<int>(atom->getNumRadicalElectrons());
    shows_spin &= atom->getNumRadicalElectrons() <= 2;
  }
  if (unpaired > 0 && shows_spin) geometry.multiplicity = unpaired + 1;
  return geometry;
}

// Unless it is told, RDKit gives the neighbours of such a centre no shape, and lets them collide.
void shape_crowded_centres(RDKit::ROMol& mol) {
  for (auto* atom : mol.atoms()) {
    const bool has_lone_pair =
        std::ranges::contains(std::array{17, 35, 53, 54}, atom->getAtomicNum());
    const bool is_octahedral = atom->getDegree() == 6 || (atom->getDegree() == 5 && has_lone_pair);
    // In a chelate, not every arrangement is possible.
    if (mol.getRingInfo()->numAtomRings(atom->getIdx()) > 0) continue;
    if (!is_octahedral || atom->getChiralTag() != RDKit::Atom::CHI_UNSPECIFIED) continue;
    atom->setChiralTag(RDKit::Atom::CHI_OCTAHEDRAL);
    atom->setProp(RDKit::common_properties::_chiralPermutation, 1U);
  }
}

std::vector<int> embed(RDKit::ROMol& mol, int count, int seed) {
  shape_crowded_centres(mol);
  auto parameters = RDKit::DGeomHelpers::ETKDGv3;
  parameters.randomSeed = seed;
  parameters.maxIterations = 30;
  auto conformers = RDKit::DGeomHelpers::EmbedMultipleConfs(mol, count, parameters);
  if (conformers.empty()) {
    parameters.useRandomCoords = true;
    conformers = RDKit::DGeomHelpers::EmbedMultipleConfs(mol, count, parameters);
  }
  require(!conformers.empty(),
          "no 3D structure was found; its rings or stereocentres may be impossible");
  return conformers;
}

// Moves a conformer to the nearest minimum, and gives its energy before and after.
std::pair<double, double> minimise(RDKit::ROMol& mol, int conformer, Field kind) {
  std::unique_ptr<ForceFields::ForceField> field;
  if (kind == Field::Uff) {
    require(RDKit::UFF::getAtomTypes(mol).second, "UFF has no parameters for it; try xtb_optimize");
    field.reset(RDKit::UFF::constructForceField(mol, 100, conformer));
  } else {
    RDKit::MMFF::MMFFMolProperties properties(mol, kind == Field::Mmff94 ? "MMFF94" : "MMFF94s");
    require(properties.isValid(), "MMFF has no parameters for it; try uff, or xtb_optimize");
    field.reset(RDKit::MMFF::constructForceField(mol, &properties, 100, conformer));
  }
  field->initialize();
  const double before = field->calcEnergy();
  require(field->minimize(5000) == 0, "the optimisation did not converge");
  return {before, field->calcEnergy()};
}

int lay_flat(RDKit::ROMol& mol) {
  for (const auto* atom : mol.atoms()) {
    require(atom->getDegree() <= 3, "it cannot be planar: atom {} has {} neighbours",
            atom->getIdx(), atom->getDegree());
  }
  return static_cast<int>(RDDepict::compute2DCoords(mol));
}

Geometry embed_conformer(const Molecule& molecule, int seed, bool planar) {
  const auto mol = with_hydrogens(molecule.smiles);
  return geometry_of(*mol, molecule.smiles, planar ? lay_flat(*mol) : embed(*mol, 1, seed)[0]);
}

const Declare embed_tool(
    embed_conformer,
    {.name = "embed_conformer",
     .discipline = "chemistry",
     .description = "Rough 3D coordinates for a molecule of up to 150 atoms, "
                    "with its hydrogens added last, by distance "
                    "geometry (ETKDGv3). Unspecified stereocentres are chosen "
                    "at random. Optimise it before use.",
     .inputs = {molecule_input,
                seed_input,
                {"planar", "flag", "",
                 "Lays every atom in one plane, which optimising keeps even if it is a saddle "
                 "point: for an idealised point group, or a barrier to inversion.",
                 R"({"default": false})"}},
     .outputs = {{"conformer", "conformer"}},
     .example = R"({"molecule": "$parse_smiles.molecule"})"});

std::tuple<Geometry, double, double> optimize_conformer(const Geometry& geometry, Field field) {
  const Points positions = positions_of(geometry, max_atoms);
  if (!geometry.smiles)
    throw bad_input("a force field needs bonds: use embed_conformer, or else xtb_optimize");
  const auto mol = with_hydrogens(*geometry.smiles);
  mol->addConformer(new RDKit::Conformer(mol->getNumAtoms()));
  require(geometry_of(*mol, "", 0).symbols == geometry.symbols,
          "its symbols are not those of its SMILES, in order");
  for (int atom = 0; atom < positions.cols(); ++atom) {
    mol->getConformer().setAtomPos(atom,
                                   {positions(0, atom), positions(1, atom), positions(2, atom)});
  }
  const auto [before, after] = minimise(*mol, 0, field);
  auto optimised = geometry;
  optimised.coordinates = geometry_of(*mol, "", 0).coordinates;
  return {optimised, after, before};
}

const Declare optimize_tool(optimize_conformer,
                            {.name = "optimize_conformer",
                             .discipline = "chemistry",
                             .description = "Optimises a conformer's geometry to the nearest "
                                            "minimum of a force field, in vacuum. Its energies "
                                            "compare only conformers of one molecule.",
                             .inputs = {{"conformer", "conformer"}, field_input},
                             .outputs = {{"geometry", "optimized_geometry"},
                                         {"energy", "force_field_energy", "kcal/mol"},
                                         {"initial_energy", "force_field_energy", "kcal/mol"}},
                             .example = R"({"conformer": "$embed_conformer.conformer"})"});

std::tuple<Geometry, double, std::vector<double>> search_conformers(const Molecule& molecule,
                                                                    int count, Field field,
                                                                    int seed) {
  const auto mol = with_hydrogens(molecule.smiles);
  const int most = max_search_work / static_cast<int>(mol->getNumAtoms() * mol->getNumAtoms());
  require(count <= most, "for {} atoms, count is at most {}", mol->getNumAtoms(), most);
  std::vector<std::pair<double, int>> found;
  for (const int conformer : embed(*mol, count, seed)) {
    RDKit::RWMol copy(*mol, false, conformer);  // MMFF rewrites aromaticity.
    found.emplace_back(minimise(copy, conformer, field).second, conformer);
    mol->getConformer(conformer).getPositions() = copy.getConformer(conformer).getPositions();
  }
  std::ranges::sort(found);
  std::vector<double> relative;
  for (const auto& [energy, conformer] : found) {
    const double above = energy - found[0].first;
    if (relative.empty() || above - relative.back() > 1e-3) relative.push_back(above);
  }
  return {geometry_of(*mol, molecule.smiles, found[0].second), found[0].first, relative};
}

const Declare search_tool(
    search_conformers,
    {.name = "search_conformers",
     .discipline = "chemistry",
     .description = "A conformational search: embeds (ETKDGv3) and optimises several conformers, "
                    "and gives the one of "
                    "lowest energy and the distinct energies above it. It may miss the global "
                    "minimum, and it mixes "
                    "unspecified stereoisomers. count × atoms² is at most 200,000.",
     .inputs = {molecule_input,
                {"count", "conformer_count", "", "", R"({"default": 20, "maximum": 500})"},
                field_input,
                seed_input},
     .outputs = {{"geometry", "optimized_geometry"},
                 {"energy", "force_field_energy", "kcal/mol"},
                 {"relative_energies", "force_field_energy[]", "kcal/mol"}},
     .example = R"({"molecule": "CCCO", "count": 5})"});

}  // namespace
}  // namespace orrery::toolkits
