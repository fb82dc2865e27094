#include "toolkits/maths/symbolic/algebra.hpp"

namespace orrery::toolkits {
namespace {

namespace se = SymEngine;

// Σ terms[k] t^(first + k), for small positive t. Nothing is known from t^end() on.
struct Series {
  int first = 0;
  std::vector<Exact> terms;

  int end() const { return first + static_cast<int>(terms.size()); }
  Exact at(int power) const { return power < first ? Exact(0) : terms.at(power - first); }
};

Series trimmed(Series series) {
  for (; !series.terms.empty() && vanishes(series.terms[0]); ++series.first) {
    series.terms.erase(series.terms.begin());
  }
  return series;
}

Series operator+(const Series& a, const Series& b) {
  Series sum{std::min(a.first, b.first)};
  while (sum.end() < std::min(a.end(), b.end()))
    sum.terms.push_back(a.at(sum.end()) + b.at(sum.end()));
  return trimmed(sum);
}

Series operator*(const Series& a, const Series& b) {
  Series result{a.first + b.first, std::vector<Exact>(std::min(a.terms.size(), b.terms.size()))};
  for (std::size_t power = 0; power < result.terms.size(); ++power) {
    for (std::size_t own = 0; own <= power; ++own)
      result.terms[power] += a.terms[own] * b.terms[power - own];
    result.terms[power] = expanded(result.terms[power]);
  }
  return result;
}

// ln t stands in coefficients as a name, since it grows more slowly than any power.
struct Expander {
  Exact t = Exact(se::symbol("t$"));
  Exact log_t = Exact(se::symbol("log$"));
  int length;

  Series constant(const Exact& value, int power = 0) const {
    Series series{power, std::vector<Exact>(length)};
    series.terms[0] = value;
    return trimmed(series);
  }

  // Of function(t) at t = inner, by Taylor's series about inner's constant term.
  Series composed(Exact function, const Series& inner) const {
    require(inner.first >= 0 && inner.end() > 0 && !depends_on(inner.at(0), log_t),
            "it has no power series there");
    const Exact centre = inner.at(0);
    const Series small = inner + constant(-centre);
    Series power = constant(1);
    Series sum{small.end()};
    for (int order = 0; power.first < sum.end(); ++order) {
      const Exact value = replaced(function, t, centre);
      text_of(value);  // refuses what is undefined
      require(!is<se::Infty>(value), "it has no power series there");
      if (value != 0) sum = sum + power * constant(value);
      power = power * small;
      function = derivative_of(function, t) / (order + 1);
    }
    return sum;
  }

  // As lead · t^first · (1 + …), with the last factor's series.
  std::pair<Exact, Series> factored(const Series& series) const {
    require(!series.terms.empty() && !depends_on(series.terms[0], log_t),
            "it has no power series there");
    return {series.terms[0], series * constant(1 / series.terms[0], -series.first)};
  }

  Series exponential(const Series& exponent) const {
    if (exponent.first < 0) {
      const int sign = sign_of(factored(exponent).first);
      require(sign != 0, "it depends on the sign of {}", text_of(exponent.terms[0]));
      if (sign < 0) return {1000};
    }
    return composed(applied("exp", t), exponent);
  }

  Series logarithm(const Series& argument) const {
    const auto [lead, rest] = factored(argument);
    const Series tail = composed(applied("log", t), rest);
    return tail + constant(applied("log", lead) + argument.first * log_t);
  }

  Series power_of(const Exact& base, const Exact& exponent) const {
    if (base == Exact(se::E)) return exponential(of(exponent));
    if (depends_on(exponent, t)) return exponential(of(exponent) * logarithm(of(base)));
    const Series inner = of(base);
    if (exponent == 2) return inner * inner;
    const auto [lead, rest] = factored(inner);
    const Exact first = inner.first * exponent;
    require(is<se::Integer>(first) && std::abs(*real_value(first)) < 1000,
            "it has no series in whole powers there");
    require(is<se::Integer>(exponent) || sign_of(lead) > 0, "it is not real on that side");
    return composed(raised(t, exponent), rest) *
           constant(raised(lead, exponent), static_cast<int>(*real_value(first)));
  }

  Series of(const Exact& formula) const {
    if (!depends_on(formula, t)) return constant(formula);
    if (formula == t) return constant(1, 1);
    const auto parts = parts_of(formula);
    if (is<se::Pow>(formula)) return power_of(parts[0], parts[1]);
    Series series = of(parts[0]);
    if (parts.size() > 1) {
      require(is<se::Add>(formula) || is<se::Mul>(formula), "it has no power series here");
      for (const auto& part : std::span(parts).subspan(1))
        series = is<se::Add>(formula) ? series + of(part) : series * of(part);
      return series;
    }
    if (is<se::Log>(formula)) return logarithm(series);
    // All that is known of an ever faster oscillation is that it is bounded.
    const bool is_wave = is<se::Sin>(formula) || is<se::Cos>(formula);
    if (is_wave && series.first < 0 && sign_of(factored(series).first) != 0) return {};
    if (is<se::Tan>(formula)) return of(applied("sin", parts[0]) / applied("cos", parts[0]));
    const bool is_step = series.first < 0 &&
                         (is<se::ATan>(formula) || is<se::Erf>(formula) || is<se::Tanh>(formula));
    if (is<se::Abs>(formula) || is_step) {
      const int sign = sign_of(factored(series).first);
      require(sign != 0, "it depends on the sign of {}", text_of(series.terms[0]));
      if (!is_step) return series * constant(sign);
      return is<se::ATan>(formula) ? of(sign * Exact(se::pi) / 2 - applied("atan", 1 / parts[0]))
                                   : constant(sign);
    }
    const auto& function = se::down_cast<const se::OneArgFunction&>(*formula.get_basic());
    return composed(function.create(t.get_basic()), series);
  }

