#include "toolkits/chemistry/nuclides.hpp"
#include "toolkits/common/constants.hpp"
#include "toolkits/common/eigen_wire.hpp"
#include "toolkits/common/elements.hpp"
#include "toolkits/common/formula.hpp"

namespace orrery::toolkits {
namespace {

constexpr double electron_daltons = constants::electron_mass / constants::dalton;
constexpr int max_formula_atoms = 100'000;

// For consecutive mass numbers: the probability, and the probability times the mean mass.
struct Peak {
  double share = 0;
  double moment = 0;
};
using Pattern = std::vector<Peak>;

Pattern combined(const Pattern& left, const Pattern& right) {
  Pattern both(left.size() + right.size() - 1);
  for (std::size_t i = 0; i < left.size(); ++i) {
    for (std::size_t j = 0; j < right.size(); ++j) {
      both[i + j].share += left[i].share * right[j].share;
      both[i + j].moment += left[i].moment * right[j].share + left[i].share * right[j].moment;
    }
  }
  const auto matters = [](const Peak& peak) { return peak.share > 1e-24; };
  while (!matters(both.back())) both.pop_back();
  return {std::ranges::find_if(both, matters), both.end()};
}

Pattern pattern_of_atom(const std::string& symbol) {
  const double commonest = nuclide_mass(symbol);
  if (symbol == "D") return {{1, commonest}};
  const auto& isotopes = isotopes_of(element_of(symbol));
  Pattern pattern(isotopes.back().mass_number - isotopes[0].mass_number + 1);
  for (const auto& isotope : isotopes) {
    pattern[isotope.mass_number - isotopes[0].mass_number] = {isotope.abundance,
                                                              isotope.abundance * isotope.mass};
  }
  return pattern;
}

Pattern pattern_of(const Composition& composition) {
  Pattern pattern{{1, 0}};
  double atoms = 0;
  for (const auto& [symbol, count] : composition) {
    require(count == std::round(count) && (atoms += count) <= max_formula_atoms,
            "the formula must have whole counts, and at most {} atoms", max_formula_atoms);
    auto power = pattern_of_atom(symbol);
    for (int left = static_cast<int>(count); left > 0; left /= 2) {
      if (left % 2 == 1) pattern = combined(pattern, power);
      if (left > 1) power = combined(power, power);
    }
  }
  return pattern;
}

double monoisotopic_mass(const Composition& composition) {
  double mass = 0;
  for (const auto& [symbol, count] : composition) mass += count * nuclide_mass(symbol);
  return mass;
}

auto isotope_pattern(const std::string& formula, int protons, double threshold) {
  auto ion = parse_species(formula);
  ion.composition["H"] += protons;
  require(ion.composition["H"] >= 0, "the formula has too few hydrogen atoms to lose");
  const int charge = ion.charge + protons;
  const auto per_charge = [&](double mass) {
    return (mass - charge * electron_daltons) / std::max(1, std::abs(charge));
  };
  const auto pattern = pattern_of(ion.composition);
  const double highest = std::ranges::max(pattern, {}, &Peak::share).share;
  std::vector<double> masses, intensities;
  for (const auto& [share, moment] : pattern) {
    if (100 * share / highest < threshold) continue;
    masses.push_back(per_charge(moment / share));
    intensities.push_back(100 * share / highest);
  }
  return std::tuple(per_charge(monoisotopic_mass(ion.composition)), masses, intensities);
}

const Declare isotope_pattern_tool(
    isotope_pattern,
    {.name = "isotope_pattern",
     .discipline = "chemistry",
     .description =
         "The exact monoisotopic mass and the isotope pattern (M, M+1, M+2, …) of a molecule or "
         "ion "
         "of up to 100,000 atoms in a mass spectrum: one centroid peak for each mass number, at "
         "natural abundance, with the highest at 100.",
     .inputs = {{"formula", "chemical_formula", "", "Such as C6H5Cl, or the ion C7H7^+."},
                {"protons", "added_protons", "", "1 for [M+H]+, -1 for [M−H]-.",
                 R"({"default": 0, "minimum": -200, "maximum": 200})"},
                {"threshold", "relative_peak_intensity", "", "The weakest peak listed.",
                 R"({"default": 0.01, "minimum": 1e-9, "maximum": 100})"}},
     .outputs = {{"monoisotopic_mz", "mass_to_charge"},
                 {"mz", "mass_to_charge[]"},
                 {"intensities", "relative_peak_intensity[]"}},
     .example = R"({"formula": "C6H4BrCl"})"});

auto halogen_count_from_cluster(const Vector& observed) {
  constexpr int max_halogens = 10;
  require(observed[0] > 0, "the first peak, M, must be there");
  const Vector measured = observed / observed.maxCoeff();
  std::tuple<int, int, Vector, double> best{0, 0, {}, INFINITY};
  for (int bromine = 0; bromine <= max_halogens; ++bromine) {
    for (int chlorine = 0; chlorine + bromine <= max_halogens; ++chlorine) {
      const auto pattern = pattern_of({{"Br", bromine}, {"Cl", chlorine}});
      Vector expected = Vector::Zero(measured.size());
      for (Eigen::Index peak = 0; peak < expected.size() && 2 * peak < std::ssize(pattern);
           ++peak) {
        expected[peak] = pattern[2 * peak].share;
      }
      expected /= expected.maxCoeff();
      const double misfit = 100 * (expected - measured).norm() / std::sqrt(measured.size());
      if (misfit < std::get<3>(best)) best = {chlorine, bromine, 100 * expected, misfit};
    }
  }
  require(std::get<3>(best) < 10, "no numbers of chlorine and bromine atoms give this cluster");
  return best;
}

const Declare halogen_tool(
    halogen_count_from_cluster,
    {.name = "halogen_count_from_cluster",
     .discipline = "chemistry",
     .stage = Stage::Analysis,
     .description =
         "The numbers of chlorine and bromine atoms, up to 10 in all, that best fit an isotope "
         "cluster "
         "of a mass spectrum, with the expected peaks and the RMS misfit (highest peak 100). "
         "Other elements' isotopes are neglected.",
     .inputs = {{"intensities", "halogen_cluster", "", "Of M, M+2, M+4, …, on any scale.",
                 R"({"minItems": 2, "maxItems": 11, "items": {"type": "number", "minimum": 0}})"}},
     .outputs = {{"chlorine", "atom_count"},
                 {"bromine", "atom_count"},
                 {"expected", "halogen_cluster"},
                 {"misfit", "relative_peak_intensity"}},
     .example = R"({"intensities": [100, 65, 11]})"});

class FormulaSearch {
 public:
  FormulaSearch(const Composition& most, double mass, double tolerance) : tolerance_(tolerance) {
    for (const auto& [symbol, count] : most) {
      const double group = element_of(symbol).group.value_or(0);
      require(group == 1 || group >= 13, "{} has no one usual valence", symbol);
      const double valence = group == 1 ? 1 : group == 13 ? 3 : 18 - group;
      atoms_.push_back({symbol, nuclide_mass(symbol), valence, count});
    }
    std::ranges::sort(atoms_, std::greater(), &Atom::mass);
    extend(0, mass, 2);
  }

