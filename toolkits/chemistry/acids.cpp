#include "toolkits/common/numerics.hpp"

namespace orrery::toolkits {
namespace {

using std::numbers::ln10;

constexpr int max_protons = 12;
constexpr int max_solutes = 50;

struct Solute {
  In<"mol/L"> concentration;
  std::vector<double> pka;
  std::optional<int> protons_removed;
};

struct Solution {
  std::vector<Solute> solutes;
  double strong_acid = 0;  // less strong base
  double pkw = 14;

  void check() const {
    require(std::ssize(solutes) <= max_solutes, "there may be at most {} solutes", max_solutes);
    for (const auto& [concentration, pka, removed] : solutes) {
      require(concentration >= 0, "a concentration cannot be negative");
      require(std::ssize(pka) <= max_protons &&
                  std::ranges::all_of(pka, [](double value) { return std::abs(value) <= 20; }),
              "a solute has at most {} pKa values, from -20 to 20", max_protons);
      require(std::ranges::is_sorted(pka), "list pKa values from the lowest up");
      require(removed.value_or(0) >= 0 && removed.value_or(0) <= std::ssize(pka),
              "protons_removed must be from 0 to the number of pKa values");
    }
  }

  // The share of each form, from the fully protonated one on.
  static Vector fractions(const Solute& solute, double ph) {
    Vector shares = Vector::Zero(std::ssize(solute.pka) + 1);
    for (int lost = 1; lost < shares.size(); ++lost) {
      shares[lost] = shares[lost - 1] + ln10 * (ph - solute.pka[lost - 1]);
    }
    shares = (shares.array() - shares.maxCoeff()).exp();
    return shares / shares.sum();
  }

  // Protons released less those found free, which rises with pH, and its slope.
  std::pair<double, double> balance(double ph) const {
    const double hydrogen = std::exp(-ln10 * ph);
    const double hydroxide = std::exp(ln10 * (ph - pkw));
    double released = strong_acid + hydroxide - hydrogen;
    double slope = hydrogen + hydroxide;
    for (const auto& solute : solutes) {
      const Vector shares = fractions(solute, ph);
      double mean = 0;
      double square = 0;
      for (int form = 0; form < shares.size(); ++form) {
        const int lost = form - solute.protons_removed.value_or(0);
        mean += shares[form] * lost;
        square += shares[form] * lost * lost;
      }
      released += solute.concentration * mean;
      slope += solute.concentration * (square - mean * mean);
    }
    return {released, ln10 * slope};
  }

