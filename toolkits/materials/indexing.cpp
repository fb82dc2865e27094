// Indexing by trial. In a cubic, tetragonal or hexagonal lattice a line has Q = 1/d² = A m + C l²,
// for a whole number m. Each guess at the lowest lines gives A and C, which are refined as higher
// lines join. The winner is the cell least likely to have matched by chance.
#include <numeric>

#include "toolkits/materials/cell.hpp"

namespace orrery::toolkits {
namespace {

enum class Search { Any, Cubic, Tetragonal, Hexagonal };
constexpr auto names(Search) { return std::array{"any", "cubic", "tetragonal", "hexagonal"}; }

constexpr int max_index = 24;
constexpr int max_m = max_index * max_index;
constexpr int max_lines_per_peak = 6;
constexpr std::size_t max_alternatives = 3;

struct Line {
  int m = 0;
  int l = 0;  // always 0 if cubic
};

struct Bravais {
  Bravais(Search given, char letter) : system(given), centring(letter), indices(max_m + 1) {
    for (int h = 0; h <= max_index; ++h) {
      for (int k = 0; k <= h; ++k) {
        for (int l = 0; l <= (system == Search::Cubic ? k : 0); ++l) {
          const int m = h * h + k * k + l * l + (system == Search::Hexagonal ? h * k : 0);
          if (m <= max_m) indices[m] = {h, k, l};
        }
      }
    }
  }

  bool has(Line line) const {
    const auto [m, l] = line;
    if (m < 0 || m > max_m || m + l == 0 || !indices[m]) return false;
    if (centring == 'I') return (m + l) % 2 == 0;
    if (centring == 'F') return m % 4 == 0 || m % 8 == 3;
    return centring == 'P' || (m % 3 == 0) == (l % 3 == 0);
  }

  Miller miller(Line line) const {
    auto [h, k, l] = indices[line.m].value_or(Miller());
    l += line.l;
    return centring == 'R' && (k - h + l) % 3 != 0 ? Miller{k, h, l} : Miller{h, k, l};
  }

  Search system;
  char centring;
  std::vector<std::optional<Miller>> indices;  // by m
};

struct Peak {
  double q;
  double q_per_degree;
};

struct Solution {
  const Bravais* bravais;
  double a_term;
  double c_term;  // 0 if cubic
  std::vector<Line> lines;
  double worst_miss = 0;  // in degrees
  double log_chance = 0;

