#pragma once

#include <GraphMol/GraphMol.h>
#include <GraphMol/SanitException.h>
#include <GraphMol/SmilesParse/SmilesParse.h>
#include <GraphMol/Substruct/SubstructMatch.h>

#include "base/text.hpp"
#include "toolkits/declare.hpp"

// For the modules that link RDKit.
namespace orrery::toolkits {

using Mol = std::unique_ptr<RDKit::RWMol>;

// A molecular graph that is known to be valid.
struct Molecule {
  std::string smiles;
};

// A bare SMILES string serves too.
template <>
struct Wire<Molecule> {
  static JsonObject schema() {
    auto schema = object_schema({{"smiles", Wire<std::string>::schema()}}, {"smiles"});
    schema["type"] = JsonArray{"object", "string"};
    return schema;
  }
  static Molecule read(const Json& json) {
    return {std::string(text_at(json, json.is_string() ? "" : "/smiles"))};
  }
  static Json write(const Molecule& molecule) { return JsonObject{{"smiles", molecule.smiles}}; }
};

inline constexpr Input molecule_input{"molecule", "molecule", "",
                                      "From parse_smiles, or a SMILES string."};

// RDKit would stop at a space, and take the rest for a name.
inline std::string line_notation(std::string_view text, std::string_view kind) {
  constexpr std::size_t max_bytes = 2000;
  text = trim(text);
  require(!text.empty() && text.size() <= max_bytes &&
              std::ranges::all_of(text, [](char byte) { return byte > ' ' && byte <= '~'; }),
          "a {} string has from 1 to {} ASCII characters, and no spaces", kind, max_bytes);
  return std::string(text);
}

inline Mol read_smiles(std::string_view smiles) try {
  auto mol = RDKit::v2::SmilesParse::MolFromSmiles(line_notation(smiles, "SMILES"));
  require(mol != nullptr,
          "\"{}\" is not valid SMILES: check its symbols, brackets and ring closures",
          clip(smiles, 80));
  for (const auto* atom : mol->atoms()) require(atom->getAtomicNum() > 0, "* is no element");
  return mol;
} catch (const RDKit::MolSanitizeException& error) {
  throw bad_input("\"{}\" is no possible molecule: {}", clip(smiles, 80), error.what());
}

// The atoms of each distinct match of a SMARTS pattern.
inline std::vector<std::vector<int>> find_matches(const RDKit::ROMol& mol,
                                                  std::string_view smarts) {
  const auto query = RDKit::v2::SmilesParse::MolFromSmarts(line_notation(smarts, "SMARTS"));
  require(query != nullptr, "\"{}\" is not valid SMARTS", clip(smarts, 80));
  RDKit::SubstructMatchParameters parameters;
  parameters.useChirality = true;
  std::vector<std::vector<int>> matches;
  for (const auto& match : RDKit::SubstructMatch(mol, *query, parameters)) {
    auto& atoms = matches.emplace_back();
    for (const auto& pair : match) atoms.push_back(pair.second);
  }
  require(matches.size() < parameters.maxMatches, "it matches {} times or more",
          parameters.maxMatches);
  return matches;
}

}  // namespace orrery::toolkits
