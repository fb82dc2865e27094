#include <cmath>
#include <random>

#include "toolkits/maths/distributions.hpp"

namespace orrery::toolkits {
namespace {

template <class Law>
Vector drawn(Law law, int size, std::mt19937_64& engine) {
  Vector values(size);
  for (double& value : values) value = static_cast<double>(law(engine));
  return values;
}

Vector sample(Family family, const Variables& parameters, int size, int seed) {
  const auto law = distribution_of(family, parameters);
  std::mt19937_64 engine(seed);
  const auto normal = [&] {
    return drawn(std::normal_distribution(), size, engine).array().eval();
  };
  const auto gamma = [&](double shape) {
    return (drawn(std::gamma_distribution(shape), size, engine).array() / shape).eval();
  };
  const auto at = [&](const char* key) { return parameters.at(key); };
  switch (family) {
    case Family::Normal:
      return at("mean") + at("sd") * normal();
    case Family::Lognormal:
      return (at("mu") + at("sigma") * normal()).exp();
    case Family::Student: {
      const auto numerator = normal();
      return numerator / gamma(at("df") / 2).sqrt();
    }
    case Family::Fisher: {
      const auto numerator = gamma(at("df1") / 2);
      return numerator / gamma(at("df2") / 2);
    }
    case Family::ChiSquared:
      return law.mean * gamma(at("df") / 2);
    case Family::Exponential:
      return law.mean * gamma(1);
    case Family::Gamma:
      return law.mean * gamma(at("shape"));
    case Family::Weibull:
      return at("scale") * gamma(1).pow(1 / at("shape"));
    case Family::Uniform:
      return drawn(std::uniform_real_distribution(law.least, law.most), size, engine);
    case Family::Poisson:
      return drawn(std::poisson_distribution<long>(law.mean), size, engine);
    case Family::Binomial:
      return drawn(std::binomial_distribution<long>(std::lround(at("n")), at("p")), size, engine);
    default:
      require(size <= 10'000, "at most 10,000 can be drawn from {}", name_of(family));
      return drawn(std::uniform_real_distribution(1e-16, 1.0), size, engine)
          .unaryExpr([&](double share) { return law.quantile(share); });
  }
}

constexpr Input size_input{"size", "point_count", "", "", R"({"minimum": 1, "maximum": 100000})"};
constexpr Input seed_input{"seed", "count", "", "", R"({"default": 0})"};

const Declare sample_tool(
    sample,
    {.name = "sample_distribution",
     .discipline = "maths",
     .description = "Draws random numbers from a distribution; the same for the same seed.",
     .inputs = {{"distribution", "choice"}, parameters_of_family, size_input, seed_input},
     .outputs = {{"values", "sample"}},
     .example = R"({"distribution": "normal", "parameters": {"mean": 5, "sd": 2}, "size": 8})"});

Vector autoregression(const std::vector<double>& coefficients, double noise, int size, int seed) {
  std::mt19937_64 engine(seed);
  Vector series = noise * drawn(std::normal_distribution(), size, engine);
  for (int at = 0; at < size; ++at) {
    for (int lag = 1; lag <= std::min<long>(at, std::ssize(coefficients)); ++lag) {
      series[at] += coefficients[lag - 1] * series[at - lag];
    }
  }
  return series;
}

const Declare autoregression_tool(
    autoregression,
    {.name = "simulate_autoregression",
     .discipline = "maths",
     .description = "Simulates the AR(p) time series x[t] = Σ φ[k] x[t−k] + Gaussian noise, with "
                    "x = 0 before it begins.",
     .inputs = {{"coefficients", "autoregression_coefficients", "", "φ, from lag 1.",
                 R"({"maxItems": 1000})"},
                {"noise", "positive_number", "", "Its standard deviation.", R"({"default": 1})"},
                size_input,
                seed_input},
     .outputs = {{"series", "signal"}},
     .example = R"({"coefficients": [0.7], "size": 10})"});

}  // namespace
}  // namespace orrery::toolkits