  struct Match {
    std::string formula;
    double error;
    double unsaturation;
  };
  std::vector<Match> matches;

 private:
  struct Atom {
    std::string symbol;
    double mass, valence, most, count = 0;
  };

  // `free_bonds` is twice the number of rings and double bonds.
  void extend(std::size_t index, double missing, double free_bonds) {
    require(++steps_ < 20'000'000 && matches.size() < 100'000,
            "there are too many formulas; narrow the elements or the tolerance");
    if (index == atoms_.size()) {
      if (std::abs(missing) > tolerance_ || free_bonds < 0 || std::fmod(free_bonds, 2) != 0) return;
      Composition composition;
      for (const auto& atom : atoms_) {
        if (atom.count > 0) composition[atom.symbol] = atom.count;
      }
      matches.push_back({hill_formula(composition), missing, free_bonds / 2});
      return;
    }
    auto& atom = atoms_[index];
    const bool last = index + 1 == atoms_.size();
    atom.count = last ? std::max(0.0, std::ceil((missing - tolerance_) / atom.mass)) : 0;
    for (; atom.count <= atom.most && atom.count * atom.mass <= missing + tolerance_;
         ++atom.count) {
      extend(index + 1, missing - atom.count * atom.mass,
             free_bonds + atom.count * (atom.valence - 2));
    }
  }

