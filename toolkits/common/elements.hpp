#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

// The tables data/elements.txt and data/isotopes.txt, which name their sources.
namespace orrery::toolkits {

struct Element {
  int number = 0;
  std::string_view symbol, name;
  double weight = 0;  // g/mol
  std::optional<double> group, period;
  std::string_view configuration;
  std::optional<double> electronegativity;
  std::optional<double> ionization_energy, electron_affinity;   // eV
  std::optional<double> covalent_radius, van_der_waals_radius;  // pm
  std::optional<double> melting_point, boiling_point;           // K
  std::optional<double> density;                                // g/cm^3
};

struct Isotope {
  int mass_number = 0;
  double mass = 0;                  // of the atom, Da
  double abundance = 0;             // a fraction
  std::optional<double> half_life;  // s
  std::string_view spin;
};

// In order of atomic number.
std::span<const Element> elements();
// Bad input unless `symbol` is an element's.
const Element& element_of(std::string_view symbol);
// The natural ones and those with a half-life of a minute or more, by rising mass.
const std::vector<Isotope>& isotopes_of(const Element& element);

}  // namespace orrery::toolkits
