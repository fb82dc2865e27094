#include "toolkits/maths/symbolic/algebra.hpp"

#include <symengine/eval.h>

#include <cmath>

#include "base/text.hpp"
#include "units/scan.hpp"

namespace orrery::toolkits {
namespace {

namespace se = SymEngine;
using Handle = se::RCP<const se::Basic>;

constexpr double max_terms = 5000;
constexpr int max_nodes = 20'000;
constexpr int probes = 6;

void count_nodes(const Exact& formula, int& left) {
  require(--left > 0, "the formula grows too large");
  for (const auto& part : parts_of(formula)) count_nodes(part, left);
}

Exact bounded(const Exact& formula) {
  int left = max_nodes;
  count_nodes(formula, left);
  return formula;
}

// At most how many terms multiplying out gives.
double terms_of(const Exact& formula) {
  if (is<se::Pow>(formula)) {
    const auto [base, exponent] = as_power(formula);
    const double terms = terms_of(base);
    const double power = std::abs(real_value(exponent).value_or(1));
    return std::exp(std::lgamma(terms + power) - std::lgamma(terms) - std::lgamma(power + 1));
  }
  const bool is_sum = is<se::Add>(formula);
  if (!is_sum && !is<se::Mul>(formula)) return 1;
  double terms = is_sum ? 0 : 1;
  for (const auto& part : parts_of(formula))
    terms = is_sum ? terms + terms_of(part) : terms * terms_of(part);
  return terms;
}

void collect_names(const Exact& formula, se::set_basic& names) {
  if (is<se::Symbol>(formula)) names.insert(formula.get_basic());
  for (const auto& part : parts_of(formula)) collect_names(part, names);
}

Exact decimal(double number) {
  int digits = 0;
  while (digits < 16 &&
         std::strtod(fmt::format("{:.{}e}", number, digits).c_str(), nullptr) != number)
    ++digits;
  const auto shortest = replace_all(fmt::format("{:.{}e}", number, digits), ".", "");
  const int exponent = std::stoi(shortest.substr(shortest.find('e') + 1));
  return Exact(se::integer(std::stol(shortest))) * raised(10, exponent - digits);
}

Exact converted(const Syntax& syntax, const Substitutions& substitutions) {
  using Kind = Syntax::Kind;
  const auto& name = syntax.name;
  if (syntax.kind == Kind::Number) return decimal(syntax.number);
  if (syntax.kind == Kind::Name) {
    if (substitutions.contains(name)) return exact(substitutions.at(name));
    if (name == "pi" || name == "π") return Exact(se::pi);
    if (name == "e") return Exact(se::E);
    if (name == "inf" || name == "infinity" || name == "oo") return Exact(se::Inf);
    // SymEngine prints its own constants so.
    return Exact(se::symbol(
        name == "E" || name == "I" || name == "zoo" || name == "nan" ? name + "$" : name));
  }
  require(syntax.kind == Kind::Call && syntax.parts.size() <= 2, "{} has no exact form here",
          syntax.text);
  const Exact a = converted(syntax.parts[0], substitutions);
  if (syntax.parts.size() == 1) return applied(name, a);
  const Exact b = converted(syntax.parts[1], substitutions);
  if (name == "+") return a + b;
  if (name == "-" || name == "=") return a - b;
  if (name == "*") return a * b;
  require(name == "/" || name == "^" || name == "pow" || name == "log", "{} has no exact form here",
          syntax.text);
  require(name != "/" || b != 0, "{} divides by zero", syntax.text);
  return name == "/" ? a / b : name == "log" ? applied("log", a) / applied("log", b) : raised(a, b);
}

Exact precisely(const Exact& formula, int probe, unsigned long bits) try {
  se::set_basic names;
  collect_names(formula, names);
  se::map_basic_basic values;
  for (const auto& name : names) {
    const auto seed = static_cast<int>(std::hash<std::string>()(name->__str__()) % 1'000'003);
    const double value = std::exp(scattered_point(seed + 7919 * probe, 1)[0] * 1.5);
    values[name] = se::evalf(*decimal(value).get_basic(), bits, se::EvalfDomain::Real);
  }
  return se::evalf(*formula.subs(values).get_basic(), bits, se::EvalfDomain::Complex);
} catch (const se::SymEngineException&) {
  return Exact(se::Nan);
}

std::complex<double> as_complex(const Exact& number) try {
  return static_cast<std::complex<double>>(number);
} catch (const se::SymEngineException&) {
  return NAN;
}

}  // namespace

Exact exact(const std::string& text, const Substitutions& substitutions) {
  return converted(parse_syntax(text), substitutions);
}

Exact variable_named(const std::string& name) {
  Exact variable = exact(name);
  require(is<se::Symbol>(variable), "\"{}\" cannot name a variable", clip(name, 40));
  return variable;
}

std::string text_of(const Exact& formula) {
  const std::string printed = replace_all(bounded(formula).get_basic()->__str__(), "**", "^");
  const auto is_in_word = [](char c) {
    return scan::is_alphanumeric(c) || c == '_' || c == '$' || c == '\'' || !scan::is_ascii(c);
  };
  std::string text;
  for (std::string_view rest = printed; !rest.empty();) {
    const auto word = scan::take_while(rest, is_in_word);
    require(word != "nan" && word != "zoo", "the result is undefined");
    require(word != "Derivative" && word != "Subs", "the result has no closed form here");
    text += word == "I"    ? "sqrt(-1)"
            : word == "E"  ? "e"
            : word == "oo" ? "inf"
                           : word.substr(0, word.find('$'));
    text += scan::take_bytes(rest, 1);
  }
  return text;
}

std::vector<Exact> parts_of(const Exact& formula) {
  const auto parts = formula.get_basic()->get_args();
  return {parts.begin(), parts.end()};
}

std::pair<Exact, Exact> as_power(const Exact& formula) {
  if (!is<se::Pow>(formula)) return {formula, 1};
  const auto parts = parts_of(formula);
  return {parts[0], parts[1]};
}

Exact applied(const std::string& function, const Exact& argument) {
  static const std::map<std::string, Handle (*)(const Handle&)> functions{
      {"sqrt", se::sqrt},   {"exp", se::exp},     {"ln", se::log},      {"log", se::log},
      {"sin", se::sin},     {"cos", se::cos},     {"tan", se::tan},     {"asin", se::asin},
      {"acos", se::acos},   {"atan", se::atan},   {"sinh", se::sinh},   {"cosh", se::cosh},
      {"tanh", se::tanh},   {"asinh", se::asinh}, {"acosh", se::acosh}, {"atanh", se::atanh},
      {"erf", se::erf},     {"erfc", se::erfc},   {"abs", se::abs},     {"gamma", se::gamma},
      {"negative", se::neg}};
  static const std::map<std::string, std::string> reciprocals{{"sec", "cos"},   {"csc", "sin"},
                                                              {"cot", "tan"},   {"sech", "cosh"},
                                                              {"csch", "sinh"}, {"coth", "tanh"}};
  if (reciprocals.contains(function)) return 1 / applied(reciprocals.at(function), argument);
  if (function == "factorial") return applied("gamma", argument + 1);
  if (function == "radians") return argument * Exact(se::pi) / 180;
  if (function == "log10") return applied("log", argument) / applied("log", 10);
  require(functions.contains(function), "there is no exact function \"{}\" (a product needs its *)",
          clip(function, 40));
  require(function != "gamma" || std::abs(real_value(argument).value_or(0)) <= 2000,
          "the factorial is too large");
  return functions.at(function)(argument.get_basic());
}

Exact raised(const Exact& base, const Exact& exponent) {
  if (se::is_a_Number(*exponent.get_basic()) && !is<se::Infty>(exponent)) {
    const double size = std::abs(as_complex(exponent));
    require(size <= 8 || (size <= 1e4 && size * double(base.get_basic()->__str__().size()) <= 1e5),
            "a power is too large");
  }
  Exact power = se::pow(base.get_basic(), exponent.get_basic());
  require(!is<se::Integer>(exponent) || is<se::Add>(base) ||
              power.get_basic()->__str__().size() <= 100'000,
          "a power is too large");
  return power;
}

bool depends_on(const Exact& formula, const Exact& variable) {
  return formula == variable || std::ranges::any_of(parts_of(formula), [&](const Exact& part) {
           return depends_on(part, variable);
         });
}

Exact replaced(const Exact& formula, const Exact& part, const Exact& by) {
  return bounded(formula.subs({{part.get_basic(), by.get_basic()}}));
}

Exact derivative_of(const Exact& formula, const Exact& variable) {
  return bounded(formula.diff(se::rcp_static_cast<const se::Symbol>(variable.get_basic())));
}

Exact expanded(const Exact& formula) {
  require(terms_of(formula) <= max_terms, "multiplying out would give over {} terms", max_terms);
  return se::expand(formula.get_basic());
}

std::pair<Exact, Exact> as_fraction(const Exact& formula) {
  Handle above;
  Handle below;
  se::as_numer_denom(formula.get_basic(), se::outArg(above), se::outArg(below));
  return {bounded(above), bounded(below)};
}

Exact simplified(const Exact& formula) {
  if (terms_of(formula) > 200) return formula;
  const auto [above, below] = as_fraction(formula);
  std::vector forms{formula, expanded(formula)};
  if (terms_of(above) + terms_of(below) < 400) {
    forms.push_back(expanded(above) / below);
    forms.push_back(expanded(above) / expanded(below));
  }
  return std::ranges::min(forms, {},
                          [](const Exact& form) { return form.get_basic()->__str__().size(); });
}

std::optional<std::vector<Exact>> coefficients_of(const Exact& formula, const Exact& variable) {
  const Exact sum = expanded(formula);
  std::vector<Exact> coefficients;
  auto terms = parts_of(sum);
  if (!is<se::Add>(sum)) terms.assign(1, sum);
  for (const auto& term : terms) {
    std::size_t power = 0;
    Exact rest = term;
    for (; depends_on(rest, variable); rest /= variable) {
      if (++power > 30) return std::nullopt;
    }
    coefficients.resize(std::max(coefficients.size(), power + 1));
    coefficients[power] += rest;
  }
  return coefficients;
}

std::complex<double> value_at(const Exact& formula, int probe) {
  return as_complex(precisely(formula, probe, 200));
}

Given real_value(const Exact& formula) {
  se::set_basic names;
  collect_names(formula, names);
  const auto value = names.empty() ? value_at(formula, 0) : NAN;
  const bool is_real =
      std::isfinite(value.real()) && std::abs(value.imag()) <= 1e-40 * std::abs(value);
  return is_real ? Given(value.real()) : Given();
}

// What is only rounding shrinks as the precision grows.
bool vanishes_at(const Exact& formula, int probe) {
  const double fine = std::abs(as_complex(precisely(formula, probe, 400)));
  const double coarse = std::abs(value_at(formula, probe));
  return fine == 0 || fine < (coarse == 0 ? 1e-100 : 1e-30 * coarse);
}

bool vanishes(const Exact& formula) {
  if (se::is_a_Number(*formula.get_basic())) return formula == 0;
  for (int probe = 0; probe < probes; ++probe) {
    if (!vanishes_at(formula, probe)) return false;
  }
  return true;
}

int sign_of(const Exact& formula) {
  int total = 0;
  for (int probe = 0; probe < 4 * probes; ++probe) {
    const auto value = value_at(formula, probe);
    if (std::abs(value.imag()) < 1e-30 * std::abs(value)) total += value.real() > 0 ? 1 : -1;
  }
  return total / (4 * probes);
}

}  // namespace orrery::toolkits
