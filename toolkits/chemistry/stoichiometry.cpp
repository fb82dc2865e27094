#include "toolkits/chemistry/reaction.hpp"
#include "toolkits/common/formula.hpp"

namespace orrery::toolkits {
namespace {

// A row for charge and for each element, and a column for each term, negative for reactants.
Matrix conservation_matrix(const Reaction& reaction) {
  std::map<std::string, Eigen::Index> rows{{"charge", 0}};
  std::vector<Species> all;
  for (const auto& term : reaction.terms) {
    all.push_back(parse_species(term.species));
    for (const auto& atoms : all.back().composition) rows.emplace(atoms.first, rows.size());
  }
  Matrix matrix = Matrix::Zero(std::ssize(rows), std::ssize(all));
  for (Eigen::Index column = 0; column < matrix.cols(); ++column) {
    const double side = std::copysign(1, reaction.terms[column].coefficient);
    matrix(0, column) = side * all[column].charge;
    for (const auto& [symbol, count] : all[column].composition) {
      matrix(rows[symbol], column) = side * count;
    }
  }
  return matrix;
}

Vector smallest_whole_multiple(const Vector& ratios) {
  for (int multiple = 1; multiple <= 100'000; ++multiple) {
    const Vector whole = (ratios * multiple).array().round();
    if ((ratios * multiple - whole).cwiseAbs().maxCoeff() < 1e-7 && whole.minCoeff() > 0) {
      return whole;
    }
  }
  throw bad_input("no whole coefficients of a reasonable size balance it");
}

std::tuple<std::string, BySpecies> balance_equation(const std::string& equation) {
  const auto reaction = parse_reaction(equation);
  Matrix matrix = conservation_matrix(reaction);
  const auto pivots = row_reduce(matrix, matrix.cols());
  const auto freedom = matrix.cols() - std::ssize(pivots);
  require(freedom > 0,
          "no coefficients conserve every element and the charge; is a species missing?");
  require(freedom == 1, "it is a mixture of {} independent reactions, so no one balance is right",
          freedom);
  Eigen::Index free = 0;
  while (std::ranges::contains(pivots, free)) ++free;
  Vector ratios = Vector::Ones(matrix.cols());
  for (Eigen::Index row = 0; row < std::ssize(pivots); ++row) {
    ratios[pivots[row]] = -matrix(row, free);
    require(ratios[pivots[row]] > 0,
            "it balances only if {} is left out or a species changes sides",
            reaction.terms[pivots[row]].species);
  }
  const Vector whole = smallest_whole_multiple(ratios);
  std::string text;
  BySpecies coefficients;
  for (Eigen::Index index = 0; index < whole.size(); ++index) {
    const auto& [species, side] = reaction.terms[index];
    if (index > 0) text += side * reaction.terms[index - 1].coefficient < 0 ? " -> " : " + ";
    text += whole[index] == 1 ? species : fmt::format("{:.0f} {}", whole[index], species);
    coefficients[species] += std::copysign(whole[index], side);
  }
  return {text, coefficients};
}

const Declare balance_tool(
    balance_equation,
    {.name = "balance_equation",
     .discipline = "chemistry",
     .description =
         "Balances a chemical equation, ionic and redox ones too, with the smallest whole "
         "coefficients (negative for reactants). List every species, with any H2O, H+ or e-.",
     .inputs = {{"equation", "chemical_equation", "",
                 "Such as MnO4- + Fe^2+ + H+ -> Mn^2+ + Fe^3+ + H2O."}},
     .outputs = {{"equation", "balanced_equation"}, {"coefficients", "stoichiometric_number[]"}},
     .example = R"({"equation": "C3H8 + O2 -> CO2 + H2O"})"});

auto reaction_stoichiometry(const std::string& equation, const std::optional<BySpecies>& masses,
                            const std::optional<BySpecies>& amounts, double yield) {
  const ReactionSystem system({parse_balanced_reaction(equation)});
  const Vector numbers = system.coefficients.row(0);
  const auto weight = [](const std::string& name) {
    return formula_mass(parse_species(name).composition);
  };
  BySpecies given = amounts.value_or(BySpecies());
  for (const auto& [name, mass] : masses.value_or(BySpecies())) {
    require(given.emplace(name, mass / weight(name)).second, "{} has both a mass and an amount",
            name);
  }
  require(!given.empty(), "give the mass or the amount of at least one species");
  std::string limiting;
  double extent = INFINITY;
  for (const auto& [name, amount] : given) {
    const double number = numbers[system.index_of(name)];
    require(number < 0 || (number > 0 && given.size() == 1),
            "give reactants, or one product alone");
    if (amount / std::abs(number) < extent) {
      extent = amount / std::abs(number);
      limiting = name;
    }
  }
  require(!limiting.empty(), "the amounts are too large");
  const bool from_product = numbers[system.index_of(limiting)] > 0;
  if (from_product) extent /= yield;
  BySpecies moles, grams, excess;
  for (const auto& [name, number] : system.named(numbers)) {
    moles[name] = extent * (number > 0 ? number * yield : -number);
    grams[name] = moles[name] * weight(name);
    if (given.contains(name) && name != limiting) {
      excess[name] = std::max(0.0, given[name] - moles[name]) * weight(name);
    }
  }
  return std::tuple(from_product ? std::nullopt : std::optional(limiting), extent, moles, grams,
                    excess);
}

const Declare stoichiometry_tool(
    reaction_stoichiometry,
    {.name = "reaction_stoichiometry",
     .discipline = "chemistry",
     .description =
         "The limiting reagent of a complete reaction, the moles and grams of each species "
         "that are used or formed (the theoretical yield), and what is left over. Reactants "
         "that are not given are in excess. Given one product, it finds the reactants needed.",
     .inputs = {{"equation", "balanced_equation"},
                {"masses", "sample_mass[]", "g", "By species, as written in the equation."},
                {"amounts", "amount[]", "mol", "By species."},
                {"fractional_yield", "reaction_yield", "", "The share of the products obtained.",
                 R"({"default": 1, "exclusiveMinimum": 0, "maximum": 1})"}},
     .outputs = {{"limiting_reagent", "chemical_formula"},
                 {"extent", "amount", "mol"},
                 {"amounts", "amount[]", "mol"},
                 {"masses", "sample_mass[]", "g"},
                 {"excess_masses", "sample_mass[]", "g"}},
     .example = R"({"equation": "N2 + 3 H2 -> 2 NH3", "masses": {"N2": 28, "H2": 10}})"});

enum class Basis { Mole, Mass };
constexpr auto names(Basis) { return std::array<std::string_view, 2>{"mole", "mass"}; }

auto gas_mixture(BySpecies fractions, Basis basis, double pressure, double temperature) {
  BySpecies by_mass, pressures;
  double moles = 0;
  double mass = 0;
  for (auto& [name, share] : fractions) {
    require(share >= 0, "no share may be negative");
    const double weight = formula_mass(parse_formula(name));
    if (basis == Basis::Mass) share /= weight;
    moles += share;
    mass += by_mass[name] = share * weight;
  }
  require(moles > 0, "give some gas");
  double entropy = 0;
  for (auto& [name, share] : fractions) {
    share /= moles;
    by_mass[name] /= mass;
    pressures[name] = share * pressure;
    if (share > 0) entropy -= constants::gas_constant * share * std::log(share);
  }
  return std::tuple(mass / moles, mass / moles * pressure / (10 * gas_constant_kj * temperature),
                    fractions, by_mass, pressures, entropy, -temperature * entropy / 1000);
}

const Declare gas_mixture_tool(
    gas_mixture,
    {.name = "gas_mixture",
     .discipline = "chemistry",
     .description =
         "The mean molar mass, density, mole and mass fractions, partial pressures (Dalton's "
         "law), and molar entropy and Gibbs energy of mixing of a mixture of ideal gases.",
     .inputs = {{"composition", "gas_composition", "",
                 "Relative amounts by formula, on any scale."},
                {"basis", "choice", "", "Shares by volume are by mole.", R"({"default": "mole"})"},
                {"pressure", "gas_total_pressure", "bar", "Absolute.", R"({"default": 1.01325})"},
                {"temperature", "reaction_temperature", "K", "", R"({"default": 298.15})"}},
     .outputs = {{"molar_mass", "molar_mass", "g/mol"},
                 {"density", "density", "kg/m^3"},
                 {"mole_fractions", "mole_fraction[]"},
                 {"mass_fractions", "mass_fraction[]"},
                 {"partial_pressures", "partial_pressure[]", "bar"},
                 {"mixing_entropy", "molar_entropy", "J/(mol*K)"},
                 {"mixing_gibbs_energy", "molar_energy", "kJ/mol"}},
     .example = R"({"composition": {"N2": 78.08, "O2": 20.95, "Ar": 0.93}})"});

}  // namespace
}  // namespace orrery::toolkits
