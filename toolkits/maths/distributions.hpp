#pragma once

#include "toolkits/common/expression.hpp"
#include "toolkits/common/numerics.hpp"

namespace orrery::toolkits {

struct Distribution {
  RealFunction density;  // or mass; only asked within the support
  // P(X > x) if `upper`, else P(X ≤ x); only asked within the support.
  std::function<double(double x, bool upper)> tail;
  double mean = 0;  // not finite where there is none
  double variance = 0;
  double least = 0;
  double most = HUGE_VAL;
  bool is_discrete = false;

  double at_most(double x) const;
  double above(double x) const;
  // The least x with P(X ≤ x) ≥ probability.
  double quantile(double probability) const;
};

enum class Family {
  Normal,
  Student,
  ChiSquared,
  Fisher,
  Uniform,
  Exponential,
  Gamma,
  Beta,
  Lognormal,
  Weibull,
  Binomial,
  Poisson,
  Geometric,
  NegativeBinomial,
  Hypergeometric,
};
constexpr auto names(Family) {
  return std::array{"normal",        "t",
                    "chi_squared",   "f",
                    "uniform",       "exponential",
                    "gamma",         "beta",
                    "lognormal",     "weibull",
                    "binomial",      "poisson",
                    "geometric",     "negative_binomial",
                    "hypergeometric"};
}

inline constexpr Input parameters_of_family{
    "parameters", "variables", "",
    "normal: mean, sd (not the variance). t, chi_squared: df. f: df1, df2. uniform: low, high. "
    "exponential, poisson: mean. gamma, weibull: shape, scale. beta: alpha, beta. lognormal: mu, "
    "sigma. binomial: n, p. geometric: p, and negative_binomial: r, p; both count trials, "
    "successes "
    "included. hypergeometric: population, marked, draws."};

Distribution distribution_of(Family family, const Variables& parameters);
Distribution normal_distribution(double mean, double deviation);
Distribution student_distribution(double freedom);
Distribution gamma_distribution(double shape, double scale);
Distribution beta_distribution(double a, double b);
Distribution fisher_distribution(double numerator, double denominator);

}  // namespace orrery::toolkits
