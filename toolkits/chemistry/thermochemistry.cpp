#include "base/text.hpp"
#include "toolkits/chemistry/reaction.hpp"

namespace orrery::toolkits {
namespace {

// K is left out where no number can hold it; its logarithm remains.
Given constant_from(double log_constant) {
  return std::abs(log_constant) < 700 ? Given(std::exp(log_constant)) : std::nullopt;
}

auto reaction_enthalpy(const std::string& equation, const std::optional<BySpecies>& enthalpies,
                       const std::optional<BySpecies>& entropies,
                       const std::optional<BySpecies>& gibbs_energies,
                       const std::optional<BySpecies>& heat_capacities, double temperature) {
  require(enthalpies || entropies || gibbs_energies || heat_capacities,
          "give formation_enthalpies, entropies, formation_gibbs_energies or heat_capacities");
  const ReactionSystem system({parse_balanced_reaction(equation)});
  const auto numbers = system.named(system.coefficients.row(0));
  const auto change = [&](const std::optional<BySpecies>& values, std::string_view what) -> Given {
    if (!values) return std::nullopt;
    double sum = 0;
    for (const auto& [name, number] : numbers) {
      require(values->contains(name), "{} has no value for {}; give it even if it is zero", what,
              name);
      sum += number * values->at(name);
    }
    return sum;
  };
  double gas_gained = 0;
  bool has_states = true;
  for (const auto& [name, number] : numbers) {
    if (name.ends_with("(g)")) gas_gained += number;
    has_states &= name.ends_with("(g)") || name.ends_with("(l)") || name.ends_with("(s)") ||
                  name.ends_with("(aq)");
  }
  const Given enthalpy = change(enthalpies, "formation_enthalpies");
  return std::tuple(
      enthalpy,
      enthalpy && has_states ? Given(*enthalpy - gas_gained * gas_constant_kj * temperature)
                             : Given(),
      change(entropies, "entropies"), change(gibbs_energies, "formation_gibbs_energies"),
      change(heat_capacities, "heat_capacities"));
}

const Declare reaction_enthalpy_tool(
    reaction_enthalpy,
    {.name = "reaction_enthalpy",
     .discipline = "chemistry",
     .description =
         "The standard enthalpy of a reaction (products less reactants) from enthalpies of "
         "formation, as from thermochemical_data, and likewise ΔS, ΔG and ΔCp; ΔU too if every "
         "species has "
         "its state. For K, or another temperature, go on to reaction_thermodynamics.",
     .inputs = {{"equation", "balanced_equation"},
                {"formation_enthalpies", "formation_enthalpy[]", "kJ/mol",
                 "By species, as written in the equation."},
                {"entropies", "molar_entropy[]", "J/(mol*K)"},
                {"formation_gibbs_energies", "formation_gibbs_energy[]", "kJ/mol"},
                {"heat_capacities", "molar_heat_capacity[]", "J/(mol*K)"},
                {"data_temperature", "reaction_temperature", "K", "", R"({"default": 298.15})"}},
     .outputs = {{"enthalpy", "reaction_enthalpy", "kJ/mol"},
                 {"internal_energy", "reaction_internal_energy", "kJ/mol"},
                 {"entropy", "reaction_entropy", "J/(mol*K)"},
                 {"gibbs_energy", "reaction_gibbs_energy", "kJ/mol"},
                 {"heat_capacity_change", "reaction_heat_capacity", "J/(mol*K)"}},
     .example = R"x({"equation": "N2(g) + 3 H2(g) -> 2 NH3(g)",
         "formation_enthalpies": {"N2(g)": 0, "H2(g)": 0, "NH3(g)": -45.9},
         "entropies": {"N2(g)": 191.6, "H2(g)": 130.7, "NH3(g)": 192.8}})x"});

auto reaction_thermodynamics(Given enthalpy, Given entropy, Given gibbs, Given constant,
                             double reference, Given temperature, double heat_capacity,
                             Given quotient) {
  require(!(gibbs && constant), "give gibbs_energy or equilibrium_constant, not both");
  if (constant) gibbs = -gas_constant_kj * reference * std::log(*constant);
  require(!(enthalpy && entropy && gibbs),
          "give at most two of enthalpy, entropy and gibbs_energy");
  if (enthalpy && gibbs) {
    entropy = (*enthalpy - *gibbs) / reference * 1000;
  } else if (entropy && gibbs) {
    enthalpy = *gibbs + reference * *entropy / 1000;
  }
  require(enthalpy || gibbs, "give enthalpy, gibbs_energy or equilibrium_constant");
  const double kelvin = temperature.value_or(reference);
  require(enthalpy || kelvin == reference, "another temperature needs the enthalpy or the entropy");
  if (enthalpy) *enthalpy += heat_capacity * (kelvin - reference) / 1000;
  if (entropy) *entropy += heat_capacity * std::log(kelvin / reference);
  if (enthalpy && entropy) gibbs = *enthalpy - kelvin * *entropy / 1000;
  Given decades, driving;
  if (gibbs) {
    const double logarithm = -*gibbs / (gas_constant_kj * kelvin);
    constant = constant_from(logarithm);
    decades = logarithm / std::numbers::ln10;
    if (quotient) driving = *gibbs + gas_constant_kj * kelvin * std::log(*quotient);
  }
  return std::tuple(enthalpy, entropy, gibbs, constant, decades, driving);
}

const Declare thermodynamics_tool(
    reaction_thermodynamics,
    {.name = "reaction_thermodynamics",
     .discipline = "chemistry",
     .description =
         "Relates the standard ΔH, ΔS, ΔG and equilibrium constant K of a reaction "
         "(ΔG = ΔH − TΔS = −RT ln K), and moves them to another temperature (van 't Hoff, "
         "Gibbs-Helmholtz, and Kirchhoff's law with a constant ΔCp). Give one or two of them.",
     .inputs = {{"enthalpy", "reaction_enthalpy", "kJ/mol"},
                {"entropy", "reaction_entropy", "J/(mol*K)"},
                {"gibbs_energy", "reaction_gibbs_energy", "kJ/mol"},
                {"equilibrium_constant", "equilibrium_constant"},
                {"data_temperature", "reaction_temperature", "K", "Where the given values hold.",
                 R"({"default": 298.15})"},
                {"temperature", "reaction_temperature", "K", "Of the results, if it is another."},
                {"heat_capacity_change", "reaction_heat_capacity", "J/(mol*K)", "",
                 R"({"default": 0})"},
                {"reaction_quotient", "reaction_quotient", "", "Q, for ΔG° + RT ln Q."}},
     .outputs = {{"enthalpy", "reaction_enthalpy", "kJ/mol"},
                 {"entropy", "reaction_entropy", "J/(mol*K)"},
                 {"gibbs_energy", "reaction_gibbs_energy", "kJ/mol"},
                 {"equilibrium_constant", "equilibrium_constant"},
                 {"log10_constant", "log_equilibrium_constant"},
                 {"gibbs_energy_at_quotient", "molar_energy", "kJ/mol"}},
     .example = R"({"enthalpy": -91.8, "entropy": -198.1, "temperature": 500})"});

struct KnownReaction {
  std::string equation;
  In<"kJ/mol"> enthalpy;
};

std::tuple<double, Vector> hess_law(const std::string& target,
                                    const std::vector<KnownReaction>& known) {
  std::vector<Reaction> reactions;
  reactions.reserve(known.size() + 1);
  for (const auto& step : known) reactions.push_back(parse_balanced_reaction(step.equation));
  reactions.push_back(parse_balanced_reaction(target));
  Matrix matrix = ReactionSystem(reactions).coefficients.transpose();
  const auto count = std::ssize(known);
  const auto pivots = row_reduce(matrix, count + 1);
  require(!std::ranges::contains(pivots, count),
          "no sum of the reactions gives the target; write each species alike, with its state");
  require(std::ssize(pivots) == count, "one of the reactions is a sum of the others; leave it out");
  const Vector multipliers = matrix.col(count).head(count);
  double enthalpy = 0;
  for (Eigen::Index step = 0; step < count; ++step)
    enthalpy += multipliers[step] * known[step].enthalpy;
  return {enthalpy, multipliers};
}

const Declare hess_tool(
    hess_law,
    {.name = "hess_law",
     .discipline = "chemistry",
     .description =
         "Hess's law: finds the multiples of known reactions that add up to a target reaction, "
         "and so its enthalpy. It serves for Gibbs energies and Born-Haber cycles too.",
     .inputs = {{"target", "balanced_equation"}, {"reactions", "thermochemical_equation[]"}},
     .outputs = {{"enthalpy", "reaction_enthalpy", "kJ/mol"},
                 {"multipliers", "stoichiometric_number[]"}},
     .example = R"({"target": "2 C + O2 -> 2 CO", "reactions": [
         {"equation": "C + O2 -> CO2", "enthalpy": -393.5},
         {"equation": "CO + 1/2 O2 -> CO2", "enthalpy": -283.0}]})"});

// "H-C" and "C-H" are one bond.
std::string bond_key(const std::string& written) {
  auto bond = replace_all(replace_all(written, "≡", "#"), "–", "-");
  const auto at = bond.find_first_of("-=#:");
  if (at == std::string::npos) return bond;
  return std::min(bond, bond.substr(at + 1) + bond[at] + bond.substr(0, at));
}

double bond_enthalpy_estimate(const BySpecies& broken, const BySpecies& formed,
                              const BySpecies& enthalpies) {
  BySpecies net, table;
  for (const auto& [bond, enthalpy] : enthalpies) table[bond_key(bond)] = enthalpy;
  for (const auto& [bond, count] : broken) net[bond_key(bond)] += count;
  for (const auto& [bond, count] : formed) net[bond_key(bond)] -= count;
  double sum = 0;
  for (const auto& [bond, count] : net) {
    require(count == 0 || table.contains(bond), "bond_enthalpies has no {}", clip(bond, 40));
    sum += count * table[bond];
  }
  return sum;
}

const Declare bond_enthalpy_tool(
    bond_enthalpy_estimate,
    {.name = "bond_enthalpy_estimate",
     .discipline = "chemistry",
     .description =
         "Estimates a gas-phase reaction enthalpy from mean bond energies that you supply: "
         "bonds broken less bonds formed. With none formed, an enthalpy of atomisation.",
     .inputs = {{"broken", "bond_counts", "", "The reactants' bonds, as count_bonds gives them."},
                {"formed", "bond_counts", "", "The products' bonds.", R"({"default": {}})"},
                {"bond_enthalpies", "bond_enthalpy[]", "kJ/mol", "By bond."}},
     .outputs = {{"enthalpy", "reaction_enthalpy", "kJ/mol"}},
     .example = R"({"broken": {"H-H": 1, "Cl-Cl": 1}, "formed": {"H-Cl": 2},
         "bond_enthalpies": {"H-H": 436, "Cl-Cl": 242, "H-Cl": 431}})"});

}  // namespace
}  // namespace orrery::toolkits
