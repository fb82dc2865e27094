#include "toolkits/maths/distributions.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "base/text.hpp"
#include "toolkits/common/functions.hpp"
#include "toolkits/maths/formulas.hpp"

namespace orrery::toolkits {
namespace {

using std::numbers::pi;

// Sums of these cancel, so they keep more digits than a double.
long double log_gamma(double x) { return std::lgammal(x); }
long double log_power(long double base, double exponent) {
  return exponent == 0 ? 0 : exponent * std::log(base);
}
long double log_choose(double n, double k) {
  return log_gamma(n + 1) - log_gamma(k + 1) - log_gamma(n - k + 1);
}
long double log_beta(double a, double b) { return log_gamma(a) + log_gamma(b) - log_gamma(a + b); }

double beta_tail(double a, double b, double x, bool upper) {
  return (upper ? beta_q : beta_p)(a, b, x);
}

// At x = part / (part + rest), without losing the digits of a small rest.
double odds_tail(double a, double b, double part, double rest, bool upper) {
  return part < rest ? beta_tail(a, b, 1 / (1 + rest / part), upper)
                     : beta_tail(b, a, 1 / (1 + part / rest), !upper);
}

Distribution uniform(double low, double high) {
  require(low < high, "low must be below high");
  const double width = high - low;
  return {[=](double) { return 1 / width; },
          [=](double x, bool upper) { return (upper ? high - x : x - low) / width; },
          low + width / 2,
          width * width / 12,
          low,
          high};
}

Distribution lognormal(double mu, double sigma) {
  const auto normal = normal_distribution(mu, sigma);
  const double mean = std::exp(mu + sigma * sigma / 2);
  return {[=](double x) { return x > 0 ? normal.density(std::log(x)) / x : 0; },
          [=](double x, bool upper) { return normal.tail(std::log(x), upper); }, mean,
          mean * mean * std::expm1(sigma * sigma)};
}

Distribution weibull(double shape, double scale) {
  const auto hazard = [=](double x) { return std::pow(x / scale, shape); };
  const double mean = scale * std::tgamma(1 + 1 / shape);
  return {
      [=](double x) {
        return shape / scale * std::pow(x / scale, shape - 1) * std::exp(-hazard(x));
      },
      [=](double x, bool upper) { return upper ? std::exp(-hazard(x)) : -std::expm1(-hazard(x)); },
      mean, scale * scale * std::tgamma(1 + 2 / shape) - mean * mean};
}

Distribution binomial(double n, double p) {
  return {[=](double k) {
            return std::exp(log_choose(n, k) + log_power(p, k) + log_power(1.0L - p, n - k));
          },
          [=](double k, bool upper) { return beta_tail(k + 1, n - k, p, !upper); },
          n * p,
          n * p * (1 - p),
          0,
          n,
          true};
}

Distribution poisson(double mean) {
  return {[=](double k) { return std::exp(log_power(mean, k) - mean - log_gamma(k + 1)); },
          [=](double k, bool upper) { return (upper ? gamma_p : gamma_q)(k + 1, mean); },
          mean,
          mean,
          0,
          HUGE_VAL,
          true};
}

// Of the trial on which success number r comes.
Distribution waiting(double r, double p) {
  require(p > 0 && r > 0, "a success must be possible, and at least one awaited");
  return {
      [=](double k) {
        return std::exp(log_choose(k - 1, r - 1) + log_power(p, r) + log_power(1.0L - p, k - r));
      },
      [=](double k, bool upper) { return beta_tail(r, k - r + 1, p, upper); },
      r / p,
      r * (1 - p) / (p * p),
      r,
      HUGE_VAL,
      true};
}

Distribution hypergeometric(double population, double marked, double draws) {
  require(population > 1 && marked <= population && draws <= std::min(population, 1e4),
          "marked and draws cannot exceed the population, nor draws 10,000");
  const double share = marked / population;
  const double least = std::max(0.0, draws + marked - population);
  const double most = std::min(draws, marked);
  std::vector<double> masses;
  for (double k = least; k <= most; ++k) {
    const auto ways = log_choose(marked, k) + log_choose(population - marked, draws - k);
    masses.push_back(static_cast<double>(std::exp(ways - log_choose(population, draws))));
  }
  const auto tail = [=](double k, bool upper) {
    const auto cut = masses.begin() + std::lround(k - least) + 1;
    return upper ? std::reduce(cut, masses.end()) : std::reduce(masses.begin(), cut);
  };
  return {[=](double k) { return masses[std::lround(k - least)]; },
          tail,
          draws * share,
          draws * share * (1 - share) * (population - draws) / (population - 1),
          least,
          most,
          true};
}

Given if_finite(double value) { return std::isfinite(value) ? Given(value) : Given(); }

std::tuple<Given, Given, Given, Given, Given, Given, Given> probabilities(
    Family family, const Variables& parameters, Given x, Given upper, Given probability) {
  const auto law = distribution_of(family, parameters);
  require(!upper || (x && *x <= *upper), "upper needs an x that is not above it");
  Given density, at_most, above, between;
  if (x) {
    const bool is_possible =
        *x >= law.least && *x <= law.most && (!law.is_discrete || *x == std::floor(*x));
    density = if_finite(is_possible ? law.density(*x) : 0);
    at_most = law.at_most(*x);
    above = law.above(*x);
  }
  if (upper) {
    const double before = law.is_discrete ? std::ceil(*x) - 1 : *x;
    between = *at_most < 0.5 ? law.at_most(*upper) - law.at_most(before)
                             : law.above(before) - law.above(*upper);
  }
  return {density,
          at_most,
          above,
          between,
          probability.transform([&](double share) { return law.quantile(share); }),
          if_finite(law.mean),
          if_finite(law.variance)};
}

const Declare probabilities_tool(
    probabilities,
    {.name = "distribution_function",
     .discipline = "maths",
     .description = "Probabilities of a normal, t, chi-squared, binomial, Poisson or other "
                    "distribution: the pdf or P(X = x), the cdf P(X ≤ x), P(X > x), "
                    "P(x ≤ X ≤ upper), a quantile or critical value, and its mean and variance.",
     .inputs = {{"distribution", "choice"},
                parameters_of_family,
                {"x", "number"},
                {"upper", "number", "", "The end of an interval that begins at x."},
                {"probability", "probability", "", "To the left of the wanted quantile.",
                 R"({"exclusiveMinimum": 0, "exclusiveMaximum": 1})"}},
     .outputs = {{"density", "number"},
                 {"at_most", "probability"},
                 {"above", "probability"},
                 {"between", "probability"},
                 {"quantile", "number"},
                 {"mean", "number"},
                 {"variance", "number"}},
     .example = R"({"distribution": "binomial", "parameters": {"n": 20, "p": 0.3}, "x": 4,
                    "upper": 8, "probability": 0.95})"});

}  // namespace

Distribution distribution_of(Family family, const Variables& parameters) {
  static constexpr std::array keys{
      "mean sd", "df",          "df",         "df1 df2",  "low high",
      "mean",    "shape scale", "alpha beta", "mu sigma", "shape scale",
      "n p",     "mean",        "p",          "r p",      "population marked draws"};
  const auto wanted = split(keys.at(std::to_underlying(family)), ' ');
  require(std::ranges::is_permutation(wanted, names_of(parameters)), "{} has the parameters {}",
          name_of(family), fmt::join(wanted, ", "));
  std::vector<double> given;
  for (const auto key : wanted) {
    const double value = given.emplace_back(parameters.at(std::string(key)));
    const bool is_place =
        family == Family::Uniform || key == "mu" || (family == Family::Normal && key == "mean");
    const bool is_scale = key == "sd" || key == "scale" || family == Family::Exponential;
    if (key == "p") {
      require(value >= 0 && value <= 1, "p must be from 0 to 1");
    } else if (family >= Family::Binomial && key != "mean") {
      require(value >= 0 && value <= 1e9 && value == std::floor(value),
              "{} must be a whole number up to 1e9", key);
    } else if (!is_place) {
      require(value > 0 && (is_scale || value <= 1e9), "{} must be positive{}", key,
              is_scale ? "" : ", up to 1e9");
    }
  }
  const double a = given[0];
  const double b = given.back();
  switch (family) {
    case Family::Normal:
      return normal_distribution(a, b);
    case Family::Student:
      return student_distribution(a);
    case Family::ChiSquared:
      return gamma_distribution(a / 2, 2);
    case Family::Fisher:
      return fisher_distribution(a, b);
    case Family::Uniform:
      return uniform(a, b);
    case Family::Exponential:
      return gamma_distribution(1, a);
    case Family::Gamma:
      return gamma_distribution(a, b);
    case Family::Beta:
      return beta_distribution(a, b);
    case Family::Lognormal:
      return lognormal(a, b);
    case Family::Weibull:
      return weibull(a, b);
    case Family::Binomial:
      return binomial(a, b);
    case Family::Poisson:
      return poisson(a);
    case Family::Geometric:
      return waiting(1, a);
    case Family::NegativeBinomial:
      return waiting(a, b);
    case Family::Hypergeometric:
      break;
  }
  return hypergeometric(a, given[1], b);
}

double Distribution::at_most(double x) const {
  return x < least ? 0 : x >= most ? 1 : tail(is_discrete ? std::floor(x) : x, false);
}

double Distribution::above(double x) const {
  return x < least ? 1 : x >= most ? 0 : tail(is_discrete ? std::floor(x) : x, true);
}

double Distribution::quantile(double probability) const {
  const auto excess = [&](double x) {
    return probability > 0.5 ? (1 - probability) - above(x) : at_most(x) - probability;
  };
  const double centre = std::isfinite(mean) ? mean : std::max(least, 0.0);
  const auto end = [&](double sign) {
    double reach = variance > 0 && std::isfinite(variance) ? std::sqrt(variance) : 1;
    while (sign * excess(centre + sign * reach) <= 0 && reach < 1e300) reach *= 4;
    return centre + sign * reach;
  };
  double low = end(-1);
  double high = end(1);
  if (!is_discrete) {
    const auto found = sign_change(excess, std::max(low, least), std::min(high, most));
    require(found.has_value(), "the quantile is beyond the range of a number");
    return found->place;
  }
  require(high < 1e15, "the quantile is too large to count");
  for (low = std::floor(low), high = std::ceil(high); high - low > 1;) {
    const double middle = std::floor((low + high) / 2);
    (excess(middle) >= -1e-14 * std::min(probability, 1 - probability) ? high : low) = middle;
  }
  return high;
}

Distribution normal_distribution(double mean, double deviation) {
  const auto z = [=](double x) { return (x - mean) / deviation; };
  return {[=](double x) { return std::exp(-z(x) * z(x) / 2) / (deviation * std::sqrt(2 * pi)); },
          [=](double x, bool upper) {
            return std::erfc((upper ? z(x) : -z(x)) / std::numbers::sqrt2) / 2;
          },
          mean, deviation * deviation, -HUGE_VAL};
}

Distribution student_distribution(double freedom) {
  const auto tail = [=](double x, bool upper) {
    const double outer = odds_tail(0.5, freedom / 2, x * x, freedom, true) / 2;
    return upper == (x > 0) ? outer : 1 - outer;
  };
  return {[=](double x) {
            return std::exp(-(freedom + 1) / 2 * std::log1p(x * x / freedom) -
                            log_beta(0.5, freedom / 2)) /
                   std::sqrt(freedom);
          },
          tail, freedom > 1 ? 0 : NAN, freedom > 2 ? freedom / (freedom - 2) : NAN, -HUGE_VAL};
}

Distribution gamma_distribution(double shape, double scale) {
  return {[=](double x) {
            return std::exp(log_power(x / scale, shape - 1) - x / scale - log_gamma(shape)) / scale;
          },
          [=](double x, bool upper) { return (upper ? gamma_q : gamma_p)(shape, x / scale); },
          shape * scale, shape * scale * scale};
}

Distribution beta_distribution(double a, double b) {
  return {[=](double x) {
            return std::exp(log_power(x, a - 1) + log_power(1.0L - x, b - 1) - log_beta(a, b));
          },
          std::bind_front(beta_tail, a, b),
          a / (a + b),
          a * b / ((a + b) * (a + b) * (a + b + 1)),
          0,
          1};
}

Distribution fisher_distribution(double numerator, double denominator) {
  const double a = numerator / 2;
  const double b = denominator / 2;
  const double mean = b > 1 ? b / (b - 1) : NAN;
  return {[=](double x) {
            return std::exp(log_power(a * x / b, a - 1) - (a + b) * std::log1p(a * x / b) -
                            log_beta(a, b)) *
                   a / b;
          },
          [=](double x, bool upper) { return odds_tail(a, b, a * x, b, upper); }, mean,
          b > 2 ? mean * mean * (a + b - 1) / (a * (b - 2)) : NAN};
}

}  // namespace orrery::toolkits
