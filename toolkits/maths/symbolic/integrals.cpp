#include <cmath>

#include "toolkits/maths/symbolic/algebra.hpp"

namespace orrery::toolkits {
namespace {

namespace se = SymEngine;
using Maybe = std::optional<Exact>;

// Tries linearity, a table, substitution and parts. Its results are still to be verified.
class Integrator {
 public:
  Maybe of(const Exact& formula, const Exact& x) {
    if (!depends_on(formula, x)) return formula * x;
    if (++steps_ > 400) return {};
    if (is<se::Add>(formula)) {
      Exact sum;
      for (const auto& term : parts_of(formula)) {
        const auto part = of(term, x);
        if (!part) return {};
        sum += *part;
      }
      return sum;
    }
    Exact constant = 1;
    std::vector<Exact> factors;
    for (const auto& factor : is<se::Mul>(formula) ? parts_of(formula) : std::vector{formula}) {
      if (depends_on(factor, x))
        factors.push_back(factor);
      else
        constant *= factor;
    }
    const Exact rest = formula / constant;
    Maybe found;
    if (factors.size() == 1) found = is<se::Add>(rest) ? of(rest, x) : from_table(rest, x);
    if (const auto [above, below] = as_fraction(rest); !found && above == 1)
      found = from_table(1 / expanded(below), x);
    if (!found) found = by_substitution(rest, rest, x);
    if (!found && expanded(rest) != rest) found = of(expanded(rest), x);
    if (!found) found = by_parts(rest, factors, x);
    if (!found) found = of_oscillation(rest, x);
    return found.transform([&](const Exact& part) { return constant * part; });
  }

 private:
  static Exact filled(const char* pattern, const Exact& u, const Exact& k = 0) {
    return exact(pattern).subs(
        {{se::symbol("u"), u.get_basic()}, {se::symbol("k"), k.get_basic()}});
  }

  static Maybe from_table(const Exact& formula, const Exact& x) {
    static constexpr auto table =
        std::to_array<std::pair<const char*, const char*>>({{"sin(u)", "-cos(u)"},
                                                            {"cos(u)", "sin(u)"},
                                                            {"tan(u)", "-log(abs(cos(u)))"},
                                                            {"sinh(u)", "cosh(u)"},
                                                            {"cosh(u)", "sinh(u)"},
                                                            {"tanh(u)", "log(cosh(u))"},
                                                            {"sin(u)^2", "u/2 - sin(2*u)/4"},
                                                            {"cos(u)^2", "u/2 + sin(2*u)/4"},
                                                            {"tan(u)^2", "tan(u) - u"},
                                                            {"sin(u)^3", "cos(u)^3/3 - cos(u)"},
                                                            {"cos(u)^3", "sin(u) - sin(u)^3/3"},
                                                            {"sec(u)^2", "tan(u)"},
                                                            {"csc(u)^2", "-cot(u)"},
                                                            {"sech(u)^2", "tanh(u)"},
                                                            {"sec(u)", "atanh(sin(u))"},
                                                            {"csc(u)", "-atanh(cos(u))"},
                                                            {"cot(u)", "log(abs(sin(u)))"}});
    const auto [base, exponent] = as_power(formula);
    if (!depends_on(base, x)) {
      const auto terms =
          coefficients_of(exponent * applied("log", base), x).value_or(std::vector<Exact>());
      if (terms.size() == 2) return formula / terms[1];
      if (terms.size() != 3 || sign_of(terms[2]) >= 0) return {};
      const Exact k = raised(-terms[2], Exact(1) / 2);
      const Exact shift = terms[1] / (2 * k);
      return applied("exp", terms[0] + shift * shift) *
             filled("sqrt(pi) * erf(u) / (2*k)", k * x - shift, k);
    }
    if (depends_on(exponent, x)) return {};
    if (const auto terms = coefficients_of(base, x)) {
      if (terms->size() == 3) return of_quadratic(*terms, exponent, x);
      if (terms->size() != 2) return {};
      return filled(exponent == -1 ? "log(abs(u))" : "u^k / k", base, exponent + 1) / (*terms)[1];
    }
    if (parts_of(base).size() != 1) return {};
    const Exact u = parts_of(base)[0];
    const Exact slope = derivative_of(u, x);
    if (slope == 0 || depends_on(slope, x)) return {};
    for (const auto& [function, result] : table) {
      if (filled(function, u) == formula) return filled(result, u) / slope;
    }
    return {};
  }

