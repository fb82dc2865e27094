#pragma once

#include <map>
#include <string>
#include <string_view>

// Chemical formulas as people write them. What cannot be read, or reads two ways, is bad input.
namespace orrery::toolkits {

// Atoms of each element, by symbol. "D" is deuterium.
using Composition = std::map<std::string, double>;

struct Species {
  Composition composition;  // empty for an electron
  int charge = 0;
  std::string state;  // "s", "l", "g", "aq", or empty where none is written
};

// A neutral formula: Ca3(PO4)2, CuSO₄·5H₂O, La1.85Sr0.15CuO4, NaCl(aq).
Composition parse_formula(std::string_view text);
// Also an ion: SO4^2-, SO₄²⁻, SO4-2, NH4+, Fe3+, e-.
Species parse_species(std::string_view text);

// In g/mol, with the IUPAC atomic weights of 2021.
double atomic_weight(std::string_view symbol);
double formula_mass(const Composition& composition);

// Carbon, hydrogen, then the rest by the alphabet; all by the alphabet without carbon.
std::string hill_formula(const Composition& composition);

}  // namespace orrery::toolkits