  Exact around(const Exact& formula, const Exact& variable, const Exact& point,
               const Exact& step) const {
    if (!is<se::Infty>(point)) return replaced(formula, variable, point + step);
    return replaced(formula, variable, 1 / step);
  }
};

int side_of_infinity(const Exact& point) { return point == Exact(se::Inf) ? 1 : -1; }

std::tuple<std::string, std::vector<std::string>, int> expand_series(const std::string& expression,
                                                                     const std::string& name,
                                                                     const std::string& about,
                                                                     int order) {
  const Exact variable = variable_named(name);
  const Exact point = exact(about);
  const bool is_far = is<se::Infty>(point);
  require(!is_far || side_of_infinity(point) > 0,
          "expand about inf, after changing the variable's sign");
  for (const int spare : {1, 4, 10}) {
    const Expander expander{.length = order + spare + 1};
    const Series series =
        expander.of(expander.around(exact(expression), variable, point, expander.t));
    if (series.end() <= order) continue;
    const Exact step = is_far ? 1 / variable : variable - point;
    Exact sum;
    std::vector<std::string> coefficients;
    for (int power = std::min(series.first, 0); power <= order; ++power) {
      const Exact term =
          replaced(simplified(series.at(power)), expander.log_t, applied("log", step));
      coefficients.push_back(text_of(term));
      sum += term * raised(step, power);
    }
    return {text_of(sum), coefficients, std::min(series.first, 0)};
  }
  throw bad_input("too many of its leading terms cancel");
}

const Declare series_tool(
    expand_series,
    {.name = "symbolic_series",
     .discipline = "maths",
     .description =
         "The exact Taylor, Maclaurin or Laurent series of a formula, just above a point, "
         "with its coefficients from the lowest power. About inf, it is in powers of 1/x.",
     .inputs = {{"expression", "function_of_x"},
                {"variable", "variable", "", "", R"({"default": "x"})"},
                {"about", "bound", "", "", R"({"default": "0"})"},
                {"order", "count", "", "The highest power kept.",
                 R"({"default": 5, "maximum": 20})"}},
     .outputs = {{"series", "function_of_x"},
                 {"coefficients", "expression[]"},
                 {"lowest_power", "number"}},
     .example = R"x({"expression": "exp(x) * cos(x)", "order": 4})x"});

enum class Side { Both, Above, Below };
constexpr auto names(Side) { return std::array{"both", "above", "below"}; }

std::tuple<std::string, Given> limit(const std::string& expression, const std::string& name,
                                     const std::string& to, Side side) {
  const Exact formula = exact(expression);
  const Exact point = exact(to);
  const Exact found = limit_of(formula, variable_named(name), point, side == Side::Below ? -1 : 1);
  if (side == Side::Both && !is<se::Infty>(point)) {
    const Exact below = limit_of(formula, variable_named(name), point, -1);
    require(below == found ||
                (!is<se::Infty>(below) && !is<se::Infty>(found) && vanishes(below - found)),
            "there is no limit: it is {} from below and {} from above", text_of(below),
            text_of(found));
  }
  return {text_of(found), real_value(found)};
}

const Declare limit_tool(
    limit, {.name = "symbolic_limit",
            .discipline = "maths",
            .description = "The exact limit of a formula at a point or at infinity, by its series. "
                           "Other names count as positive.",
            .inputs = {{"expression", "function_of_x"},
                       {"variable", "variable", "", "", R"({"default": "x"})"},
                       {"to", "bound", "", R"(Such as "0", "pi/2" or "inf".)"},
                       {"side", "choice", "", "", R"({"default": "both"})"}},
            .outputs = {{"limit", "expression"}, {"value", "number"}},
            .example = R"({"expression": "(1 - cos(x)) / x^2", "to": "0"})"});

}  // namespace

Exact limit_of(const Exact& formula, const Exact& variable, const Exact& point, int side) {
  if (is<se::Infty>(point)) side = side_of_infinity(point);
  std::string why = "it oscillates, or too many of its leading terms cancel";
  // A step of t² or t⁶ makes the powers of square and cube roots whole.
  for (const auto& [length, root] : {std::pair(4, 1), {10, 1}, {10, 2}, {14, 6}}) {
    try {
      const Expander expander{.length = length};
      const Series series =
          expander.of(expander.around(formula, variable, point, side * raised(expander.t, root)));
      if (series.first > 0) return 0;
      if (series.terms.empty()) continue;
      const auto in_log =
          coefficients_of(series.terms[0], expander.log_t).value_or(std::vector<Exact>(1));
      if (series.first == 0 && !depends_on(series.terms[0], expander.log_t))
        return simplified(series.terms[0]);
      const int sign = sign_of(in_log.back()) * (in_log.size() % 2 == 0 ? -1 : 1);
      require(sign != 0, "it grows without bound, with no one sign");
      return sign * Exact(se::Inf);
    } catch (const Error& error) {
      if (root == 1) why = error.what();
    }
  }
  throw bad_input("no limit was found from {}: {}",
                  side > 0 && !is<se::Infty>(point) ? "above" : "that side", why);
}

}  // namespace orrery::toolkits