  // Completing the square gives |a|^exponent (±u² ± k²)^exponent.
  static Maybe of_quadratic(const std::vector<Exact>& terms, const Exact& exponent,
                            const Exact& x) {
    struct Form {
      int twice_exponent, leading, constant;
      const char* result;
    };
    static constexpr auto forms =
        std::to_array<Form>({{-2, 1, 1, "atan(u/k) / k"},
                             {-2, -1, -1, "-atan(u/k) / k"},
                             {-2, 1, -1, "log(abs((u - k)/(u + k))) / (2*k)"},
                             {-2, -1, 1, "log(abs((u + k)/(u - k))) / (2*k)"},
                             {-4, 1, 1, "(u/(u^2 + k^2) + atan(u/k)/k) / (2*k^2)"},
                             {-3, 1, 1, "u / (k^2*sqrt(u^2 + k^2))"},
                             {-1, 1, 1, "asinh(u/k)"},
                             {-1, -1, 1, "asin(u/k)"},
                             {-1, 1, -1, "log(abs(u + sqrt(u^2 - k^2)))"},
                             {1, 1, 1, "(u*sqrt(u^2 + k^2) + k^2*asinh(u/k)) / 2"},
                             {1, -1, 1, "(u*sqrt(k^2 - u^2) + k^2*asin(u/k)) / 2"}});
    const Exact shift = terms[1] / (2 * terms[2]);
    const Exact rest = expanded(terms[0] - terms[2] * shift * shift);
    const int leading = sign_of(terms[2]);
    const int constant = sign_of(rest);
    for (const auto& form : forms) {
      if (2 * exponent != form.twice_exponent || form.leading != leading ||
          form.constant != constant)
        continue;
      const Exact square = leading * constant * rest / terms[2];
      const auto [base, power] = as_power(square);
      return raised(leading * terms[2], exponent) *
             filled(form.result, x + shift, power == 2 ? base : applied("sqrt", square));
    }
    return {};
  }

  // Tries `inner`'s parts, at every depth, as the new variable.
  Maybe by_substitution(const Exact& formula, const Exact& inner, const Exact& x) {
    for (const auto& part : parts_of(inner)) {
      const Exact slope = derivative_of(part, x);
      if (slope == 0 || part == x || steps_ > 400) continue;
      const Exact u(se::symbol(fmt::format("u${}", ++names_)));
      const Exact changed = replaced(formula / slope, part, u);
      if (const auto found = depends_on(changed, x) ? Maybe() : of(changed, u))
        return replaced(*found, u, part);
      if (auto found = by_substitution(formula, part, x)) return found;
    }
    return {};
  }

  // Differentiates a logarithm or an inverse function, or else a whole power of x.
  Maybe by_parts(const Exact& formula, const std::vector<Exact>& factors, const Exact& x) {
    auto chosen = std::ranges::find_if(factors, [](const Exact& factor) {
      const auto [base, power] = as_power(factor);
      return (is<se::Log>(base) || is<se::ATan>(base) || is<se::ASin>(base) ||
              is<se::ACos>(base)) &&
             is<se::Integer>(power) && real_value(power) > 0;
    });
    if (chosen == factors.end() && factors.size() > 1) {
      chosen = std::ranges::find_if(
          factors, [&](const Exact& factor) { return coefficients_of(factor, x).has_value(); });
    }
    if (chosen == factors.end()) return {};
    // A Gaussian keeps one x, with which its integral is a Gaussian again.
    const auto [base, power] = as_power(*chosen);
    const Exact exponent = as_power(formula / *chosen).second;
    const bool is_gaussian = base == x && power != 1 && depends_on(derivative_of(exponent, x), x);
    const Exact outer = is_gaussian ? *chosen / x : *chosen;
    const auto inner = of(formula / outer, x);
    if (!inner) return {};
    const auto rest = of(*inner * derivative_of(outer, x), x);
    return rest ? Maybe(*inner * outer - *rest) : Maybe();
  }

