#include <GraphMol/MolDraw2D/MolDraw2DCairo.h>
#include <GraphMol/MolDraw2D/MolDraw2DUtils.h>

#include "toolkits/chemistry/molecule.hpp"
#include "toolkits/workspace/files.hpp"

namespace orrery::toolkits {
namespace {

constexpr int max_atoms = 200;

std::string draw_molecule(const Molecule& molecule, const std::optional<std::string>& highlight,
                          bool numbered, const std::string& caption, const std::string& name) {
  const Path path = in_workspace(name);
  require(path.extension() == ".png", "path must end in .png");
  const auto mol = read_smiles(molecule.smiles);
  require(mol->getNumAtoms() <= max_atoms, "it has over {} atoms", max_atoms);
  std::vector<int> atoms;
  if (highlight) {
    for (const auto& match : find_matches(*mol, *highlight)) atoms.append_range(match);
    require(!atoms.empty(), "the molecule has no such substructure to highlight");
  }
  RDKit::MolDraw2DCairo drawer(800, 600);
  auto& options = drawer.drawOptions();
  options.addAtomIndices = numbered;
  options.addStereoAnnotation = true;
  options.fixedBondLength = 70;
  options.legendFontSize = 24;
  RDKit::MolDraw2DUtils::prepareAndDrawMolecule(drawer, *mol, caption, &atoms);
  drawer.finishDrawing();
  write_file(path, drawer.getDrawingText());
  return path;
}

const Declare draw_tool(draw_molecule,
                        {.name = "draw_molecule",
                         .discipline = "chemistry",
                         .stage = Stage::Visualization,
                         .description = "Draws the skeletal formula (2D structure) of a molecule "
                                        "of up to 200 heavy atoms as a PNG "
                                        "picture, with its stereocentres labelled.",
                         .inputs = {molecule_input,
                                    {"highlight", "smarts", "", "A substructure to colour."},
                                    {"number_atoms", "flag", "", "", R"({"default": false})"},
                                    {"caption", "text", "", "In ASCII.",
                                     R"({"default": "", "maxLength": 80})"},
                                    {"path", "path", "", "", R"({"default": "molecule.png"})"}},
                         .outputs = {{"path", "path"}},
                         .example = R"({"molecule": "$parse_smiles.molecule", "highlight": "C=O"})",
                         .writes_files = true});

}  // namespace
}  // namespace orrery::toolkits
