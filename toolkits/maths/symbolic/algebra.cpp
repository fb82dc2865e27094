#include "toolkits/maths/symbolic/algebra.hpp"

#include <symengine/eval.h>
#include <symengine/eval_double.h>
#include <symengine/real_double.h>

#include <cmath>
#include <ranges>

#include "base/text.hpp"
#include "units/scan.hpp"

namespace orrery::toolkits {
namespace {

namespace se = SymEngine;
using Handle = se::RCP<const se::Basic>;

constexpr double max_terms = 5000;
constexpr int max_nodes = 20'000;
constexpr int near_probes = 24;  // from 0.2 to 4.5
constexpr int all_probes = 180;  // the rest reach ever further, to 1e±65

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

double probed(const Handle& name, int probe) {
  const auto seed = std::hash<std::string>()(fmt::format("{} {}", name->__str__(), probe));
  const double share = scattered_point(static_cast<int>(seed % 1'000'003), 1)[0];
  if (probe < near_probes) return std::exp(1.5 * share);
  return std::exp(1.5 * std::pow(1.03, probe - near_probes) * std::cbrt(share));
}

Exact precisely(const Exact& formula, int probe, unsigned long bits) try {
  se::set_basic names;
  collect_names(formula, names);
  se::map_basic_basic values;
  for (const auto& name : names) {
    values[name] =
        se::evalf(*decimal(probed(name, probe)).get_basic(), bits, se::EvalfDomain::Real);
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

// What decides where a formula must be probed.
struct Landscape {
  explicit Landscape(const Exact& formula) {
    collect_names(formula, names);
    survey(formula, false);
  }

  // Also NaN where the part is not real.
  double roughly(const Handle& part, int probe) const try {
    se::map_basic_basic values;
    for (const auto& name : names) values[name] = se::real_double(probed(name, probe));
    return se::eval_double(*part->subs(values));
  } catch (const se::SymEngineException&) {
    return NAN;
  }

  se::set_basic names;
  se::set_basic hinges;     // the formula may take another branch where one changes sign
  se::set_basic exponents;  // where one is large, rounding swallows whole terms

 private:
  void survey(const Exact& part, bool in_branch) {
    se::set_basic own;
    collect_names(part, own);
    if (own.empty()) return;
    const auto parts = parts_of(part);
    const auto [base, exponent] = as_power(part);
    const bool is_exponential = base == Exact(se::E);
    const bool is_saturating = is<se::Tanh>(part) || is<se::Sinh>(part) || is<se::Cosh>(part);
    const bool is_error_function = is<se::Erf>(part) || is<se::Erfc>(part);
    const bool is_wave = is<se::Sin>(part) || is<se::Cos>(part) || is<se::Tan>(part);
    if (is_exponential) exponents.insert(exponent.get_basic());
    if (is_saturating) exponents.insert(parts[0].get_basic());
    if (is_error_function) exponents.insert((parts[0] * parts[0]).get_basic());
    const bool may_turn = is<se::Add>(part) || is<se::Log>(part) || is_wave;
    if (is<se::Tan>(part) || (in_branch && may_turn)) hinges.insert(part.get_basic());
    // A multiplied-out square touches zero where its slope changes sign.
    for (const auto& name : in_branch&& is<se::Add>(part) ? own : se::set_basic()) {
      const Exact slope = derivative_of(part, name);
      if (is<se::Add>(slope)) hinges.insert(slope.get_basic());
    }
    const bool is_whole_power = is<se::Integer>(exponent) && static_cast<double>(exponent) > 0;
    const bool is_entire = is<se::Add>(part) || is<se::Mul>(part) || is_exponential || is_wave ||
                           is_saturating || is_error_function ||
                           (is<se::Pow>(part) && is_whole_power);
    for (const auto& inner : parts) survey(inner, in_branch || !is_entire);
  }
};

// By its form alone, for positive names and real parts; 0 if that leaves it open.
int evident_sign(const Exact& formula) {
  if (is<se::Symbol>(formula)) return 1;
  if (const auto value = real_value(formula)) {
    return vanishes(formula) ? 0 : std::signbit(*value) ? -1 : 1;
  }
  const auto parts = parts_of(formula);
  if (parts.empty()) return 0;
  if (is<se::Abs>(formula) || is<se::Cosh>(formula) || is<se::Erfc>(formula)) return 1;
  if (is<se::Log>(formula)) return evident_sign(expanded(parts[0] - 1));
  int sign = evident_sign(parts[0]);
  if (is<se::Pow>(formula)) {
    if (sign > 0 || is<se::Integer>(parts[1] / 2)) return 1;
    return is<se::Integer>(parts[1]) ? sign : 0;
  }
  if (is<se::Add>(formula) || is<se::Mul>(formula)) {
    for (const auto& part : std::span(parts).subspan(1)) {
      const int own = evident_sign(part);
      sign = is<se::Mul>(formula) ? sign * own : own == sign ? sign : 0;
    }
    return sign;
  }
  if (is<se::Gamma>(formula)) return std::max(sign, 0);
  const bool is_odd = is<se::Sinh>(formula) || is<se::Tanh>(formula) || is<se::ATan>(formula) ||
                      is<se::ASinh>(formula) || is<se::Erf>(formula);
  return is_odd ? sign : 0;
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

std::vector<int> telling_probes(const Exact& formula) {
  const Landscape landscape(formula);
  if (landscape.names.empty()) return {0};
  constexpr std::size_t enough = 4;
  constexpr std::size_t max_branches = 16;
  struct Probes {
    std::vector<int> mild, wild;
  };
  std::map<std::vector<bool>, Probes> branches;  // by the signs of the hinges
  for (int probe = 0; probe < all_probes && branches.size() < max_branches; ++probe) {
    std::vector<bool> signs;
    std::vector<double> values;
    for (const auto& hinge : landscape.hinges) {
      signs.push_back(values.emplace_back(landscape.roughly(hinge, probe)) < 0);
    }
    const auto known = branches.find(signs);
    if (known != branches.end() && known->second.mild.size() == enough) {
      if (signs.empty()) break;
      continue;
    }
    // Far out, a sign may be only rounding.
    const auto is_sure = [&](const Handle& hinge, double value) {
      return std::isnan(value) ||
             (std::isnormal(value) && std::abs(value_at(hinge, probe) / value - 1.0) < 0.1);
    };
    const bool is_mild = std::ranges::all_of(landscape.exponents, [&](const Handle& exponent) {
      return !(std::abs(landscape.roughly(exponent, probe)) > 40);
    });
    if (!is_mild && known != branches.end() && known->second.wild.size() == enough) continue;
    if (probe >= near_probes && !std::ranges::equal(landscape.hinges, values, is_sure)) continue;
    (is_mild ? branches[signs].mild : branches[signs].wild).push_back(probe);
  }
  std::vector<int> probes;
  for (const auto& [mild, wild] : branches | std::views::values) {
    probes.append_range(mild.empty() ? wild : mild);
  }
  std::ranges::sort(probes);
  return probes;
}

// What is only rounding shrinks as the precision grows.
bool vanishes_at(const Exact& formula, int probe) {
  const auto is_zero = [](const Exact& number) {
    return se::is_number_and_zero(*number.get_basic());
  };
  const Exact fine = precisely(formula, probe, 400);
  if (is_zero(fine)) return true;
  const Exact coarse = precisely(formula, probe, 200);
  if (is_zero(coarse)) return std::abs(as_complex(fine)) < 1e-100;
  return std::abs(as_complex(fine / coarse)) < 1e-30;
}

bool vanishes(const Exact& formula) {
  if (se::is_a_Number(*formula.get_basic())) return formula == 0;
  // Most formulas show at once that they do not.
  if (std::abs(value_at(formula, 0)) > 1e-15 && Landscape(formula).exponents.empty() &&
      !vanishes_at(formula, 0)) {
    return false;
  }
  return std::ranges::all_of(telling_probes(formula),
                             [&](int probe) { return vanishes_at(formula, probe); });
}

int sign_of(const Exact& formula) {
  const auto value = value_at(formula, 0);
  if (!(std::abs(value.imag()) <= 1e-30 * std::abs(value))) return 0;
  if (const int sign = evident_sign(formula)) return sign;
  if (terms_of(formula) > 200) return 0;
  const auto [above, below] = as_fraction(formula);
  return evident_sign(expanded(above)) * evident_sign(below);
}

}  // namespace orrery::toolkits