  // Such as exp(ax) sin(bx) and sin(ax) cos(bx).
  static Maybe of_oscillation(const Exact& formula, const Exact& x) {
    const auto parts = parts_of(formula);
    if (!is<se::Mul>(formula) || parts.size() != 2) return {};
    // With f'' = a f and g'' = b g, the integral of f g is (f' g - f g') / (a - b).
    const auto rate = [&](const Exact& part) {
      return derivative_of(derivative_of(part, x), x) / part;
    };
    const Exact gap = rate(parts[0]) - rate(parts[1]);
    if (depends_on(rate(parts[0]), x) || depends_on(gap, x) || vanishes(gap)) return {};
    return (derivative_of(parts[0], x) * parts[1] - parts[0] * derivative_of(parts[1], x)) / gap;
  }

  int steps_ = 0;
  int names_ = 0;
};

// A logarithm's derivative is the same with or without the bars, which SymEngine cannot
// differentiate.
Exact without_bars(Exact formula, const Exact& within) {
  for (const auto& part : parts_of(within)) {
    if (is<se::Log>(within) && is<se::Abs>(part))
      formula = replaced(formula, part, parts_of(part)[0]);
    formula = without_bars(formula, part);
  }
  return formula;
}

// Guards against a pole or a jump inside the range, which the two ends cannot show.
void check_numerically(const Exact& integrand, const Exact& x, const Exact& from, const Exact& to,
                       const Exact& result) {
  for (const int probe : telling_probes(result)) {
    Variables values;
    for (const auto& part : {integrand, from, to}) {
      for (const auto& name : parse_syntax(text_of(part)).free_names()) {
        if (const Exact named = exact(name); is<se::Symbol>(named))
          values[name] = value_at(named, probe).real();
      }
    }
    const auto area = [&](const Exact& height) {
      return multiple_integral(text_of(height), {{text_of(x), text_of(from), text_of(to)}}, values);
    };
    const double number = area(integrand);
    const double miss = std::abs(value_at(result, probe) - number);
    require(
        miss <= 1e-6 * std::abs(number) || miss <= 1e-9 * std::abs(area(applied("abs", integrand))),
        "no closed form holds over the whole range, for all positive values of its names; use "
        "integrate for a number");
  }
}

std::tuple<std::string, Given> integrate(const std::string& expression, const std::string& name,
                                         const std::optional<std::string>& from,
                                         const std::optional<std::string>& to) {
  require(!from == !to, "give both from and to, or neither");
  const Exact integrand = exact(expression);
  const Exact x = variable_named(name);
  const auto found = Integrator().of(integrand, x);
  require(found && vanishes(derivative_of(without_bars(*found, *found), x) - integrand),
          "no antiderivative was found; use integrate for a number");
  if (!from) return {text_of(simplified(*found)), {}};
  const Exact lower = exact(*from);
  const Exact upper = exact(*to);
  require(!depends_on(lower, x) && !depends_on(upper, x), "a bound holds the variable itself");
  const bool falls = !is<se::Infty>(lower) && !is<se::Infty>(upper) && sign_of(upper - lower) < 0;
  const Exact start = limit_of(*found, x, lower, falls ? -1 : 1);
  const Exact end = limit_of(*found, x, upper, falls ? 1 : -1);
  require(!is<se::Infty>(start) && !is<se::Infty>(end), "the integral diverges");
  const Exact result = simplified(end - start);
  check_numerically(integrand, x, lower, upper, result);
  return {text_of(result), real_value(result)};
}

const Declare integrate_tool(
    integrate,
    {.name = "symbolic_integrate",
     .discipline = "maths",
     .description =
         "An exact antiderivative, or with bounds a definite integral, by standard forms, "
         "substitution and parts. Names count as positive. A result is verified, but not "
         "every integral is found.",
     .inputs = {{"expression", "function_of_x"},
                {"variable", "variable", "", "", R"({"default": "x"})"},
                {"from", "bound"},
                {"to", "bound"}},
     .outputs = {{"integral", "function_of_x"}, {"value", "number"}},
     .example = R"x({"expression": "x^2 * exp(-a*x)", "from": "0", "to": "inf"})x"});

using Triple = std::array<Exact, 3>;

Triple triple_of(const Names& components) {
  require(components.size() == 2 || components.size() == 3, "give two or three components");
  return {exact(components[0]), exact(components[1]),
          components.size() == 3 ? exact(components[2]) : 0};
}

Exact dot(const Triple& a, const Triple& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

double integrate_over(const Names& position, const std::vector<Range>& ranges,
                      const std::optional<std::string>& scalar, const std::optional<Names>& field,
                      const Variables& parameters) {
  require(ranges.size() == 1 || ranges.size() == 2,
          "give one range for a curve, or two for a surface");
  require(!scalar || !field, "give a scalar or a field, not both");
  const Triple place = triple_of(position);
  const auto tangent = [&](const Range& range) {
    const Exact along = variable_named(range.variable);
    return Triple{derivative_of(place[0], along), derivative_of(place[1], along),
                  derivative_of(place[2], along)};
  };
  Triple element = tangent(ranges[0]);
  if (ranges.size() == 2) {
    const Triple a = element;
    const Triple b = tangent(ranges[1]);
    element = {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
  }
  se::map_basic_basic coordinates;
  for (int axis = 0; const auto* name : {"x", "y", "z"})
    coordinates[se::symbol(name)] = place[axis++].get_basic();
  Triple values = field ? triple_of(*field) : Triple{exact(scalar.value_or("1"))};
  for (auto& value : values) value = value.subs(coordinates);
  const Exact integrand =
      field ? dot(values, element) : values[0] * applied("sqrt", dot(element, element));
  std::string text = text_of(integrand);
  // A length or an area is the same whichever way it is traced.
  for (const auto& range : field ? std::vector<Range>() : ranges) {
    text = fmt::format("({}) * sign(({}) - ({}))", text, range.to, range.from);
  }
  return multiple_integral(text, ranges, parameters);
}

const Declare over_tool(
    integrate_over,
    {.name = "line_or_surface_integral",
     .discipline = "maths",
     .description =
         "Integrates over a parametrised curve (one range) or surface (two). For a vector "
         "field, the work or circulation ∫F·dr, or the flux along ∂r/∂u × ∂r/∂v, where u "
         "is the first range's variable. For a scalar, ∫f ds or ∫f dS. For neither, the "
         "arc length or surface area.",
     .inputs = {{"position", "parametrisation", "", "x, y and z in the ranges' variables."},
                {"ranges", "integration_ranges", "",
                 "The second's bounds may hold the first's variable."},
                {"scalar", "expression", "", "In x, y and z."},
                {"field", "field_components", "", "Its components, in x, y and z."},
                parameters_input},
     .outputs = {{"value", "number"}},
     .example = R"x({"position": ["cos(t)", "sin(t)", "t"], "field": ["-y", "x", "z"],
                     "ranges": [{"variable": "t", "from": "0", "to": "2*pi"}]})x"});

}  // namespace
}  // namespace orrery::toolkits