  double q(Line line) const { return a_term * line.m + c_term * line.l * line.l; }
  int highest_l(double limit) const {
    return c_term == 0
               ? 0
               : static_cast<int>(std::min<double>(std::sqrt(limit / c_term), 4 * max_index));
  }
  Cell cell() const {
    const bool hexagonal = bravais->system == Search::Hexagonal;
    const Positive<"Å"> a{std::sqrt((hexagonal ? 4.0 / 3 : 1) / a_term)};
    const Positive<"deg"> right{90};
    return {a,     a,     c_term == 0 ? a : Positive<"Å">{1 / std::sqrt(c_term)},
            right, right, hexagonal ? Positive<"deg">{120} : right};
  }
};

std::optional<Line> nearest_line(const Solution& solution, Peak peak, double tolerance) {
  std::optional<Line> nearest;
  double least = tolerance * peak.q_per_degree;
  for (int l = 0, last = solution.highest_l(peak.q + least); l <= last; ++l) {
    const double m = std::clamp((peak.q - solution.q({0, l})) / solution.a_term, -1.0, max_m + 1.0);
    const Line line{static_cast<int>(std::lround(m)), l};
    const double miss = std::abs(solution.q(line) - peak.q);
    if (miss >= least || !solution.bravais->has(line)) continue;
    // Of lines that coincide, the one with the lowest l.
    least = miss - 1e-9 * peak.q;
    nearest = line;
  }
  return nearest;
}

// Gives every peak a line, refitting after each. False if one has none, or the fit is undetermined.
bool assign_lines(Solution& solution, const std::vector<Peak>& peaks, double tolerance) {
  Eigen::Matrix2d normal = Eigen::Matrix2d::Zero();
  Eigen::Vector2d right = Eigen::Vector2d::Zero();
  bool determined = false;
  solution.lines.clear();
  for (const Peak& peak : peaks) {
    // Until low lines have fixed the cell well, its error grows with the angle.
    const auto line = nearest_line(solution, peak, 3 * tolerance);
    if (!line) return false;
    solution.lines.push_back(*line);
    const Eigen::Vector2d row = Eigen::Vector2d(line->m, line->l * line->l) / peak.q_per_degree;
    normal += row * row.transpose();
    right += row * peak.q / peak.q_per_degree;
    const double determinant = normal(0, 0) * normal(1, 1) - normal(0, 1) * normal(0, 1);
    if (solution.bravais->system == Search::Cubic) {
      solution.a_term = right[0] / normal(0, 0);
      determined = true;
    } else if (determinant > 1e-9 * normal(0, 0) * normal(1, 1)) {
      solution.a_term = (right[0] * normal(1, 1) - right[1] * normal(0, 1)) / determinant;
      solution.c_term = (right[1] * normal(0, 0) - right[0] * normal(0, 1)) / determinant;
      if (solution.a_term <= 0 || solution.c_term <= 0) return false;
      determined = true;
    }
  }
  return determined;
}

// The distinct lines up to the last peak's.
double line_count(const Solution& solution) {
  const double limit = solution.q(solution.lines.back()) * (1 + 1e-9);
  std::vector<double> all;
  for (int l = 0, last = solution.highest_l(limit); l <= last; ++l) {
    for (int m = 0; m <= max_m && solution.q({m, l}) <= limit; ++m) {
      if (solution.bravais->has({m, l})) all.push_back(solution.q({m, l}));
    }
  }
  std::ranges::sort(all);
  const auto repeats =
      std::ranges::unique(all, [](double x, double y) { return y - x < 1e-5 * y; });
  return static_cast<double>(all.size() - repeats.size());
}

bool is_convincing(Solution& solution, const std::vector<Peak>& peaks, double tolerance) {
  if (!assign_lines(solution, peaks, tolerance)) return false;
  for (std::size_t index = 0; index < peaks.size(); ++index) {
    const double miss = std::abs(solution.q(solution.lines[index]) - peaks[index].q);
    solution.worst_miss = std::max(solution.worst_miss, miss / peaks[index].q_per_degree);
  }
  if (solution.worst_miss > tolerance) return false;
  const double lines = line_count(solution);
  const auto count = static_cast<double>(peaks.size());
  // A random peak is this likely to lie so near a line. Each parameter fits one peak for free,
  // and a second parameter brings about a hundred times the trials.
  const double window =
      2 * std::max(solution.worst_miss, tolerance / 4) * peaks.back().q_per_degree;
  const double chance = lines * window / peaks.back().q;
  const bool cubic = solution.bravais->system == Search::Cubic;
  solution.log_chance = (count - (cubic ? 1 : 2)) * std::log(chance) + std::log(cubic ? 10 : 1000);
  // The lines of a large cell lie so close that they fit almost any pattern of lower symmetry.
  return chance < 0.15 && lines <= max_lines_per_peak * count &&
         solution.log_chance < std::log(0.02);
}

void try_lattice(const Bravais& bravais, const std::vector<Peak>& peaks, double tolerance,
                 std::vector<Solution>& found) {
  const auto attempt = [&](double a_term, double c_term) {
    Solution solution{&bravais, a_term, c_term};
    if (is_convincing(solution, peaks, tolerance)) found.push_back(std::move(solution));
  };
  if (bravais.system == Search::Cubic) {
    for (int m = 1; m <= 32; ++m) {
      if (bravais.has({m, 0})) attempt(peaks[0].q / m, 0);
    }
    return;
  }
  std::vector<Line> low;
  for (int m = 0; m <= 5; ++m) {
    for (int l = 0; l <= 6; ++l) {
      if (bravais.has({m, l})) low.push_back({m, l});
    }
  }
  for (std::size_t second = 1; second < std::min<std::size_t>(peaks.size(), 5); ++second) {
    for (const auto [m1, l1] : low) {
      for (const auto [m2, l2] : low) {
        const int determinant = m1 * l2 * l2 - m2 * l1 * l1;
        if (determinant == 0) continue;
        const double a_term = (peaks[0].q * l2 * l2 - peaks[second].q * l1 * l1) / determinant;
        const double c_term = (peaks[second].q * m1 - peaks[0].q * m2) / determinant;
        if (a_term > 0 && c_term > 0) attempt(a_term, c_term);
      }
    }
  }
}

std::string summary(const Solution& solution) {
  const Cell cell = solution.cell();
  auto text = fmt::format("{} {}, a = {:.3f} Å", name_of(solution.bravais->system),
                          solution.bravais->centring, cell.a.value);
  return solution.c_term == 0
             ? text
             : fmt::format("{}, c = {:.3f} Å", text, cell.c.value_or(cell.a).value);
}

using Indexed = std::tuple<std::string, std::string, Cell, double, std::vector<Miller>, double,
                           std::vector<std::string>, double>;

Indexed index_pattern(const std::vector<double>& angles, double wavelength, Search search,
                      double tolerance) {
  // Centred ones first: six body-centred lines also fit a smaller primitive cell, which is rarer.
  static const std::array<Bravais, 7> lattices{{{Search::Cubic, 'F'},
                                                {Search::Cubic, 'I'},
                                                {Search::Cubic, 'P'},
                                                {Search::Hexagonal, 'P'},
                                                {Search::Hexagonal, 'R'},
                                                {Search::Tetragonal, 'I'},
                                                {Search::Tetragonal, 'P'}}};
  std::vector<std::size_t> order(angles.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) { return angles[index]; });
  std::vector<Peak> peaks;
  for (const auto index : order) {
    require(angles[index] > 0.01 && angles[index] < 179, "2θ of {:g}° is out of range",
            angles[index]);
    const double q = inverse_square_spacing(angles[index], wavelength);
    require(std::isnormal(q), "the wavelength is out of range");
    require(peaks.empty() || q > peaks.back().q, "the peak at {:g}° is given twice", angles[index]);
    peaks.push_back({q, q * radians_per_degree / std::tan(angles[index] / 2 * radians_per_degree)});
  }
  std::vector<Solution> found;
  for (const auto& bravais : lattices) {
    if (search == Search::Any || search == bravais.system)
      try_lattice(bravais, peaks, tolerance, found);
  }
  require(!found.empty(),
          "no {} cell explains all these peaks within {:g}° better than chance would. Check the "
          "wavelength, leave out other phases' peaks, or give more peaks or a wider tolerance",
          search == Search::Any ? "cubic, tetragonal or hexagonal" : name_of(search), tolerance);
  std::ranges::stable_sort(found, {},
                           [](const Solution& one) { return std::round(one.log_chance * 1e3); });