  std::vector<Atom> atoms_;
  double tolerance_;
  int steps_ = 0;
};

auto formula_from_mass(double mz, int protons, double ppm, const std::string& most) {
  constexpr std::size_t max_listed = 50;
  const double ion = mz * std::max(1, std::abs(protons));
  auto matches =
      FormulaSearch(parse_formula(most), ion - protons * (nuclide_mass("H") - electron_daltons),
                    ion * ppm * 1e-6)
          .matches;
  require(!matches.empty(), "no formula within the limits has this mass");
  std::ranges::sort(matches, {}, [](const auto& match) { return std::abs(match.error); });
  std::vector<std::string> formulas;
  std::vector<double> errors, unsaturations;
  for (const auto& match : std::span(matches).first(std::min(max_listed, matches.size()))) {
    formulas.push_back(match.formula);
    errors.push_back(match.error / ion * 1e6);
    unsaturations.push_back(match.unsaturation);
  }
  return std::tuple(static_cast<int>(matches.size()), formulas, errors, unsaturations);
}

const Declare formula_search_tool(
    formula_from_mass,
    {.name = "formula_from_mass",
     .discipline = "chemistry",
     .stage = Stage::Analysis,
     .description =
         "Candidate molecular formulas for an accurate monoisotopic mass (HRMS): the 50 nearest "
         "neutral, closed-shell ones at the elements' lowest usual valences, with their errors "
         "(measured less calculated) and degrees of unsaturation. The nearest need not be the true "
         "one.",
     .inputs = {{"mz", "mass_to_charge", "", "", R"({"minimum": 2, "maximum": 5000})"},
                {"protons", "added_protons", "",
                 "1 for [M+H]+, -1 for [M−H]-, 0 for a neutral mass.",
                 R"({"default": 0, "minimum": -10, "maximum": 10})"},
                {"tolerance_ppm", "mass_tolerance_ppm", "", "",
                 R"({"default": 5, "maximum": 10000})"},
                {"most_atoms", "formula_bounds", "", "The elements allowed, and the most of each.",
                 R"({"default": "C100H200N10O20S2"})"}},
     .outputs = {{"count", "count"},
                 {"formulas", "chemical_formula[]"},
                 {"errors_ppm", "mass_error_ppm[]"},
                 {"unsaturations", "degree_of_unsaturation[]"}},
     .example = R"({"mz": 195.0877, "protons": 1})"});

auto match_peak_lists(const Vector& observed, const Vector& reference, double tolerance,
                      const std::optional<Vector>& observed_heights,
                      const std::optional<Vector>& reference_heights) {
  const auto direction = [](const Vector& positions, const std::optional<Vector>& heights) {
    require(positions.size() <= 2000, "a list has at most 2000 peaks");
    const Vector all = heights.value_or(Vector::Ones(positions.size()));
    require(all.size() == positions.size() && all.maxCoeff() > 0,
            "give an intensity for each peak, and not only zeros");
    return Vector((all / all.maxCoeff()).normalized());
  };
  require(!observed_heights == !reference_heights, "give both lists of intensities, or neither");
  const Vector ours = direction(observed, observed_heights);
  const Vector theirs = direction(reference, reference_heights);
  std::vector<std::tuple<double, int, int>> near;
  for (int i = 0; i < observed.size(); ++i) {
    for (int j = 0; j < reference.size(); ++j) {
      const double gap = std::abs(observed[i] - reference[j]);
      if (gap <= tolerance * (1 + 1e-9)) near.emplace_back(gap, i, j);
    }
  }
  std::ranges::sort(near);
  std::vector<int> partners(observed.size(), -1);
  std::vector<bool> taken(reference.size());
  for (const auto& [gap, i, j] : near) {
    if (partners[i] >= 0 || taken[j]) continue;
    partners[i] = j;
    taken[j] = true;
  }
  std::vector<std::array<double, 2>> pairs;
  std::vector<double> unmatched;
  double cosine = 0;
  for (int i = 0; i < observed.size(); ++i) {
    if (const int j = partners[i]; j >= 0) {
      pairs.push_back({observed[i], reference[j]});
      cosine += ours[i] * theirs[j];
    } else {
      unmatched.push_back(observed[i]);
    }
  }
  return std::tuple(cosine,
                    static_cast<double>(pairs.size()) / static_cast<double>(reference.size()),
                    pairs, unmatched);
}

const Declare match_peaks_tool(
    match_peak_lists,
    {.name = "match_peak_lists",
     .discipline = "chemistry",
     .stage = Stage::Analysis,
     .description = "Compares a spectrum's peaks (mass, infrared, Raman, NMR or diffraction; up to "
                    "2000) with a "
                    "reference list. Pairs them one to one, the nearest first, and gives the "
                    "cosine similarity "
                    "and the share of reference peaks found.",
     .inputs = {{"observed", "spectral_position[]", "", "Positions, in any one unit."},
                {"reference", "spectral_position[]"},
                {"tolerance", "peak_tolerance", "", "In the same unit."},
                {"observed_intensities", "relative_peak_intensity[]"},
                {"reference_intensities", "relative_peak_intensity[]"}},
     .outputs = {{"cosine_similarity", "spectral_similarity"},
                 {"fraction_found", "spectral_similarity"},
                 {"pairs", "spectral_position[][]"},
                 {"unmatched", "spectral_position[]"}},
     .example =
         R"({"observed": [43.02, 58.04, 71.1], "reference": [15.02, 43.018, 58.042], "tolerance": 0.01})"});

}  // namespace
}  // namespace orrery::toolkits
