// Equilibria of several reactions, after Villars, Cruise and Smith: the reactions are recombined so
// that each forms one scarce species from abundant ones, and are brought to equilibrium in turn.
// Each step lowers the Gibbs energy and conserves matter, and traces keep their relative accuracy.
#include <numeric>
#include <ranges>

#include "toolkits/chemistry/reaction.hpp"
#include "toolkits/common/formula.hpp"
#include "toolkits/common/numerics.hpp"

namespace orrery::toolkits {
namespace {

constexpr int max_reactions = 40;
constexpr int max_sweeps = 1000;
constexpr double least_log_amount = -690;
constexpr double most_amount = 1e30;

enum class Phase { Mixed, Solid, Solvent };

struct Mixture {
  std::vector<Phase> phases;
  Vector amounts;
  Given pressure;  // in bar, for a gas that keeps it
  double inert = 0;

  // ln Q, once `extent` of a reaction is added to `base`.
  double log_quotient(const Vector& numbers, const Vector& base, double extent) const {
    double sum = 0;
    double total = inert;
    double gained = 0;
    for (Eigen::Index index = 0; index < base.size(); ++index) {
      if (phases[index] != Phase::Mixed) continue;
      const double amount = base[index] + numbers[index] * extent;
      total += amount;
      gained += numbers[index];
      if (numbers[index] != 0) sum += numbers[index] * std::log(amount);
    }
    return pressure && gained != 0 ? sum + gained * (std::log(*pressure) - std::log(total)) : sum;
  }

  // How far a reaction can run backwards.
  double room(const Vector& numbers) const {
    double extent = INFINITY;
    for (Eigen::Index index = 0; index < numbers.size(); ++index) {
      if (numbers[index] > 0 && phases[index] != Phase::Solvent) {
        extent = std::min(extent, amounts[index] / numbers[index]);
      }
    }
    return extent;
  }

  void equilibrate(Vector numbers, double log_constant) {
    double back = room(numbers);
    const double forth = room(-numbers);
    require(std::isfinite(back) || std::isfinite(forth), "a reaction changes nothing but liquids");
    if (back + forth < std::exp(least_log_amount + 10)) return;
    // Measured from its nearer end, a reaction that all but completes loses no digits.
    const double width = std::min(back + forth, most_amount);
    if (std::isinf(back) || (std::isfinite(forth) &&
                             log_quotient(numbers, amounts, (forth - back) / 2) < log_constant)) {
      numbers = -numbers;
      log_constant = -log_constant;
      back = forth;
    }
    Vector base = amounts;
    for (Eigen::Index index = 0; index < base.size(); ++index) {
      if (phases[index] == Phase::Solvent) continue;
      base[index] -= numbers[index] * back;
      if (base[index] < 1e-15 * amounts[index]) base[index] = 0;
    }
    const auto excess = [&](double log_extent) {
      return log_quotient(numbers, base, std::exp(log_extent)) - log_constant;
    };
    amounts = base;
    if (excess(least_log_amount) >= 0) return;
    const auto root = root_between(excess, least_log_amount, std::log(0.75 * width));
    if (!root) throw bad_input("the reactions have no equilibrium at finite amounts");
    amounts += numbers * std::exp(*root);
  }

  // Each row is a reaction's coefficients and then its ln K.
  void sweep(const Matrix& reactions) {
    for (const auto& row : reactions.rowwise()) {
      equilibrate(row.head(amounts.size()), row[amounts.size()]);
    }
  }

