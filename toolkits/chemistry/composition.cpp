#include <cmath>
#include <numeric>

#include "base/text.hpp"
#include "toolkits/common/constants.hpp"
#include "toolkits/common/elements.hpp"
#include "toolkits/common/formula.hpp"
#include "toolkits/declare.hpp"

namespace orrery::toolkits {
namespace {

using namespace constants;

std::tuple<double, Composition, Composition> molar_mass(const std::string& formula) {
  const auto composition = parse_species(formula).composition;
  require(!composition.empty(), "the formula has no atoms");
  const double mass = formula_mass(composition);
  auto fractions = composition;
  for (auto& [symbol, share] : fractions) share *= atomic_weight(symbol) / mass;
  return {mass, composition, fractions};
}

const Declare molar_mass_tool(
    molar_mass,
    {.name = "molar_mass",
     .discipline = "chemistry",
     .description = "The molar mass (molecular weight) of a chemical formula, and each element's "
                    "number of atoms and mass fraction, with the IUPAC 2021 atomic weights.",
     .inputs = {{"formula", "chemical_formula", "", "Such as Ca3(PO4)2, CuSO4·5H2O or SO4^2-."}},
     .outputs = {{"molar_mass", "molar_mass", "g/mol"},
                 {"composition", "composition"},
                 {"mass_fractions", "elemental_analysis"}},
     .example = R"({"formula": "CuSO4·5H2O"})"});

Composition rounded_multiple(Composition ratios, double multiple) {
  for (auto& [symbol, count] : ratios) count = std::max(1.0, std::round(count * multiple));
  return ratios;
}

std::optional<Composition> simplest_formula(const Composition& ratios) {
  for (int multiple = 1; multiple <= 12; ++multiple) {
    const auto is_whole = [&](const auto& ratio) {
      return std::abs(std::remainder(ratio.second * multiple, 1)) <= 0.1;
    };
    if (std::ranges::all_of(ratios, is_whole)) return rounded_multiple(ratios, multiple);
  }
  return std::nullopt;
}

// The most by which an element's mass per cent differs between the two.
double misfit(const Composition& counts, const Composition& ratios) {
  double worst = 0;
  for (const auto& [symbol, count] : counts) {
    const double difference =
        count / formula_mass(counts) - ratios.at(symbol) / formula_mass(ratios);
    worst = std::max(worst, 100 * atomic_weight(symbol) * std::abs(difference));
  }
  return worst;
}

// A multiple of the simplest formula, unless the data are sharp enough to tell another from it: by
// its ratios alone, C12H22O11 passes for CH2O.
Composition formula_of_mass(const Composition& ratios, double molar_mass, double precision) {
  require(molar_mass < 1e9, "the molar mass is too large for a formula");
  const auto multiple = simplest_formula(ratios).transform([&](const Composition& unit) {
    return rounded_multiple(unit, std::round(molar_mass / formula_mass(unit)));
  });
  const bool weighs_enough = multiple && std::abs(formula_mass(*multiple) / molar_mass - 1) < 0.05;
  if (weighs_enough && misfit(*multiple, ratios) <= precision) return *multiple;
  auto direct = rounded_multiple(ratios, molar_mass / formula_mass(ratios));
  const bool fits = misfit(direct, ratios) <= 2 * precision &&
                    std::abs(formula_mass(direct) - molar_mass) < 0.6 + 1e-3 * molar_mass;
  if (fits && (!weighs_enough || molar_mass < 1000)) return direct;
  require(weighs_enough, "no whole numbers of atoms fit both these masses and the molar mass");
  return *multiple;
}

std::tuple<std::string, std::optional<std::string>> empirical_formula(Composition ratios,
                                                                      Given molar_mass) {
  require(!ratios.empty(), "give the mass of at least one element");
  const bool is_rough = std::ranges::all_of(
      ratios, [](const auto& mass) { return mass.second == std::round(mass.second); });
  double least = INFINITY;
  for (auto& [symbol, amount] : ratios) {
    require(amount > 0, "the mass of {} must be positive", clip(symbol, 20));
    least = std::min(least, amount /= atomic_weight(symbol));
  }
  for (auto& [symbol, amount] : ratios) {
    require((amount /= least) < 1e4, "there is too little of one element, beside {}, for a formula",
            symbol);
  }
  if (!molar_mass) {
    const auto simplest = simplest_formula(ratios);
    require(simplest.has_value(), "these masses fit no ratio of small whole numbers of atoms");
    return {hill_formula(*simplest), std::nullopt};
  }
  auto counts = formula_of_mass(ratios, *molar_mass, is_rough ? 0.5 : 0.15);
  const auto molecular = hill_formula(counts);
  std::int64_t divisor = 0;
  for (const auto& [symbol, count] : counts) divisor = std::gcd(divisor, std::llround(count));
  for (auto& [symbol, count] : counts) count /= static_cast<double>(divisor);
  return {hill_formula(counts), molecular};
}

const Declare empirical_formula_tool(
    empirical_formula,
    {.name = "empirical_formula",
     .discipline = "chemistry",
     .stage = Stage::Analysis,
     .description =
         "The empirical formula from an elemental analysis: the smallest whole numbers "
         "within 0.1 of the atom ratios. With a molar mass, the molecular formula that fits both.",
     .inputs = {{"masses", "elemental_analysis", "",
                 "Mass per cent or mass of every element, by symbol."},
                {"molar_mass", "molar_mass", "g/mol"}},
     .outputs = {{"empirical_formula", "chemical_formula"},
                 {"molecular_formula", "chemical_formula"}},
     .example = R"({"masses": {"C": 40.0, "H": 6.71, "O": 53.29}, "molar_mass": 180})"});

std::tuple<double, double, double, Given, Given> amount_of_substance(double molar_mass, Given mass,
                                                                     Given amount,
                                                                     Given concentration,
                                                                     Given volume) {
  require(
      !(mass && amount) && (mass || amount ? !(concentration && volume) : concentration && volume),
      "give mass or amount, with at most one of concentration and volume, or else those two");
  const double moles = mass ? *mass / molar_mass : amount ? *amount : *concentration * *volume;
  if (volume && !concentration) concentration = moles / *volume;
  if (concentration && !volume) volume = moles / *concentration;
  return {moles, moles * molar_mass, moles * avogadro, concentration, volume};
}

const Declare amount_tool(
    amount_of_substance,
    {.name = "amount_of_substance",
     .discipline = "chemistry",
     .description = "Converts between the mass, moles and number of molecules of a substance, and "
                    "the molarity and volume of its solution. Give mass or amount, or else both "
                    "concentration and volume.",
     .inputs = {{"molar_mass", "molar_mass", "g/mol"},
                {"mass", "sample_mass", "g"},
                {"amount", "amount", "mol"},
                {"concentration", "concentration", "mol/L"},
                {"volume", "solution_volume", "L"}},
     .outputs = {{"amount", "amount", "mol"},
                 {"mass", "sample_mass", "g"},
                 {"molecules", "molecule_count"},
                 {"concentration", "concentration", "mol/L"},
                 {"volume", "solution_volume", "L"}},
     .example = R"({"molar_mass": 58.44, "mass": 5, "volume": 0.25})"});

const Element& find_element(std::string_view text) {
  const auto wanted = lower(trim(text));
  // The table has IUPAC's spellings.
  const auto name = wanted == "aluminum"  ? "aluminium"
                    : wanted == "cesium"  ? "caesium"
                    : wanted == "sulphur" ? "sulfur"
                                          : wanted;
  for (const auto& element : elements()) {
    if (name == lower(element.name) || name == std::to_string(element.number)) return element;
  }
  return element_of(trim(text));
}

auto element_properties(const std::string& name) {
  const auto& element = find_element(name);
  const auto whole = [](Given value) {
    return value.transform([](double number) { return static_cast<int>(number); });
  };
  return std::tuple(std::string(element.symbol), std::string(element.name), element.number,
                    element.weight, whole(element.group), whole(element.period),
                    std::string(element.configuration), element.electronegativity,
                    element.ionization_energy, element.electron_affinity, element.covalent_radius,
                    element.van_der_waals_radius, element.melting_point, element.boiling_point,
                    element.density);
}

const Declare element_tool(
    element_properties,
    {.name = "element_properties",
     .discipline = "chemistry",
     .stage = Stage::Query,
     .description =
         "The periodic table's entry for an element: atomic weight (IUPAC 2021), electron "
         "configuration, Pauling electronegativity, first ionisation energy (NIST), radii, "
         "melting and boiling points and room-temperature density (CRC Handbook).",
     .inputs = {{"element", "element", "", "Its symbol, name or atomic number."}},
     .outputs = {{"symbol", "element"},
                 {"name", "text"},
                 {"atomic_number", "atomic_number"},
                 {"atomic_weight", "molar_mass", "g/mol"},
                 {"group", "periodic_group"},
                 {"period", "periodic_row"},
                 {"configuration", "electron_configuration"},
                 {"electronegativity", "electronegativity"},
                 {"ionization_energy", "ionization_energy", "eV"},
                 {"electron_affinity", "electron_affinity", "eV"},
                 {"covalent_radius", "covalent_radius", "pm"},
                 {"van_der_waals_radius", "van_der_waals_radius", "pm"},
                 {"melting_point", "transition_temperature", "K"},
                 {"boiling_point", "transition_temperature", "K"},
                 {"density", "density", "g/cm^3"}},
     .example = R"({"element": "Fe"})"});

auto isotope_table(const std::string& name, std::optional<int> mass_number) {
  const auto& element = find_element(name);
  std::map<std::string, double> masses, abundances, half_lives;
  std::map<std::string, std::string> spins;
  Given mass, half_life;
  for (const auto& isotope : isotopes_of(element)) {
    if (mass_number && isotope.mass_number != *mass_number) continue;
    const auto label = fmt::format("{}{}", isotope.mass_number, element.symbol);
    masses[label] = isotope.mass;
    if (isotope.abundance > 0) abundances[label] = isotope.abundance;
    if (isotope.half_life) half_lives[label] = *isotope.half_life;
    if (!isotope.spin.empty()) spins[label] = isotope.spin;
    if (mass_number) std::tie(mass, half_life) = std::pair(isotope.mass, isotope.half_life);
  }
  require(!masses.empty(), "the table has no such isotope of {} with a half-life over a minute",
          element.symbol);
  return std::tuple(mass, half_life, masses, abundances, half_lives, spins);
}

const Declare isotope_tool(
    isotope_table,
    {.name = "isotope_table",
     .discipline = "chemistry",
     .stage = Stage::Query,
     .description =
         "Atomic masses (AME2020), natural abundances as fractions, half-lives and nuclear "
         "spins (NUBASE2020) of an element's isotopes: the stable nuclides, and those "
         "with a half-life of a minute or more.",
     .inputs = {{"element", "element", "", "Its symbol, name or atomic number."},
                {"mass_number", "mass_number", "", "For one isotope only."}},
     .outputs = {{"mass", "isotope_mass", "Da"},
                 {"half_life", "half_life", "s"},
                 {"masses", "isotope_mass[]", "Da"},
                 {"abundances", "isotope_abundance[]"},
                 {"half_lives", "half_life[]", "s"},
                 {"spins", "text[]"}},
     .example = R"({"element": "C", "mass_number": 14})"});

}  // namespace
}  // namespace orrery::toolkits
