#include <cmath>

#include "toolkits/common/constants.hpp"
#include "toolkits/common/eigen_wire.hpp"

namespace orrery::toolkits::atomic {
namespace {

using std::numbers::ln2;

std::tuple<double, double, double, double, double, Given, Given> radioactive_decay(
    Given half_life, Given lifetime, Given time, Given fraction, Given nuclei) {
  require(!half_life || !lifetime, "give half_life or mean_lifetime, not both");
  if (half_life) lifetime = *half_life / ln2;
  require_given(2, "half_life (or mean_lifetime), time and remaining_fraction", lifetime, time,
                fraction);
  if (!lifetime) lifetime = -*time / std::log(*fraction);
  if (!time) time = -*lifetime * std::log(*fraction);
  if (!fraction) fraction = std::exp(-*time / *lifetime);
  return {*lifetime * ln2,
          *lifetime,
          1 / *lifetime,
          *time,
          *fraction,
          nuclei.transform([&](double n) { return n / *lifetime; }),
          nuclei.transform([&](double n) { return n * *fraction / *lifetime; })};
}

const Declare decay_tool(
    radioactive_decay,
    {.name = "radioactive_decay",
     .discipline = "physics",
     .description = "Exponential radioactive decay and radiometric dating: from two of the "
                    "half-life (or mean lifetime), the time and the remaining fraction, gives the "
                    "third, the decay constant and the activity.",
     .inputs = {{"half_life", "half_life", "s"},
                {"mean_lifetime", "mean_lifetime", "s"},
                {"time", "duration", "s"},
                {"remaining_fraction", "surviving_fraction", "", "",
                 R"({"exclusiveMinimum": 0, "exclusiveMaximum": 1})"},
                {"nuclei", "nucleus_count", "", "At the start."}},
     .outputs = {{"half_life", "half_life", "s"},
                 {"mean_lifetime", "mean_lifetime", "s"},
                 {"decay_constant", "rate_constant", "1/s"},
                 {"time", "duration", "s"},
                 {"remaining_fraction", "surviving_fraction"},
                 {"initial_activity", "radioactivity", "Bq"},
                 {"activity", "radioactivity", "Bq"}},
     .example = R"({"half_life": 1.8e11, "remaining_fraction": 0.3, "nuclei": 1e12})"});

// The exponential of the chain's bidiagonal generator, by scaling and squaring. With the diagonal
// set exactly each time, only positive numbers are added: unlike Bateman's sum, it keeps its digits
// for half-lives that are equal or far apart.
Matrix chain_propagator(const Vector& exponents) {
  const auto size = exponents.size();
  const int squarings = std::max(0, std::ilogb(exponents.maxCoeff()) + 2);
  const Vector scaled = exponents * std::ldexp(1.0, -squarings);
  Matrix term = Matrix::Identity(size, size), sum = term;
  for (int order = 1; order < size + 20; ++order) {
    for (auto row = size - 1; row >= 0; --row) {
      term.row(row) *= -scaled[row] / order;
      if (row > 0) term.row(row) += scaled[row - 1] / order * term.row(row - 1);
    }
    sum += term;
  }
  for (int step = 1; step <= squarings; ++step) {
    sum = sum.lazyProduct(sum).eval();
    for (Eigen::Index n = 0; n < size; ++n) sum(n, n) = std::exp(-std::ldexp(scaled[n], step));
  }
  return sum;
}

std::tuple<Vector, Vector, double> decay_chain(const Vector& half_lives, double time,
                                               const Vector& initial) {
  const auto size = half_lives.size();
  require(initial.size() <= size, "there are more initial amounts than half-lives");
  Vector rates = Vector::Zero(size + 1), start = rates;
  rates.head(size) = ln2 * half_lives.cwiseInverse();
  start.head(initial.size()) = initial;
  require(rates.maxCoeff() * time < 1e60 && rates.maxCoeff() * time > 1e-60,
          "the time must be within a factor of 1e60 of the shortest half-life");
  const Vector amounts = chain_propagator(rates * time).lazyProduct(start);
  return {amounts.head(size), amounts.cwiseProduct(rates).head(size), amounts[size]};
}

const Declare chain_tool(
    decay_chain,
    {.name = "decay_chain",
     .discipline = "physics",
     .description = "The Bateman equations of an unbranched radioactive decay series of up to 30 "
                    "members: each one's number of nuclei and activity after a time, and the "
                    "stable end product formed.",
     .inputs = {{"half_lives", "half_life[]", "s", "From the parent on, without the stable end.",
                 R"({"maxItems": 30})"},
                {"time", "duration", "s"},
                {"initial_nuclei", "nucleus_count[]", "",
                 "From the parent on; the rest start at 0.", R"({"default": [1]})"}},
     .outputs = {{"nuclei", "nucleus_count[]"},
                 {"activities", "radioactivity[]", "Bq"},
                 {"stable_nuclei", "nucleus_count"}},
     .example = R"({"half_lives": [237400, 21620], "time": 86400, "initial_nuclei": [1e15]})"});

std::tuple<double, double, double, double, Given, Given> beam_attenuation(
    Given section, Given path, Given targets, Given density, Given molar_mass, Given thickness) {
  require(!density == !molar_mass && !(density && targets),
          "give number_density, or else both density and molar_mass");
  if (density) targets = *density * 1e3 / *molar_mass * constants::avogadro;
  require_given(2, "cross_section, mean_free_path and the targets' density", section, path,
                targets);
  constexpr double barn = 1e-28;
  if (!path) path = 1 / (*section * barn * *targets);
  if (!section) section = 1 / (*path * barn * *targets);
  return {*path,
          *section,
          1 / (*path * barn * *section),
          *path * ln2,
          thickness.transform([&](double x) { return std::exp(-x / *path); }),
          thickness.transform([&](double x) { return -std::expm1(-x / *path); })};
}

const Declare attenuation_tool(
    beam_attenuation,
    {.name = "beam_attenuation",
     .discipline = "physics",
     .description =
         "The mean free path 1/nσ of photons, neutrons or other particles among targets at rest: "
         "from two of the cross section, the path and the density, gives the third, the half-value "
         "layer, and the shares of a narrow beam that cross a thickness or interact in it.",
     .inputs = {{"cross_section", "interaction_cross_section", "b"},
                {"mean_free_path", "interaction_length", "m"},
                {"number_density", "target_density", "m^-3"},
                {"density", "density", "kg/m^3"},
                {"molar_mass", "molar_mass", "g/mol"},
                {"thickness", "interaction_length", "m"}},
     .outputs = {{"mean_free_path", "interaction_length", "m"},
                 {"cross_section", "interaction_cross_section", "b"},
                 {"number_density", "target_density", "m^-3"},
                 {"half_value_layer", "interaction_length", "m"},
                 {"transmitted_fraction", "surviving_fraction"},
                 {"interaction_probability", "probability"}},
     .example =
         R"({"cross_section": 11, "density": 7870, "molar_mass": 55.85, "thickness": 0.02})"});

}  // namespace
}  // namespace orrery::toolkits::atomic
