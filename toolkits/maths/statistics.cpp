#include <cmath>

#include "toolkits/maths/distributions.hpp"

namespace orrery::toolkits {
namespace {

using Interval = std::array<double, 2>;

Vector centred(const Vector& values) { return values.array() - values.mean(); }

double deviation_of(const Vector& values) {
  require(values.size() > 1, "a sample needs two values or more");
  return centred(values).stableNorm() / std::sqrt(values.size() - 1);
}

std::tuple<int, double, double, double, double, double, double, double, Interval, Interval, Given,
           Given>
describe(Vector values) {
  const double deviation = deviation_of(values);
  const auto count = static_cast<double>(values.size());
  const double spread = deviation * std::sqrt(1 - 1 / count);
  std::ranges::sort(values);
  const auto quantile = [&](double share) {
    const double place = share * (count - 1);
    const auto below = static_cast<int>(place);
    return std::lerp(values[below], values[below + 1], place - below);
  };
  const Interval range{values[0], values[values.size() - 1]};
  const Eigen::ArrayXd z = centred(values) / spread;
  const bool varies = range[0] < range[1];
  return {values.size(),
          values.sum(),
          values.mean(),
          quantile(0.5),
          deviation * deviation,
          deviation,
          spread,
          deviation / std::sqrt(count),
          Interval{quantile(0.25), quantile(0.75)},
          range,
          varies ? Given(z.cube().mean()) : Given(),
          varies ? Given(z.square().square().mean() - 3) : Given()};
}

const Declare describe_tool(
    describe, {.name = "describe_sample",
               .discipline = "maths",
               .stage = Stage::Analysis,
               .description = "Descriptive statistics of data: mean, median, variance and standard "
                              "deviation (over n − 1), standard error, quartiles (interpolated "
                              "linearly), and the moment skewness and excess kurtosis.",
               .inputs = {{"values", "sample"}},
               .outputs = {{"count", "count"},
                           {"sum", "number"},
                           {"mean", "number"},
                           {"median", "number"},
                           {"variance", "number"},
                           {"sd", "uncertainty"},
                           {"population_sd", "uncertainty"},
                           {"standard_error", "uncertainty"},
                           {"quartiles", "interval"},
                           {"range", "interval"},
                           {"skewness", "number"},
                           {"excess_kurtosis", "number"}},
               .example = R"({"values": [1.1, 0.9, 1.4, 1.1, 1.0]})"});

enum class Alternative { TwoSided, Less, Greater };
constexpr auto names(Alternative) { return std::array{"two_sided", "less", "greater"}; }

double p_value(const Distribution& law, double statistic, Alternative alternative) {
  if (alternative == Alternative::Less) return law.at_most(statistic);
  if (alternative == Alternative::Greater) return law.above(statistic);
  return std::min(1.0, 2 * std::min(law.at_most(statistic), law.above(statistic)));
}

Interval central(const Distribution& law, double confidence) {
  return {law.quantile((1 - confidence) / 2), law.quantile((1 + confidence) / 2)};
}

// Its values, or their summary.
struct Sample {
  std::optional<std::vector<double>> values;
  Given mean;
  Given sd;
  std::optional<int> size;
};

struct Summary {
  double mean;
  double variance;
  double size;
};

Summary summary_of(const Sample& sample, bool needs_mean) {
  const auto& [values, mean, sd, size] = sample;
  require(values ? !mean && !sd && !size : (mean || !needs_mean) && sd && size,
          "a sample has either values, or mean, sd and size");
  const Vector data = values ? Vector(Vector::Map(values->data(), std::ssize(*values))) : Vector();
  const double deviation = values ? deviation_of(data) : *sd;
  require(deviation > 0 && (values || *size > 1), "a sample needs a positive sd and a size over 1");
  return {values ? data.mean() : mean.value_or(0), deviation * deviation,
          values ? double(values->size()) : *size};
}

enum class MeanTest { Welch, Pooled, Paired, KnownSd };
constexpr auto names(MeanTest) { return std::array{"t", "pooled_t", "paired_t", "z"}; }

std::tuple<double, double, double, Given, double, Interval> test_mean(Sample first,
                                                                      std::optional<Sample> second,
                                                                      MeanTest test, double null,
                                                                      Alternative alternative,
                                                                      double confidence) {
  if (test == MeanTest::Paired) {
    require(
        second && first.values && second->values && first.values->size() == second->values->size(),
        "a paired test needs two equally long lists of values");
    std::ranges::transform(*first.values, *second->values, first.values->begin(), std::minus());
    second.reset();
  }
  const Summary a = summary_of(first, true);
  double estimate = a.mean;
  double variance = a.variance / a.size;
  double freedom = a.size - 1;
  if (second) {
    const Summary b = summary_of(*second, true);
    estimate -= b.mean;
    const double share = variance / (variance + b.variance / b.size);
    variance += b.variance / b.size;
    freedom = 1 / (share * share / (a.size - 1) + (1 - share) * (1 - share) / (b.size - 1));
    if (test == MeanTest::Pooled) {
      freedom = a.size + b.size - 2;
      variance = ((a.size - 1) * a.variance + (b.size - 1) * b.variance) / freedom *
                 (1 / a.size + 1 / b.size);
    }
  }
  const bool is_z = test == MeanTest::KnownSd;
  const auto law = is_z ? normal_distribution(0, 1) : student_distribution(freedom);
  const double error = std::sqrt(variance);
  const double statistic = (estimate - null) / error;
  const double margin = central(law, confidence)[1] * error;
  return {estimate,
          error,
          statistic,
          is_z ? Given() : freedom,
          p_value(law, statistic, alternative),
          Interval{estimate - margin, estimate + margin}};
}

constexpr Input sample_input{"sample", "sample_or_summary", "",
                             "Its values, or its mean, sd and size."};
constexpr Input second_input{"second_sample", "sample_or_summary"};
constexpr Input alternative_input{"alternative", "choice", "",
                                  "For the p-value; the interval is always two-sided.",
                                  R"({"default": "two_sided"})"};
constexpr Input confidence_input{
    "confidence", "confidence_level", "", "",
    R"({"default": 0.95, "exclusiveMinimum": 0, "exclusiveMaximum": 1})"};

const Declare mean_tool(
    test_mean,
    {.name = "test_mean",
     .discipline = "maths",
     .stage = Stage::Analysis,
     .description =
         "Hypothesis test and confidence interval for a mean, or for the first mean minus "
         "the second, of normal populations: Student's t-test (Welch's for two samples), "
         "pooled or paired, or the z-test if sd is the population's.",
     .inputs = {sample_input,
                second_input,
                {"test", "choice", "", "", R"({"default": "t"})"},
                {"null_value", "number", "", "", R"({"default": 0})"},
                alternative_input,
                confidence_input},
     .outputs = {{"estimate", "number"},
                 {"standard_error", "uncertainty"},
                 {"statistic", "number"},
                 {"df", "number"},
                 {"p_value", "p_value"},
                 {"interval", "interval"}},
     .example = R"({"sample": {"values": [5.1, 4.9, 5.6, 5.8]},
                    "second_sample": {"mean": 4.6, "sd": 0.4, "size": 9}})"});

std::tuple<double, double, double, Interval> test_variance(const Sample& first,
                                                           const std::optional<Sample>& second,
                                                           double null, Alternative alternative,
                                                           double confidence) {
  const Summary a = summary_of(first, false);
  const Summary b = second ? summary_of(*second, false) : Summary{.variance = 1};
  const auto law = second ? fisher_distribution(a.size - 1, b.size - 1)
                          : gamma_distribution((a.size - 1) / 2, 2);
  const double estimate = a.variance / b.variance;
  const double pivot = second ? estimate : estimate * (a.size - 1);
  const auto [low, high] = central(law, confidence);
  return {estimate, pivot / null, p_value(law, pivot / null, alternative),
          Interval{pivot / high, pivot / low}};
}

const Declare variance_tool(
    test_variance,
    {.name = "test_variance",
     .discipline = "maths",
     .stage = Stage::Analysis,
     .description = "Hypothesis test and confidence interval for a normal population's variance "
                    "(chi-squared), or for the first variance over the second (F-test).",
     .inputs = {sample_input,
                second_input,
                {"null_value", "positive_number", "", "A variance or a ratio.",
                 R"({"default": 1})"},
                alternative_input,
                confidence_input},
     .outputs = {{"estimate", "number"},
                 {"statistic", "number"},
                 {"p_value", "p_value"},
                 {"interval", "interval"}},
     .example = R"({"sample": {"values": [5.1, 4.9, 5.6, 5.8]}, "null_value": 0.1})"});

std::tuple<double, double, double, Interval, std::optional<Interval>> test_proportion(
    int successes, int trials, std::optional<int> second_successes,
    std::optional<int> second_trials, Given null, Alternative alternative, double confidence) {
  require(!second_successes == !second_trials && !(second_trials && null),
          "give second_successes and second_trials together, and then no null_value");
  require(successes <= trials && second_successes <= second_trials, "successes exceed trials");
  const auto normal = normal_distribution(0, 1);
  const double z = central(normal, confidence)[1];
  const double n = trials;
  const double share = successes / n;
  double estimate = share;
  double variance = share * (1 - share) / n;
  double statistic =
      (share - null.value_or(0.5)) / std::sqrt(null.value_or(0.5) * (1 - null.value_or(0.5)) / n);
  std::optional<Interval> wilson;
  if (second_trials) {
    const double m = *second_trials;
    const double other = *second_successes / m;
    const double pooled = (share * n + other * m) / (n + m);
    require(pooled > 0 && pooled < 1, "every trial had the same outcome");
    estimate -= other;
    variance += other * (1 - other) / m;
    statistic = estimate / std::sqrt(pooled * (1 - pooled) * (1 / n + 1 / m));
  } else {
    const double centre = share + z * z / (2 * n);
    const double margin = z * std::sqrt(variance + z * z / (4 * n * n));
    wilson = {(centre - margin) / (1 + z * z / n), (centre + margin) / (1 + z * z / n)};
  }
  const double margin = z * std::sqrt(variance);
  return {estimate, statistic, p_value(normal, statistic, alternative),
          Interval{estimate - margin, estimate + margin}, wilson};
}

const Declare proportion_tool(
    test_proportion,
    {.name = "test_proportion",
     .discipline = "maths",
     .stage = Stage::Analysis,
     .description = "z-test and confidence interval for a proportion, or for the first minus the "
                    "second, in the normal approximation without continuity correction. With under "
                    "ten successes or failures, trust only Wilson's interval.",
     .inputs = {{"successes", "count"},
                {"trials", "point_count"},
                {"second_successes", "count"},
                {"second_trials", "point_count"},
                {"null_value", "probability", "", "For one proportion; 0.5 by default.",
                 R"({"exclusiveMinimum": 0, "exclusiveMaximum": 1})"},
                alternative_input,
                confidence_input},
     .outputs = {{"estimate", "number"},
                 {"statistic", "number"},
                 {"p_value", "p_value"},
                 {"wald_interval", "interval"},
                 {"wilson_interval", "interval"}},
     .example = R"({"successes": 58, "trials": 100})"});

std::tuple<double, int, double, double> test_counts(const Matrix& observed,
                                                    const std::optional<Vector>& shares,
                                                    int fitted) {
  require(observed.minCoeff() >= 0 && observed.cols() > 1,
          "give two counts or more to a row, none negative");
  const bool is_table = observed.rows() > 1;
  require(!shares || (!is_table && shares->size() == observed.cols()),
          "expected goes with one row of as many counts");
  const Vector columns =
      is_table ? Vector(observed.colwise().sum()) : shares.value_or(Vector::Ones(observed.cols()));
  const Matrix expected = observed.rowwise().sum() * columns.transpose() / columns.sum();
  require(columns.minCoeff() > 0 && expected.minCoeff() > 0,
          "every expected count must be positive");
  const long freedom = std::max(observed.rows() - 1, 1L) * (observed.cols() - 1) - fitted;
  require(freedom > 0, "no degree of freedom is left");
  const double statistic = ((observed - expected).array().square() / expected.array()).sum();
  return {statistic, freedom, gamma_distribution(double(freedom) / 2, 2).above(statistic),
          expected.minCoeff()};
}

const Declare counts_tool(
    test_counts,
    {.name = "chi_squared_test",
     .discipline = "maths",
     .stage = Stage::Analysis,
     .description = "Pearson's chi-squared test: goodness of fit for one row of counts, or "
                    "independence for a contingency table, without Yates's correction. It is "
                    "unreliable if an expected count is below about 5.",
     .inputs = {{"observed", "count_table", "", "A list of rows."},
                {"expected", "vector", "",
                 "For one row: probabilities or ratios; equal by default."},
                {"fitted_parameters", "count", "", "", R"({"default": 0})"}},
     .outputs = {{"statistic", "number"},
                 {"df", "count"},
                 {"p_value", "p_value"},
                 {"least_expected", "number"}},
     .example = R"({"observed": [[315, 108, 101, 32]], "expected": [9, 3, 3, 1]})"});

std::tuple<double, int, int, double> analyse_variance(const std::vector<Vector>& groups) {
  double count = 0;
  double total = 0;
  double within = 0;
  for (const auto& group : groups) {
    count += double(group.size());
    total += group.sum();
    within += centred(group).squaredNorm();
  }
  const auto levels = static_cast<double>(groups.size());
  require(levels > 1 && within > 0, "give two groups or more, with some spread within them");
  double between = 0;
  for (const auto& group : groups)
    between += double(group.size()) * std::pow(group.mean() - total / count, 2);
  const double statistic = between / (levels - 1) / (within / (count - levels));
  return {statistic, levels - 1, count - levels,
          fisher_distribution(levels - 1, count - levels).above(statistic)};
}

const Declare anova_tool(
    analyse_variance,
    {.name = "one_way_anova",
     .discipline = "maths",
     .stage = Stage::Analysis,
     .description =
         "One-way analysis of variance: whether normal groups of equal variance share a mean.",
     .inputs = {{"groups", "sample[]"}},
     .outputs = {{"statistic", "number"},
                 {"df_between", "count"},
                 {"df_within", "count"},
                 {"p_value", "p_value"}},
     .example = R"({"groups": [[6, 8, 4, 5], [8, 12, 9, 11], [13, 9, 11, 8]]})"});

}  // namespace
}  // namespace orrery::toolkits