  const Solution& best = found.front();
  std::vector<std::string> rivals;
  for (const auto& other : found) {
    if (other.log_chance > best.log_chance + std::log(100) || rivals.size() == max_alternatives)
      break;
    if (auto text = summary(other); text != summary(best) && !std::ranges::contains(rivals, text))
      rivals.push_back(std::move(text));
  }
  std::vector<Miller> indices(angles.size());
  for (std::size_t peak = 0; peak < order.size(); ++peak)
    indices[order[peak]] = best.bravais->miller(best.lines[peak]);
  return {std::string(name_of(best.bravais->system)),
          std::string(1, best.bravais->centring),
          best.cell(),
          best.cell().a,
          indices,
          best.worst_miss,
          rivals,
          wavelength};
}

const Declare index_tool(
    index_pattern,
    {.name = "index_powder_pattern",
     .discipline = "materials",
     .stage = Stage::Analysis,
     .description =
         "Indexes 3 to 100 powder XRD peaks of one phase, from the lowest angle on: finds "
         "the cubic, tetragonal or hexagonal lattice, its centring (P, I = bcc, F = fcc, R), "
         "the lattice parameter and each peak's Miller indices. Positions alone may fit "
         "other cells nearly as well; those are listed as alternatives.",
     .inputs = {{"two_theta", "two_theta[]", "deg", "", R"({"minItems": 3, "maxItems": 100})"},
                {"wavelength", "xray_wavelength", "Å", wavelength_help, copper_wavelength},
                {"system", "choice", "", "", R"({"default": "any"})"},
                {"tolerance", "diffraction_width", "deg", "The largest error of a 2θ.",
                 R"({"default": 0.1, "maximum": 1})"}},
     .outputs = {{"system", "crystal_system"},
                 {"centring", "text"},
                 {"cell", "unit_cell"},
                 {"a", "lattice_parameter", "Å"},
                 {"hkl", "miller_indices[]"},
                 {"largest_miss", "angle", "deg"},
                 {"alternatives", "text[]"},
                 {"wavelength", "xray_wavelength", "Å"}},
     .example = R"({"two_theta": [38.47, 44.72, 65.10, 78.23, 82.44]})"});

}  // namespace
}  // namespace orrery::toolkits
