#include "toolkits/physics/atomic/angular.hpp"

#include <bit>
#include <charconv>
#include <cmath>

#include "base/text.hpp"
#include "toolkits/declare.hpp"

namespace orrery::toolkits::atomic {
namespace {

// Racah's alternating sums keep nine digits up to here.
constexpr double max_momentum = 50;

// Of half the argument.
long double factorial(int twice) {
  static const auto table = [] {
    std::vector<long double> all{1};
    for (int n = 1; n <= 8 * max_momentum; ++n) all.push_back(all.back() * n);
    return all;
  }();
  return table[twice / 2];
}

// -1 to the power of half the argument.
int sign(int twice) { return twice % 4 == 0 ? 1 : -1; }

long double triangle_factor(int a, int b, int c) {
  return std::sqrt(factorial(a + b - c) * factorial(a - b + c) * factorial(b + c - a) /
                   factorial(a + b + c + 2));
}

double wigner_6j(int a, int b, int c, int d, int e, int f) {
  long double scale = 1, sum = 0;
  for (const auto& [x, y, z] : {std::array{a, b, c}, {a, e, f}, {d, b, f}, {d, e, c}}) {
    if (!is_triangle(x, y, z)) return 0;
    scale *= triangle_factor(x, y, z);
  }
  const std::array lows{a + b + c, a + e + f, d + b + f, d + e + c};
  const std::array highs{a + b + d + e, b + c + e + f, a + c + d + f};
  for (int k = std::ranges::max(lows); k <= std::ranges::min(highs); k += 2) {
    long double term = sign(k) * factorial(k + 2);
    for (const int low : lows) term /= factorial(k - low);
    for (const int high : highs) term /= factorial(high - k);
    sum += term;
  }
  return static_cast<double>(scale * sum);
}

double wigner_9j(const std::vector<int>& j) {
  double sum = 0;
  for (int x = std::abs(j[0] - j[8]); x <= j[0] + j[8]; x += 2) {
    sum += sign(2 * x) * (x + 1) * wigner_6j(j[0], j[3], j[6], j[7], j[8], x) *
           wigner_6j(j[1], j[4], j[7], j[3], x, j[5]) * wigner_6j(j[2], j[5], j[8], x, j[0], j[1]);
  }
  return sum;
}

double clebsch_gordan(int j1, int j2, int j, int m1, int m2, int m) {
  return sign(j1 - j2 + m) * std::sqrt(j + 1) * wigner_3j(j1, j2, j, m1, m2, -m);
}

void require_projection(int j, int m) {
  require(std::abs(m) <= j && (j + m) % 2 == 0, "{} is no projection of {}", m / 2.0, j / 2.0);
}

enum class Symbol { ClebschGordan, ThreeJ, SixJ, NineJ };
constexpr auto names(Symbol) { return std::array{"clebsch_gordan", "3j", "6j", "9j"}; }

std::tuple<double, double> wigner_symbol(Symbol symbol, const std::vector<double>& momenta,
                                         const std::vector<double>& projections) {
  std::vector<int> j, m;
  for (const double value : momenta) j.push_back(doubled(value, "each j"));
  for (const double value : projections) m.push_back(doubled(value, "each m"));
  const std::size_t wanted = symbol == Symbol::NineJ ? 9 : symbol == Symbol::SixJ ? 6 : 3;
  require(j.size() == wanted && m.size() == (wanted == 3 ? 3 : 0),
          "{} takes {} values of j and {} of m", name_of(symbol), wanted, wanted == 3 ? 3 : 0);
  for (std::size_t n = 0; n < m.size(); ++n) require_projection(j[n], m[n]);
  const double value = wanted == 9   ? wigner_9j(j)
                       : wanted == 6 ? wigner_6j(j[0], j[1], j[2], j[3], j[4], j[5])
                                     : (symbol == Symbol::ThreeJ ? wigner_3j : clebsch_gordan)(
                                           j[0], j[1], j[2], m[0], m[1], m[2]);
  return {value + 0.0, value * value};
}

const Declare symbol_tool(
    wigner_symbol,
    {.name = "wigner_symbol",
     .discipline = "physics",
     .description = "A Clebsch-Gordan coefficient <j1 m1 j2 m2|J M> (Condon-Shortley phase) or a "
                    "Wigner 3j, 6j or 9j symbol, and its square, for angular momenta up to 50.",
     .inputs = {{"symbol", "wigner_symbol_kind"},
                {"j", "angular_quantum_number[]", "",
                 "[j1, j2, J], or the symbol's rows in order."},
                {"m", "magnetic_quantum_number[]", "", "[m1, m2, M], or a 3j symbol's lower row.",
                 R"({"default": []})"}},
     .outputs = {{"value", "coupling_coefficient"}, {"squared", "probability"}},
     .example = R"({"symbol": "clebsch_gordan", "j": [1, 0.5, 1.5], "m": [0, 0.5, 0.5]})"});

struct Component {
  double total, projection, m1, m2, coefficient;
};

std::tuple<std::vector<double>, std::vector<Component>> couple(double first, double second,
                                                               Given projection) {
  const int j1 = doubled(first, "j1"), j2 = doubled(second, "j2");
  const int chosen =
      doubled(projection.value_or(first + second - std::floor(first + second)), "projection");
  require_projection(j1 + j2, chosen);
  require(projection || (j1 + 1) * (j2 + 1) <= 256, "for momenta so large, give a projection");
  std::vector<double> totals;
  std::vector<Component> components;
  for (int j = j1 + j2; j >= std::abs(j1 - j2); j -= 2) {
    totals.push_back(j / 2.0);
    for (int m = j; m >= -j; m -= 2) {
      if (projection && m != chosen) continue;
      for (int m1 = std::min(j1, m + j2); m1 >= std::max(-j1, m - j2); m1 -= 2)
        components.push_back(
            {j / 2.0, m / 2.0, m1 / 2.0, (m - m1) / 2.0, clebsch_gordan(j1, j2, j, m1, m - m1, m)});
    }
  }
  return {totals, components};
}

const Declare couple_tool(
    couple,
    {.name = "couple_angular_momenta",
     .discipline = "physics",
     .description = "Adds two angular momenta or spins, each up to 50: the allowed totals J, and "
                    "the table of Clebsch-Gordan coefficients of each |J M> in the states |m1 m2>.",
     .inputs = {{"j1", "angular_quantum_number"},
                {"j2", "angular_quantum_number"},
                {"projection", "magnetic_quantum_number", "", "Only this M."}},
     .outputs = {{"totals", "angular_quantum_number[]"}, {"components", "table"}},
     .example = R"({"j1": 1, "j2": 0.5, "projection": 0.5})"});

// How many microstates have each M_L and doubled M_S.
using Census = std::map<std::pair<int, int>, double>;

Census with_subshell(const Census& before, int l, int electrons) {
  Census own, after;
  for (unsigned filled = 0; filled < 1U << (4 * l + 2); ++filled) {
    if (std::popcount(filled) != electrons) continue;
    std::pair sums{0, 0};
    for (int place = 0; place < 4 * l + 2; ++place) {
      if (filled >> place & 1)
        sums = {sums.first + place / 2 - l, sums.second + (place % 2 ? 1 : -1)};
    }
    ++own[sums];
  }
  for (const auto& [a, many] : before) {
    for (const auto& [b, more] : own)
      after[{a.first + b.first, a.second + b.second}] += many * more;
  }
  return after;
}

std::string term_name(int l, int twice_spin) {
  constexpr std::string_view letters = "SPDFGHIKLMNOQRTUVWXYZ";
  return l < std::ssize(letters) ? fmt::format("{}{}", twice_spin + 1, letters[l])
                                 : fmt::format("{}[{}]", twice_spin + 1, l);
}

std::tuple<std::map<std::string, int>, int, std::string, double, double, Given> term_symbols(
    const std::string& configuration) {
  Census census{{{0, 0}, 1}};
  int open = 0;
  double microstates = 1;
  bool inverted = false;
  std::vector<std::string_view> seen;
  const auto plain = collapse_space(replace_all(configuration, "^", ""));
  for (const auto word : split(plain, ' ')) {
    if (std::ranges::contains(std::array{"[He]", "[Ne]", "[Ar]", "[Kr]", "[Xe]", "[Rn]"}, word))
      continue;
    const auto place = word.find_first_not_of("0123456789");
    const auto l =
        place < word.size() ? static_cast<int>(std::string_view("spdf").find(word[place])) : -1;
    int electrons = 1;
    const char* end = word.data() + word.size();
    require(l >= 0 &&
                (place + 1 == word.size() ||
                 std::from_chars(&word[place + 1], end, electrons).ptr == end) &&
                word.size() < 6,
            "\"{}\" is no subshell such as 2p3: separate s, p, d and f subshells by spaces",
            clip(word, 30));
    require(electrons >= 0 && electrons <= 4 * l + 2, "{} holds at most {} electrons",
            word.substr(0, place + 1), 4 * l + 2);
    require(!std::ranges::contains(seen, word.substr(0, place + 1)), "{} is listed twice",
            word.substr(0, place + 1));
    seen.push_back(word.substr(0, place + 1));
    if (electrons % (4 * l + 2) == 0) continue;
    require(++open <= 4, "at most four subshells may be open");
    census = with_subshell(census, l, electrons);
    for (int n = 0; n < electrons; ++n) microstates = microstates * (4 * l + 2 - n) / (n + 1);
    inverted = electrons > 2 * l + 1;
  }
  require(!plain.empty() && microstates < 2e9,
          "the configuration is empty, or has over 2e9 microstates");
  const auto at = [&](int l, int s) { return census.contains({l, s}) ? census[{l, s}] : 0; };
  std::map<std::string, int> terms;
  std::pair lowest{0, 0};  // doubled spin, and L
  for (const auto& [key, many] : census) {
    const auto [l, s] = key;
    const double count = many - at(l + 1, s) - at(l, s + 2) + at(l + 1, s + 2);
    if (l < 0 || s < 0 || count == 0) continue;
    terms[term_name(l, s)] = static_cast<int>(count);
    lowest = std::max(lowest, {s, l});
  }
  const auto [s, l] = lowest;
  const int j = inverted ? 2 * l + s : std::abs(2 * l - s);
  // Hund's third rule speaks of one open subshell.
  const bool known = open < 2 || l == 0;
  const auto level = j % 2 ? fmt::format("{}/2", j) : fmt::format("{}", j / 2);
  return {terms, static_cast<int>(microstates),   term_name(l, s) + (known ? level : ""), s / 2.0,
          l,     known ? Given(j / 2.0) : Given()};
}

const Declare term_tool(
    term_symbols,
    {.name = "term_symbols",
     .discipline = "physics",
     .description = "The Russell-Saunders (LS) term symbols of an atom's electron configuration "
                    "with how often each occurs, the number of microstates, and the ground term by "
                    "Hund's rules, with its J where they fix it. Up to four open subshells.",
     .inputs = {{"configuration", "subshell_configuration", "",
                 "Such as \"1s2 2s2 2p3\" or \"3d7\"."}},
     .outputs = {{"terms", "table"},
                 {"microstates", "level_degeneracy"},
                 {"ground_term", "term_symbol"},
                 {"spin", "spin_quantum_number"},
                 {"orbital", "orbital_quantum_number"},
                 {"total", "angular_quantum_number"}},
     .example = R"({"configuration": "[Ar] 3d7 4s2"})"});

}  // namespace

int doubled(double value, std::string_view name) {
  require(std::abs(value) <= max_momentum && 2 * value == std::round(2 * value),
          "{} must be a multiple of 1/2 up to {}, not {}", name, max_momentum, value);
  return static_cast<int>(2 * value);
}

bool is_triangle(int a, int b, int c) {
  return c >= std::abs(a - b) && c <= a + b && (a + b + c) % 2 == 0;
}

double wigner_3j(int j1, int j2, int j3, int m1, int m2, int m3) {
  if (m1 + m2 + m3 != 0 || !is_triangle(j1, j2, j3)) return 0;
  long double scale = triangle_factor(j1, j2, j3), sum = 0;
  for (const auto& [j, m] : {std::pair{j1, m1}, {j2, m2}, {j3, m3}}) {
    if (std::abs(m) > j) return 0;
    scale *= std::sqrt(factorial(j + m) * factorial(j - m));
  }
  const std::array lows{0, j2 - j3 - m1, j1 - j3 + m2}, highs{j1 + j2 - j3, j1 - m1, j2 + m2};
  for (int k = std::ranges::max(lows); k <= std::ranges::min(highs); k += 2) {
    long double term = sign(k);
    for (std::size_t n = 0; n < 3; ++n) term /= factorial(k - lows[n]) * factorial(highs[n] - k);
    sum += term;
  }
  return static_cast<double>(sign(j1 - j2 - m3) * scale * sum);
}

}  // namespace orrery::toolkits::atomic