  double abundance(Eigen::Index index) const {
    return phases[index] == Phase::Solvent ? INFINITY : amounts[index];
  }
};

void settle(Mixture& mixture, const Matrix& reactions) {
  std::vector<Eigen::Index> order(mixture.amounts.size());
  std::ranges::iota(order, 0);
  for (int sweep = 0; sweep < max_sweeps; ++sweep) {
    const Vector before = mixture.amounts;
    // The reactions as written reach species that are absent at first.
    if (sweep == 0) mixture.sweep(reactions);
    std::ranges::sort(order, {},
                      [&](auto index) { return std::pair(mixture.abundance(index), index); });
    Matrix recombined = reactions;
    require(std::ssize(row_reduce(recombined, order)) == reactions.rows(),
            "one of the reactions is a sum of the others; leave it out");
    mixture.sweep(recombined);
    if (std::ranges::all_of(order, [&](auto index) {
          return mixture.phases[index] == Phase::Solvent ||
                 std::abs(mixture.amounts[index] - before[index]) <= 1e-11 * before[index];
        })) {
      return;
    }
  }
  throw bad_input("the equilibrium did not converge");
}

// Whether `name` is one of `formulas` in any spelling, and not as a gas.
bool is_dissolved(const std::string& name, std::initializer_list<const char*> formulas) try {
  if (name.find_first_of("He") == std::string::npos) return false;  // spares most labels a throw
  const Species species = parse_species(name);
  return species.state != "g" && std::ranges::any_of(formulas, [&](const char* formula) {
           const Species other = parse_species(formula);
           return other.composition == species.composition && other.charge == species.charge;
         });
} catch (const Error&) {
  return false;  // a label, such as HA
}

std::optional<std::string> find_dissolved(const std::vector<std::string>& names,
                                          std::initializer_list<const char*> formulas) {
  const auto found =
      std::ranges::find_if(names, [&](const auto& name) { return is_dissolved(name, formulas); });
  return found == names.end() ? std::nullopt : std::optional(*found);
}

// Water's own ionisation, if the reactions have its ions and do not imply it. Free electrons mean a
// plasma.
std::optional<Reaction> missing_ionisation(std::vector<Reaction> reactions,
                                           const BySpecies& initial) {
  auto names = ReactionSystem(reactions).species;
  if (!find_dissolved(names, {"H+", "H3O+", "OH-"}) || find_dissolved(names, {"e-"})) return {};
  names.append_range(initial | std::views::keys);
  Reaction ionisation{{{find_dissolved(names, {"H+", "H3O+"}).value_or("H+")},
                       {find_dissolved(names, {"OH-"}).value_or("OH-")}}};
  reactions.push_back(ionisation);
  ReactionSystem system(reactions);
  std::vector<Eigen::Index> solutes;
  for (const auto& name : system.species) {
    if (!is_dissolved(name, {"H2O"})) solutes.push_back(system.index_of(name));
  }
  if (row_reduce(system.coefficients, solutes).size() < reactions.size()) return {};
  return ionisation;
}

auto solve_equilibrium(const std::vector<std::string>& equations, Vector constants,
                       const BySpecies& initial, Given pressure, double inert, double pkw) {
  require(std::ssize(equations) == constants.size() && constants.size() <= max_reactions,
          "give one constant for each equation, and at most {} of them", max_reactions);
  std::vector<Reaction> parsed;
  parsed.reserve(equations.size());
  for (const auto& equation : equations) parsed.push_back(parse_balanced_reaction(equation));
  if (const auto ionisation = pressure ? std::nullopt : missing_ionisation(parsed, initial)) {
    parsed.push_back(*ionisation);
    constants.conservativeResize(constants.size() + 1);
    constants.tail(1).setConstant(std::pow(10, -pkw));
  }
  const ReactionSystem system(parsed);
  Mixture mixture{{}, system.ordered(initial), pressure, inert};
  require(mixture.amounts.maxCoeff() < most_amount && inert < most_amount,
          "an amount is too large");
  for (const auto& name : system.species) {
    const bool solid = name.ends_with("(s)");
    require(!solid || initial.contains(name),
            "give the initial amount of {}: 0 if there is none, or a large one for an excess",
            name);
    require(name != "H2O" || initial.contains(name) || pressure,
            "write H2O(l) for water as the solvent, or H2O(g) for its vapour");
    mixture.phases.push_back(solid                   ? Phase::Solid
                             : name.ends_with("(l)") ? Phase::Solvent
                                                     : Phase::Mixed);
  }
  Matrix reactions(constants.size(), mixture.amounts.size() + 1);
  reactions << system.coefficients, constants.array().log().matrix();
  settle(mixture, reactions);

  BySpecies amounts, pressures;
  double total = inert;
  Given ph;
  for (const auto& [name, amount] : system.named(mixture.amounts)) {
    const auto phase = mixture.phases[system.index_of(name)];
    if (phase != Phase::Solvent) amounts[name] = amount;
    if (phase == Phase::Mixed) total += pressures[name] = amount;
  }
  if (const auto proton = find_dissolved(system.species, {"H+", "H3O+"}); proton && !pressure) {
    if (amounts[*proton] > 0) ph = -std::log10(amounts[*proton]);
  }
  for (auto& [name, amount] : pressures) amount *= total > 0 ? pressure.value_or(0) / total : 0;
  return std::tuple(amounts, pressure ? std::optional(pressures) : std::nullopt, ph);
}

const Declare equilibrium_tool(
    solve_equilibrium,
    {.name = "solve_equilibrium",
     .discipline = "chemistry",
     .description =
         "The equilibrium composition (ICE table) of up to 40 simultaneous reactions in an ideal "
         "solution or gas: dissociation, complexes, solubility products, gas reactions. Species "
         "marked (l), such as H2O(l), are in excess with activity 1; those marked (s) have "
         "activity 1 while they last. Where H+, H3O+ or OH- takes part, water's own ionisation is "
         "included.",
     .inputs =
         {{"equations", "balanced_equation[]", "", "Such as HA = H+ + A-."},
          {"constants", "equilibrium_constant[]", "", "K for each, on the scale of initial."},
          {"initial", "species_amount[]", "",
           "By species; others start at 0. At constant volume, mol/L (for Kc) or partial pressures "
           "in bar (for Kp). With pressure, mol."},
          {"pressure", "gas_total_pressure", "bar",
           "Only for a gas at constant total pressure; K is then for 1 bar."},
          {"inert_amount", "amount", "mol", "Gas that does not react, with pressure.",
           R"({"default": 0})"},
          {"pkw", "water_pkw", "", "14 at 25 °C; unused if the equations have water's ionisation.",
           R"({"default": 14, "minimum": 0, "maximum": 100})"}},
     .outputs = {{"equilibrium", "species_amount[]"},
                 {"partial_pressures", "partial_pressure[]", "bar"},
                 {"ph", "ph"}},
     .example = R"({"equations": ["N2O4 = 2 NO2"], "constants": [0.15], "initial": {"N2O4": 1},
         "pressure": 1.5})"});

}  // namespace
}  // namespace orrery::toolkits