  double ph() const {
    const auto root = root_between([&](double ph) { return balance(ph).first; }, -1.5, pkw + 1.5);
    if (!root) throw bad_input("no aqueous solution is so concentrated");
    return *root;
  }
};

constexpr Input pkw_input{"pkw", "water_pkw", "", "14 at 25 °C.",
                          R"({"default": 14, "minimum": 10, "maximum": 16})"};
constexpr Input strong_acid_input{"strong_acid", "strong_electrolyte_concentration", "mol/L",
                                  "Added H+.", R"({"default": 0})"};
constexpr Input strong_base_input{"strong_base", "strong_electrolyte_concentration", "mol/L",
                                  "Added OH-.", R"({"default": 0})"};

std::tuple<double, double, double> buffer_ph(double pka, double acid, double base,
                                             double strong_acid, double strong_base, double pkw) {
  const Solution solution{{{{acid}, {pka}, 0}, {{base}, {pka}, 1}}, strong_acid - strong_base, pkw};
  solution.check();
  const double ph = solution.ph();
  return {ph, Solution::fractions(solution.solutes[0], ph)[1], solution.balance(ph).second};
}

const Declare buffer_tool(
    buffer_ph,
    {.name = "buffer_ph",
     .discipline = "chemistry",
     .description =
         "The pH and buffer capacity of a weak acid, a weak base or a buffer of both, after any "
         "strong acid or base is added. It solves the exact proton balance, to which "
         "Henderson-Hasselbalch is an approximation, with activity coefficients of 1.",
     .inputs = {{"pka", "pka", "", "Of the acid form; for a base, pKw − pKb."},
                {"acid_concentration", "concentration", "mol/L", "HA or BH+, as mixed.",
                 R"({"default": 0})"},
                {"base_concentration", "concentration", "mol/L", "A- or B, as mixed.",
                 R"({"default": 0})"},
                strong_acid_input,
                strong_base_input,
                pkw_input},
     .outputs = {{"ph", "ph"},
                 {"fraction_deprotonated", "species_fraction"},
                 {"buffer_capacity", "buffer_capacity", "mol/L"}},
     .example = R"({"pka": 4.76, "acid_concentration": 0.1, "base_concentration": 0.15})"});

auto acid_base_speciation(const std::vector<Solute>& solutes, double strong_acid,
                          double strong_base, Given fixed_ph, double pkw) {
  const Solution solution{solutes, strong_acid - strong_base, pkw};
  solution.check();
  const double ph = fixed_ph ? *fixed_ph : solution.ph();
  std::vector<Vector> fractions, concentrations;
  for (const auto& solute : solutes) {
    fractions.push_back(Solution::fractions(solute, ph));
    concentrations.emplace_back(fractions.back() * solute.concentration.value);
  }
  const auto [needed, capacity] = solution.balance(ph);
  return std::tuple(ph, fractions, concentrations, capacity, fixed_ph ? Given(needed) : Given());
}

const Declare speciation_tool(
    acid_base_speciation,
    {.name = "acid_base_speciation",
     .discipline = "chemistry",
     .description =
         "The pH of a mixture of up to 50 polyprotic acids, bases and their salts in water, and "
         "the share of each form, most protonated first, with activity coefficients of 1. Given a "
         "pH, the shares there and the strong base (negative: acid) that it takes.",
     .inputs =
         {{"solutes", "acid_base_solute[]", "",
           "pka is of the fully protonated form. protons_removed says which form was dissolved: 0 "
           "(default) for H3PO4 or NH4Cl, 1 for NH3 or NaHCO3, 2 for Na2HPO4.",
           R"({"default": []})"},
          strong_acid_input,
          strong_base_input,
          {"ph", "ph", "", "If it is fixed.", R"({"minimum": -2, "maximum": 16})"},
          pkw_input},
     .outputs = {{"ph", "ph"},
                 {"fractions", "species_fraction[][]"},
                 {"concentrations", "concentration[][]", "mol/L"},
                 {"buffer_capacity", "buffer_capacity", "mol/L"},
                 {"base_needed", "base_demand", "mol/L"}},
     .example =
         R"({"solutes": [{"concentration": 0.05, "pka": [6.35, 10.33], "protons_removed": 1}]})"});

enum class Titrant { Base, Acid };
constexpr auto names(Titrant) {
  return std::array<std::string_view, 2>{"strong_base", "strong_acid"};
}

auto titration_curve(const std::vector<double>& pka, double concentration, double volume,
                     double titrant_concentration, Titrant titrant,
                     const std::optional<Vector>& volumes, double pkw) {
  require(concentration > 0 && titrant_concentration > 0, "both concentrations must be positive");
  const int protons = static_cast<int>(pka.size());
  const double sign = titrant == Titrant::Acid ? 1 : -1;
  Solution solution{{{{}, pka, titrant == Titrant::Acid ? protons : 0}}, 0, pkw};
  solution.check();
  const auto ph_at = [&](double added) {
    const double analyte = concentration * volume / (volume + added);
    solution.solutes[0].concentration = {analyte};
    solution.strong_acid =
        sign * (titrant_concentration * added / (volume + added) - (pka.empty() ? analyte : 0));
    return solution.ph();
  };
  const int steps = std::max(protons, 1);
  const double step = concentration * volume / titrant_concentration;
  require(std::isfinite(step * (steps + 1)), "the titrant is too dilute");
  const Vector ends = Vector::LinSpaced(steps, step, step * steps);
  const Vector added =
      volumes.value_or(Vector::LinSpaced(40 * (steps + 1) + 1, 0, step * (steps + 1)));
  return std::tuple(ends, Vector(ends.unaryExpr(ph_at)), added, Vector(added.unaryExpr(ph_at)));
}

const Declare titration_tool(
    titration_curve,
    {.name = "titration_curve",
     .discipline = "chemistry",
     .description =
         "The pH during the titration of an acid by a strong base, or of a base by a strong acid, "
         "and the equivalence points: the exact proton balance with dilution, and activity "
         "coefficients of 1.",
     .inputs = {{"pka", "pka[]", "",
                 "Of the analyte, or of a base's conjugate acid; [] if it is strong."},
                {"concentration", "concentration", "mol/L", "Of the analyte."},
                {"volume", "solution_volume", "mL", "Of the analyte."},
                {"titrant_concentration", "concentration", "mol/L"},
                {"titrant", "choice", "", "", R"({"default": "strong_base"})"},
                {"titrant_volumes", "titrant_volume[]", "mL", "By default, the whole curve.",
                 R"({"maxItems": 10000})"},
                pkw_input},
     .outputs = {{"equivalence_volumes", "titrant_volume[]", "mL"},
                 {"equivalence_ph", "ph[]"},
                 {"titrant_volumes", "titrant_volume[]", "mL"},
                 {"ph", "ph[]"}},
     .example =
         R"({"pka": [4.76], "concentration": 0.1, "volume": 25, "titrant_concentration": 0.1})"});

}  // namespace
}  // namespace orrery::toolkits
