#include <gemmi/mmcif.hpp>
#include <gemmi/pdb.hpp>
#include <gemmi/polyheur.hpp>
#include <gemmi/read_cif.hpp>
#include <gemmi/resinfo.hpp>

#include "toolkits/declare.hpp"
#include "toolkits/workspace/text_or_file.hpp"

namespace orrery::toolkits {
namespace {

gemmi::Structure parse_structure(const std::string& given) {
  std::string text;
  if (given.ends_with(".gz")) {
    auto bytes = gemmi::read_into_buffer_gz(in_workspace(given));
    text.assign(bytes.data(), bytes.size());
  } else {
    text = text_or_file(given);
  }
  auto structure = text.contains("_atom_site.")
                       ? gemmi::make_structure(gemmi::cif::read_string(text))
                       : gemmi::read_pdb_from_memory(text.data(), text.size(), "the PDB file");
  require(!structure.models.empty() && !structure.models[0].chains.empty(),
          "it has no atoms in PDB or mmCIF format; for a small crystal's CIF, use read_crystal");
  structure.merge_chain_parts();
  gemmi::add_entity_types(structure, false);
  return structure;
}

using Counts = std::map<std::string, int>;
using Sequences = std::map<std::string, std::string>;
using Contents = std::tuple<std::optional<std::string>, Given, int, int, Counts, Counts, Counts,
                            int, Counts, double, Sequences, Sequences>;

Contents composition(const std::string& given) {
  const auto structure = parse_structure(given);
  Contents contents;
  auto& [title, resolution, models, atoms, lengths, residues, ligands, waters, elements, mass,
         proteins, nucleic_acids] = contents;
  if (const auto& text = structure.get_info("_struct.title"); !text.empty())
    title = valid_utf8_prefix(text);
  if (structure.resolution > 0) resolution = structure.resolution;
  models = static_cast<int>(structure.models.size());
  for (const auto& chain : structure.models[0].chains) {
    const gemmi::Residue* previous = nullptr;
    for (const auto& residue : chain.residues) {
      // Another kind of residue as an alternative at the same place.
      if (previous && previous->seqid == residue.seqid && !residue.atoms.empty() &&
          residue.atoms[0].altloc)
        continue;
      previous = &residue;
      for (const auto& atom : residue.atoms) {
        if (atom.altloc &&
            &*std::ranges::find(residue.atoms, atom.name, &gemmi::Atom::name) != &atom)
          continue;
        require(atom.element != gemmi::El::X || residue.name.starts_with("UN"),
                "the atom {} of {} {} names no element", atom.name, residue.name,
                residue.seqid.str());
        ++atoms;
        ++elements[atom.element.name()];
        if (!residue.is_water() && atom.element != gemmi::El::X) mass += atom.element.weight();
      }
      if (residue.is_water()) {
        ++waters;
      } else if (residue.entity_type != gemmi::EntityType::Polymer) {
        ++ligands[residue.name];
      } else {
        ++lengths[chain.name];
        ++residues[residue.name];
        const auto& info = gemmi::find_tabulated_residue(residue.name);
        const bool nucleic =
            info.found() ? info.is_nucleic_acid() : residue.find_atom("C1'", '*') != nullptr;
        const char letter = static_cast<char>(std::toupper(info.one_letter_code));
        (nucleic ? nucleic_acids : proteins)[chain.name] += letter != ' ' ? letter
                                                            : nucleic     ? 'N'
                                                                          : 'X';
      }
    }
  }
  return contents;
}

const Declare composition_tool(
    composition,
    {.name = "structure_composition",
     .discipline = "life",
     .stage = Stage::Analysis,
     .description =
         "What a protein or nucleic acid structure in a PDB or mmCIF file holds: chains and their "
         "sequences, residues, ligands, waters, elements, and the mass without water. It counts "
         "what is modelled (often no hydrogens), in the first model and conformer, not the "
         "biological assembly. Modified residues get their parent's letter.",
     .inputs = {{"structure", "macromolecule", "",
                 "A file of the workspace, which may be gzipped, or its text."}},
     .outputs = {{"title", "text"},
                 {"resolution", "length", "Å"},
                 {"models", "count"},
                 {"atoms", "count"},
                 {"chain_lengths", "count[]"},
                 {"residues", "count[]"},
                 {"ligands", "count[]"},
                 {"waters", "count"},
                 {"elements", "composition"},
                 {"modelled_mass", "molar_mass", "g/mol"},
                 {"proteins", "protein_sequence[]"},
                 {"nucleic_acids", "nucleotide_sequence[]"}},
     .example =
         R"({"structure": "ATOM      1  CA  GLY A   1       0.000   0.000   0.000  1.00 10.00           C\n)"
         R"(ATOM      2  CA  ALA A   2       3.800   0.000   0.000  1.00 10.00           C\nEND\n"})"});

}  // namespace
}  // namespace orrery::toolkits
