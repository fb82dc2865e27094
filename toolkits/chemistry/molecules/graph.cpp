#include <DataStructs/ExplicitBitVect.h>
#include <GraphMol/Descriptors/MolDescriptors.h>
#include <GraphMol/Fingerprints/Fingerprints.h>
#include <GraphMol/Fingerprints/MACCS.h>
#include <GraphMol/Fingerprints/MorganFingerprints.h>
#include <GraphMol/SmilesParse/SmilesWrite.h>

#include <set>

#include "toolkits/chemistry/molecule.hpp"
#include "toolkits/common/constants.hpp"
#include "toolkits/common/formula.hpp"

namespace orrery::toolkits {
namespace {

namespace descriptors = RDKit::Descriptors;

// With its charge after ^, so that it reads back in one way only.
std::string formula_of(const RDKit::ROMol& mol) {
  auto formula = descriptors::calcMolFormula(mol, true, true);
  if (const auto sign = formula.find_first_of("+-"); sign != std::string::npos)
    formula.insert(sign, "^");
  return formula;
}

auto parse_smiles(const std::string& smiles) {
  const auto mol = read_smiles(smiles);
  // Atoms keep the numbers that the caller's own string gives them.
  return std::tuple(Molecule{std::string(trim(smiles))}, RDKit::MolToSmiles(*mol), formula_of(*mol),
                    RDKit::MolOps::getFormalCharge(*mol));
}

const Declare parse_tool(parse_smiles,
                         {.name = "parse_smiles",
                          .discipline = "chemistry",
                          .description = "Reads a SMILES string of up to 2000 characters into a "
                                         "molecule, checks its valences, and gives "
                                         "its canonical SMILES, molecular formula and charge. "
                                         "Atoms are counted from 0, as written.",
                          .inputs = {{"smiles", "smiles"}},
                          .outputs = {{"molecule", "molecule"},
                                      {"canonical_smiles", "smiles"},
                                      {"formula", "chemical_formula"},
                                      {"charge", "molecular_charge"}},
                          .example = R"({"smiles": "CC(=O)OC"})"});

auto molecular_descriptors(const Molecule& molecule) {
  const auto mol = read_smiles(molecule.smiles);
  const auto count = [](unsigned number) { return static_cast<int>(number); };
  double weight = 0, logp = 0, refractivity = 0;
  for (const auto* atom : mol->atoms()) {
    weight += (atom->getIsotope() ? atom->getMass() : atomic_weight(atom->getSymbol())) +
              atom->getTotalNumHs() * atomic_weight("H");
  }
  descriptors::calcCrippenDescriptors(*mol, logp, refractivity);
  const int violations = (weight > 500) + (logp > 5) + (descriptors::calcLipinskiHBD(*mol) > 5) +
                         (descriptors::calcLipinskiHBA(*mol) > 10);
  return std::tuple(
      weight, descriptors::calcExactMW(*mol), logp, refractivity, descriptors::calcTPSA(*mol),
      count(descriptors::calcNumHBD(*mol)), count(descriptors::calcNumHBA(*mol)),
      count(descriptors::calcNumRotatableBonds(*mol)), count(mol->getNumHeavyAtoms()),
      count(descriptors::calcNumRings(*mol)), count(descriptors::calcNumAromaticRings(*mol)),
      count(descriptors::numAtomStereoCenters(*mol)), descriptors::calcFractionCSP3(*mol),
      violations);
}

const Declare descriptors_tool(
    molecular_descriptors,
    {.name = "molecular_descriptors",
     .discipline = "chemistry",
     .description = "A molecule's weight, exact mass and drug-likeness descriptors, by RDKit: "
                    "Crippen's logP and molar "
                    "refractivity, TPSA, hydrogen-bond donors and acceptors, rotatable bonds, "
                    "rings, stereocentres, and "
                    "violations of Lipinski's rule of five (which counts every N, O, NH and OH).",
     .inputs = {molecule_input},
     .outputs = {{"molar_mass", "molar_mass", "g/mol"},
                 {"exact_mass", "exact_molecular_mass", "Da"},
                 {"logp", "logp"},
                 {"molar_refractivity", "molar_refractivity", "cm^3/mol"},
                 {"tpsa", "polar_surface_area", "Å^2"},
                 {"h_bond_donors", "atom_count"},
                 {"h_bond_acceptors", "atom_count"},
                 {"rotatable_bonds", "bond_count"},
                 {"heavy_atoms", "atom_count"},
                 {"rings", "ring_count"},
                 {"aromatic_rings", "ring_count"},
                 {"stereocenters", "atom_count"},
                 {"fraction_sp3", "sp3_fraction"},
                 {"lipinski_violations", "count"}},
     .example = R"({"molecule": "$parse_smiles.molecule"})"});

auto substructure_match(const Molecule& molecule, const std::string& smarts, bool hydrogens) {
  const auto mol = read_smiles(molecule.smiles);
  if (hydrogens) RDKit::MolOps::addHs(*mol);
  const auto matches = find_matches(*mol, smarts);
  return std::tuple(static_cast<int>(matches.size()), matches);
}

const Declare substructure_tool(
    substructure_match,
    {.name = "substructure_match",
     .discipline = "chemistry",
     .description =
         "Finds and counts a functional group or substructure in a molecule, with stereochemistry "
         "where the "
         "pattern has it. Gives the atoms, counted from 0, of each of fewer than 1000 matches.",
     .inputs = {molecule_input,
                {"smarts", "smarts", "",
                 "Such as C(=O)[OH] or c1ccccc1; aromatic atoms are in lower case."},
                {"explicit_hydrogens", "flag", "", "So that [#1] can match.",
                 R"({"default": false})"}},
     .outputs = {{"count", "count"}, {"matches", "atom_selection[]"}},
     .example = R"({"molecule": "$parse_smiles.molecule", "smarts": "C=O"})"});

auto count_bonds(const Molecule& molecule, bool kekulize) {
  const auto mol = read_smiles(molecule.smiles);
  RDKit::MolOps::addHs(*mol);
  RDKit::RWMol localised(*mol);
  RDKit::MolOps::Kekulize(localised);
  int pi_bonds = 0;
  for (const auto* bond : localised.bonds())
    pi_bonds += static_cast<int>(bond->getBondTypeAsDouble()) - 1;
  std::map<std::string, int> counts;
  for (const auto* bond : (kekulize ? localised : *mol).bonds()) {
    auto first = bond->getBeginAtom()->getSymbol();
    auto second = bond->getEndAtom()->getSymbol();
    if (std::pair(second == "H", second) < std::pair(first == "H", first)) std::swap(first, second);
    const double order = bond->getBondTypeAsDouble();
    ++counts[fmt::format("{}{}{}", first,
                         order == 1     ? '-'
                         : order == 1.5 ? ':'
                         : order == 2   ? '='
                         : order == 3   ? '#'
                                        : '$',
                         second)];
  }
  return std::tuple(counts, static_cast<int>(mol->getNumBonds()), pi_bonds);
}

const Declare bonds_tool(count_bonds,
                         {.name = "count_bonds",
                          .discipline = "chemistry",
                          .description = "Counts a molecule's bonds by kind, those to hydrogen too "
                                         "(C-H, C=O, C#N, aromatic C:C), and its "
                                         "sigma and pi bonds.",
                          .inputs = {molecule_input,
                                     {"kekulize", "flag", "",
                                      "Count aromatic bonds as single and double ones.",
                                      R"({"default": false})"}},
                          .outputs = {{"bonds", "bond_counts"},
                                      {"sigma_bonds", "bond_count"},
                                      {"pi_bonds", "bond_count"}},
                          .example = R"({"molecule": "$parse_smiles.molecule"})"});

auto fragment_masses(const Molecule& molecule) {
  const auto mol = read_smiles(molecule.smiles);
  std::vector<int> parts;
  require(RDKit::MolOps::getMolFrags(*mol, parts) == 1 && RDKit::MolOps::getFormalCharge(*mol) == 0,
          "give one neutral molecule");
  const auto& table = *RDKit::PeriodicTable::getTable();
  std::map<std::string, double> fragments;
  // The ion that holds `start`, once the bond to `other` is cut.
  const auto add_side = [&](const RDKit::Atom* start, const RDKit::Atom* other) {
    std::vector<bool> seen(mol->getNumAtoms());
    seen[start->getIdx()] = seen[other->getIdx()] = true;
    Composition composition;
    double mass = -constants::electron_mass / constants::dalton;
    for (std::vector pending{start}; !pending.empty();) {
      const auto* atom = pending.back();
      pending.pop_back();
      require(atom->getIsotope() == 0, "isotope labels are not handled");
      ++composition[atom->getSymbol()];
      composition["H"] += atom->getTotalNumHs();
      mass += table.getMostCommonIsotopeMass(atom->getAtomicNum()) +
              atom->getTotalNumHs() * table.getMostCommonIsotopeMass(1);
      for (const auto* next : mol->atomNeighbors(atom)) {
        if (!seen[next->getIdx()]) pending.push_back(next);
        seen[next->getIdx()] = true;
      }
    }
    fragments[hill_formula(composition) + "^+"] = mass;
    return mass;
  };
  for (const auto* bond : mol->bonds()) {
    if (bond->getBondType() != RDKit::Bond::SINGLE ||
        mol->getRingInfo()->numBondRings(bond->getIdx()) > 0)
      continue;
    add_side(bond->getBeginAtom(), bond->getEndAtom());
    add_side(bond->getEndAtom(), bond->getBeginAtom());
  }
  const double whole = add_side(mol->getAtomWithIdx(0), mol->getAtomWithIdx(0));
  std::vector<double> masses;
  masses.reserve(fragments.size());
  for (const auto& fragment : fragments) masses.push_back(fragment.second);
  std::ranges::sort(masses);
  return std::tuple(whole, fragments, masses);
}

const Declare fragments_tool(
    fragment_masses, {.name = "fragment_masses",
                      .discipline = "chemistry",
                      .description = "The monoisotopic m/z of a molecular ion and of the cations "
                                     "from cleaving one acyclic single bond "
                                     "between heavy atoms, for assigning an electron-ionisation "
                                     "mass spectrum. It predicts neither "
                                     "rearrangements nor intensities.",
                      .inputs = {molecule_input},
                      .outputs = {{"molecular_ion", "mass_to_charge"},
                                  {"fragments", "fragment_table"},
                                  {"mz", "mass_to_charge[]"}},
                      .example = R"({"molecule": "$parse_smiles.molecule"})"});

enum class FingerprintKind { Morgan, Path, Maccs };
constexpr auto names(FingerprintKind) {
  return std::array<std::string_view, 3>{"morgan", "rdkit", "maccs"};
}

struct Fingerprint {
  std::string method;
  std::vector<int> bits;  // those that are set
};

Fingerprint molecular_fingerprint(const Molecule& molecule, FingerprintKind kind, int radius,
                                  int size) {
  const auto mol = read_smiles(molecule.smiles);
  require(kind != FingerprintKind::Path || mol->getNumBonds() <= mol->getNumAtoms() + 60,
          "it has too many rings for a path fingerprint");
  const std::unique_ptr<ExplicitBitVect> bits(
      kind == FingerprintKind::Morgan
          ? RDKit::MorganFingerprints::getFingerprintAsBitVect(*mol, radius, size)
      : kind == FingerprintKind::Path ? RDKit::RDKFingerprintMol(*mol, 1, 7, size)
                                      : RDKit::MACCSFingerprints::getFingerprintAsBitVect(*mol));
  Fingerprint fingerprint{fmt::format("{}, {} bits", name_of(kind), bits->getNumBits())};
  if (kind == FingerprintKind::Morgan) fingerprint.method += fmt::format(", radius {}", radius);
  bits->getOnBits(fingerprint.bits);
  return fingerprint;
}

const Declare fingerprint_tool(
    molecular_fingerprint, {.name = "molecular_fingerprint",
                            .discipline = "chemistry",
                            .description = "A molecule's fingerprint for similarity searches: "
                                           "Morgan (ECFP4 at radius 2), RDKit's paths or "
                                           "MACCS keys. Stereochemistry is ignored.",
                            .inputs = {molecule_input,
                                       {"kind", "choice", "", "", R"({"default": "morgan"})"},
                                       {"radius", "fingerprint_radius", "", "For Morgan.",
                                        R"({"default": 2, "maximum": 6})"},
                                       {"bits", "fingerprint_size", "", "",
                                        R"({"default": 2048, "minimum": 64, "maximum": 65536})"}},
                            .outputs = {{"fingerprint", "fingerprint"}},
                            .example = R"({"molecule": "$parse_smiles.molecule"})"});

std::tuple<double, double> fingerprint_similarity(const Fingerprint& first,
                                                  const Fingerprint& second) {
  require(first.method == second.method, "the fingerprints were made in different ways: {}, and {}",
          clip(first.method, 60), clip(second.method, 60));
  const std::set<int> ours(first.bits.begin(), first.bits.end());
  const std::set<int> theirs(second.bits.begin(), second.bits.end());
  const auto total = static_cast<double>(ours.size() + theirs.size());
  require(total > 0, "both fingerprints are empty");
  const auto shared = static_cast<double>(
      std::ranges::count_if(ours, [&](int bit) { return theirs.contains(bit); }));
  return {shared / (total - shared), 2 * shared / total};
}

const Declare similarity_tool(
    fingerprint_similarity,
    {.name = "fingerprint_similarity",
     .discipline = "chemistry",
     .stage = Stage::Analysis,
     .description =
         "The Tanimoto (Jaccard) and Dice similarity of two molecules, from fingerprints that "
         "molecular_fingerprint made alike.",
     .inputs = {{"first", "fingerprint"}, {"second", "fingerprint"}},
     .outputs = {{"tanimoto", "molecular_similarity"}, {"dice", "molecular_similarity"}},
     .example =
         R"({"first": "$molecular_fingerprint.fingerprint", "second": "$molecular_fingerprint.fingerprint"})"});

}  // namespace
}  // namespace orrery::toolkits
