#include "toolkits/common/functions.hpp"

#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

#include "base/text.hpp"
#include "toolkits/common/checks.hpp"

namespace orrery::toolkits {
namespace {

namespace math = boost::math;
using namespace math::policies;
using std::numbers::pi;
using std::numbers::sqrt2;

constexpr policy<domain_error<ignore_error>, pole_error<ignore_error>, overflow_error<ignore_error>,
                 rounding_error<ignore_error>, promote_double<false>>
    quiet;
constexpr double degree = pi / 180;
constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

bool is_whole(double x) { return x == std::floor(x); }
// Recurrences take as many steps as the order.
bool is_order(double n) { return is_whole(n) && n >= 0 && n <= 1000; }

// The libraries throw where they cannot converge.
double guarded(bool is_in_domain, auto function) try {
  return is_in_domain ? function() : undefined;
} catch (const std::exception&) {
  return undefined;
}

double bessel(double order, double x, auto function) {
  return guarded(std::abs(order) <= 1000 && !std::isnan(x), function);
}

double factorial(double x) {
  if (!is_whole(x) || x < 0 || x > 22) return std::tgamma(x + 1);
  double product = 1;
  for (int factor = 2; factor <= x; ++factor) product *= factor;
  return product;
}

double falling_product(double n, double k, bool divides) {
  if (!is_whole(k) || std::isnan(n)) return undefined;
  if (is_whole(n) && n >= 0 && k > n) return 0;
  if (divides && is_whole(n) && n >= 0) k = std::min(k, n - k);
  if (k > 10'000) return undefined;
  long double result = k < 0 ? 0 : 1;
  for (int step = 0; step < k; ++step) result = result * (n - step) / (divides ? step + 1 : 1);
  return static_cast<double>(result);
}

// The principal branch, by Halley's iteration on w exp(w) = x.
double lambert(double x) {
  if (!(x >= -1 / std::numbers::e)) return undefined;
  double w = x < -0.25 ? std::sqrt(std::fdim(2 * std::numbers::e * x, -2)) - 1 : std::log1p(x);
  if (x > 3) w -= std::log(w);
  for (int step = 0; step < 8 && w != -1; ++step) {
    const double miss = w - x * std::exp(-w);
    w -= miss / (w + 1 - (w + 2) * miss / (2 * w + 2));
  }
  return w;
}

// NaN stays NaN, which std::fmin and the comparisons would hide.
double of_both(double a, double b, double result) { return std::isunordered(a, b) ? NAN : result; }

constexpr auto functions = std::to_array<Function>({
    {"negative", [](double x) { return -x; }},
    {"^", nullptr, std::pow},
    {"<", nullptr, [](double a, double b) { return of_both(a, b, a < b); }},
    {">", nullptr, [](double a, double b) { return of_both(a, b, a > b); }},
    {"<=", nullptr, [](double a, double b) { return of_both(a, b, a <= b); }},
    {">=", nullptr, [](double a, double b) { return of_both(a, b, a >= b); }},
    {"==", nullptr, [](double a, double b) { return of_both(a, b, a == b); }},
    {"!=", nullptr, [](double a, double b) { return of_both(a, b, a != b); }},
    {"sqrt", std::sqrt},
    {"cbrt", std::cbrt},
    {"exp", std::exp},
    {"expm1", std::expm1},
    {"ln", std::log},
    {"log", std::log, [](double x, double base) { return std::log(x) / std::log(base); }},
    {"log10", std::log10},
    {"log2", std::log2},
    {"log1p", std::log1p},
    {"sin", std::sin},
    {"cos", std::cos},
    {"tan", std::tan},
    {"sec", [](double x) { return 1 / std::cos(x); }},
    {"csc", [](double x) { return 1 / std::sin(x); }},
    {"cot", [](double x) { return 1 / std::tan(x); }},
    {"asin", std::asin},
    {"acos", std::acos},
    {"atan", std::atan},
    {"atan2", nullptr, std::atan2},
    {"sinh", std::sinh},
    {"cosh", std::cosh},
    {"tanh", std::tanh},
    {"sech", [](double x) { return 1 / std::cosh(x); }},
    {"csch", [](double x) { return 1 / std::sinh(x); }},
    {"coth", [](double x) { return 1 / std::tanh(x); }},
    {"asinh", std::asinh},
    {"acosh", std::acosh},
    {"atanh", std::atanh},
    {"radians", [](double x) { return x * degree; }},
    {"degrees", [](double x) { return x / degree; }},
    {"abs", std::fabs},
    {"floor", std::floor},
    {"ceil", std::ceil},
    {"round", std::round},
    {"sign", [](double x) { return of_both(x, x, (x > 0) - (x < 0)); }},
    {"heaviside", [](double x) { return of_both(x, x, x >= 0); }},
    // Past 2^53 a number has lost the digits that decide its remainder.
    {"mod", nullptr, [](double a, double b) { return std::abs(a) >= 0x1p53 && std::abs(a / b) > 1e6 ? NAN : a - b * std::floor(a / b); }},
    {"min", nullptr, [](double a, double b) { return of_both(a, b, std::min(a, b)); }},
    {"max", nullptr, [](double a, double b) { return of_both(a, b, std::max(a, b)); }},
    {"hypot", nullptr, std::hypot, std::hypot},
    {"pow", nullptr, std::pow},
    {"factorial", factorial},
    {"binomial", nullptr, [](double n, double k) { return falling_product(n, k, true); }},
    {"comb", nullptr, [](double n, double k) { return falling_product(n, k, true); }},
    {"perm", nullptr, [](double n, double k) { return falling_product(n, k, false); }},
    {"erf", std::erf},
    {"erfc", std::erfc},
    {"erfinv", [](double x) { return std::isnan(x) ? x : math::erf_inv(x, quiet); }},
    {"normal_cdf", [](double z) { return std::erfc(-z / sqrt2) / 2; }},
    {"normal_quantile", normal_quantile},
    {"gamma", std::tgamma},
    {"lgamma", std::lgamma},
    {"digamma", [](double x) { return math::digamma(x, quiet); }},
    {"beta", nullptr, [](double a, double b) { return a > 0 && b > 0 ? std::beta(a, b) : NAN; }},
    {"gammainc", nullptr, gamma_p},
    {"betainc", nullptr, nullptr, beta_p},
    {"zeta", [](double x) { return guarded(x > -170, [=] { return std::riemann_zeta(x); }); }},
    {"expi", [](double x) { return guarded(x < 720, [=] { return std::expint(x); }); }},
    {"lambertw", lambert},
    // Of the parameter m = k².
    {"ellipk", [](double m) { return m >= 0 && m < 1 ? std::comp_ellint_1(std::sqrt(m)) : NAN; }},
    {"ellipe", [](double m) { return m >= 0 && m <= 1 ? std::comp_ellint_2(std::sqrt(m)) : NAN; }},
    {"besselj", nullptr,
     [](double n,
        double x) { return bessel(n, x, [=] { return math::cyl_bessel_j(n, x, quiet); }); }},
    {"bessely", nullptr,
     [](double n,
        double x) { return bessel(n, x, [=] { return math::cyl_neumann(n, x, quiet); }); }},
    {"besseli", nullptr,
     [](double n,
        double x) { return bessel(n, x, [=] { return math::cyl_bessel_i(n, x, quiet); }); }},
    {"besselk", nullptr,
     [](double n,
        double x) { return bessel(n, x, [=] { return math::cyl_bessel_k(n, x, quiet); }); }},
    {"legendre", nullptr,
     [](double n,
        double x) { return guarded(is_order(n), [=] { return std::legendre(unsigned(n), x); }); }},
    {"hermite", nullptr,
     [](double n,
        double x) { return guarded(is_order(n), [=] { return std::hermite(unsigned(n), x); }); }},
    {"laguerre", nullptr,
     [](double n, double x) {
       return guarded(is_order(n), [=] { return std::laguerre(unsigned(n), x); });
     },
     [](double n, double k, double x) {
       return guarded(is_order(n) && is_order(k),
                      [=] { return std::assoc_laguerre(unsigned(n), unsigned(k), x); });
     }},
});

bool is_shape(double a) { return a > 0 && a <= 1e10; }

}  // namespace

const Function& function_named(std::string_view name, std::size_t arguments) {
  const auto* found = std::ranges::find(functions, name, &Function::name);
  if (found == functions.end()) {
    std::string known;
    for (const auto& each :
         std::span(std::ranges::find(functions, "sqrt", &Function::name), found)) {
      known.append(" ").append(each.name);
    }
    throw bad_input(
        "there is no function \"{}\" (a product needs its *); there are: if sum "
        "product integral{}",
        clip(name, 40), known);
  }
  require((arguments == 1 && found->of_one) || (arguments == 2 && found->of_two) ||
              (arguments == 3 && found->of_three),
          "{} takes {}", name,
          found->of_one   ? "one argument"
          : found->of_two ? "two arguments"
                          : "three arguments");
  return *found;
}

double gamma_p(double a, double x) {
  return guarded(is_shape(a) && x >= 0, [=] { return x > 1e100 ? 1 : math::gamma_p(a, x, quiet); });
}

double gamma_q(double a, double x) {
  return guarded(is_shape(a) && x >= 0, [=] { return x > 1e100 ? 0 : math::gamma_q(a, x, quiet); });
}

double beta_p(double a, double b, double x) {
  return guarded(is_shape(a) && is_shape(b) && x >= 0, [=] { return math::ibeta(a, b, x, quiet); });
}

double beta_q(double a, double b, double x) {
  return guarded(is_shape(a) && is_shape(b) && x >= 0,
                 [=] { return math::ibetac(a, b, x, quiet); });
}

double normal_quantile(double probability) {
  return guarded(probability >= 0, [=] { return -sqrt2 * math::erfc_inv(2 * probability, quiet); });
}

}  // namespace orrery::toolkits
