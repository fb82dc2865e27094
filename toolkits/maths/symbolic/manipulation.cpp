#include "toolkits/maths/symbolic/algebra.hpp"

namespace orrery::toolkits {
namespace {

namespace se = SymEngine;

// All at once, and as text, so that each function and power checks its size again.
Exact substituted(const Exact& formula, const Substitutions& substitutions) {
  if (substitutions.empty()) return formula;
  for (const auto& [name, value] : substitutions) variable_named(name);
  return exact(text_of(formula), substitutions);
}

constexpr Input substitutions_input{"substitutions", "substitutions", "",
                                    R"(Formulas to put for names, such as {"x": "pi/4"}.)",
                                    R"({"default": {}})"};

std::tuple<std::string, std::string, Given> simplify(const std::string& expression,
                                                     const Substitutions& substitutions) {
  const Exact formula = substituted(exact(expression), substitutions);
  const Exact sum = expanded(formula);
  if (sum == 0) return {"0", "0", 0};
  return {text_of(simplified(formula)), text_of(sum), real_value(formula)};
}

const Declare simplify_tool(
    simplify,
    {.name = "symbolic_simplify",
     .discipline = "maths",
     .description = "Exact algebra and arithmetic with fractions, roots, big integers and complex "
                    "numbers: substitutes, expands, collects terms and combines fractions. It does "
                    "not factorise. e is Euler's number, and sqrt(-1) the imaginary unit.",
     .inputs = {{"expression", "expression"}, substitutions_input},
     .outputs = {{"simplified", "expression"}, {"expanded", "expression"}, {"value", "number"}},
     .example = R"({"expression": "(x + 1)^2 - (x - 1)^2"})"});

bool equivalent(const std::string& first, const std::string& second) {
  const Exact difference = exact(first) - exact(second);
  require(!std::isnan(std::abs(value_at(difference, 0))), "a formula is undefined");
  return vanishes(difference);
}

const Declare equivalent_tool(
    equivalent, {.name = "symbolic_equivalent",
                 .discipline = "maths",
                 .description = "Whether two formulas are identical for positive values of their "
                                "names, judged to many digits at sample points from 1e-65 to 1e65.",
                 .inputs = {{"first", "expression"}, {"second", "expression"}},
                 .outputs = {{"equivalent", "flag"}},
                 .example = R"x({"first": "sin(2*x)", "second": "2 * sin(x) * cos(x)"})x"});

std::tuple<std::string, Given> differentiate(const std::string& expression, const Names& variables,
                                             const Substitutions& substitutions) {
  Exact formula = exact(expression);
  for (const auto& name : variables)
    formula = simplified(derivative_of(formula, variable_named(name)));
  formula = substituted(formula, substitutions);
  return {text_of(formula), real_value(formula)};
}

const Declare differentiate_tool(
    differentiate,
    {.name = "symbolic_differentiate",
     .discipline = "maths",
     .description = "The exact derivative of a formula, partial or of higher order, and its value "
                    "after any substitutions.",
     .inputs = {{"expression", "function_of_x"},
                {"variables", "variable[]", "", R"(In turn: ["x", "x"] is the second derivative.)",
                 R"({"default": ["x"], "minItems": 1, "maxItems": 20})"},
                substitutions_input},
     .outputs = {{"derivative", "function_of_x"}, {"value", "number"}},
     .example = R"x({"expression": "x^2 * sin(x)", "substitutions": {"x": "pi"}})x"});

std::vector<Exact> solutions_of(const Exact& formula, const Exact& x, int depth);

// A rational root p/q has p dividing the first coefficient and q the last; small ones are tried.
std::optional<Exact> rational_root(const Exact& polynomial, const Exact& x) {
  for (int below = 1; below <= 6; ++below) {
    for (int above = -30; above <= 30; ++above) {
      if (replaced(polynomial, x, Exact(above) / below) == 0) return Exact(above) / below;
    }
  }
  return std::nullopt;
}

std::vector<Exact> polynomial_roots(std::vector<Exact> terms, const Exact& x, int depth) {
  if (terms.size() == 2) return {-terms[0] / terms[1]};
  if (terms.size() == 3) {
    const Exact middle = -terms[1] / (2 * terms[2]);
    const Exact root = applied("sqrt", simplified(middle * middle - terms[0] / terms[2]));
    return {middle - root, middle + root};
  }
  Exact whole;
  Exact in_square;
  for (int power = 0; const auto& term : terms) {
    whole += term * raised(x, power);
    if (power % 2 == 0) in_square += term * raised(x, power / 2);
    ++power;
  }
  std::vector<Exact> roots;
  if (const auto root = rational_root(whole, x)) {
    for (auto power = terms.size() - 2; power > 0; --power)
      terms[power] = expanded(terms[power] + *root * terms[power + 1]);
    roots = polynomial_roots({terms.begin() + 1, terms.end()}, x, depth);
    roots.push_back(*root);
  } else if (whole == terms[0] + terms.back() * raised(x, int(terms.size()) - 1)) {
    const int degree = int(terms.size()) - 1;
    for (int turn = 0; turn < degree; ++turn) {
      const Exact angle = 2 * Exact(se::pi) * turn / degree;
      roots.push_back(raised(-terms[0] / terms.back(), Exact(1) / degree) *
                      (applied("cos", angle) + Exact(se::I) * applied("sin", angle)));
    }
  } else {
    require(replaced(in_square, x, x * x) == whole, "no exact solution was found; use find_root");
    for (const auto& square : solutions_of(in_square, x, depth + 1))
      roots.append_range(std::array{-applied("sqrt", square), applied("sqrt", square)});
  }
  return roots;
}

// The outermost part that holds x and is no sum, product or whole power.
std::optional<Exact> kernel_of(const Exact& formula, const Exact& x) {
  if (formula == x || !depends_on(formula, x)) return std::nullopt;
  const bool is_whole_power = is<se::Pow>(formula) && is<se::Integer>(as_power(formula).second);
  if (!is<se::Add>(formula) && !is<se::Mul>(formula) && !is_whole_power) return formula;
  for (const auto& part : parts_of(formula)) {
    if (auto kernel = kernel_of(part, x)) return kernel;
  }
  return std::nullopt;
}

// What is zero where `kernel` has this value.
Exact inverted(const Exact& kernel, const Exact& value, const Exact& x) {
  const auto parts = parts_of(kernel);
  if (is<se::Log>(kernel)) return parts[0] - applied("exp", value);
  require(is<se::Pow>(kernel) && !(depends_on(parts[0], x) && depends_on(parts[1], x)),
          "no exact solution was found; use find_root");
  if (depends_on(parts[0], x)) return parts[0] - raised(value, 1 / parts[1]);
  return parts[1] - applied("log", value) / applied("log", parts[0]);
}

// Candidates, of which some may be false.
std::vector<Exact> solutions_of(const Exact& formula, const Exact& x, int depth) {
  require(depth < 6, "no exact solution was found; use find_root");
  const auto kernel = kernel_of(formula, x);
  if (!kernel) {
    const auto terms = coefficients_of(as_fraction(formula).first, x);
    require(terms.has_value(), "no exact solution was found; use find_root");
    require(terms->size() > 1 || !vanishes(terms->front()), "every value is a solution");
    return terms->size() > 1 ? polynomial_roots(*terms, x, depth) : std::vector<Exact>();
  }
  const Exact u(se::symbol(fmt::format("u${}", depth)));
  const Exact outer = replaced(formula, *kernel, u);
  require(!depends_on(outer, x), "no exact solution was found; use find_root");
  std::vector<Exact> found;
  for (const auto& value : solutions_of(outer, u, depth + 1)) {
    if (value == 0 && depends_on(as_power(*kernel).second, x)) continue;
    found.append_range(solutions_of(inverted(*kernel, value, x), x, depth + 1));
  }
  return found;
}

// A solution in other names need only hold for some of their values.
bool may_hold(const Exact& formula, const Exact& x, const Exact& solution) {
  const Exact miss = replaced(formula, x, solution);
  return std::ranges::any_of(telling_probes(miss),
                             [&](int probe) { return vanishes_at(miss, probe); });
}

std::tuple<Names, std::optional<std::vector<double>>> solve(const std::string& equation,
                                                            const std::string& name) {
  const Exact formula = exact(equation);
  const Exact x = variable_named(name);
  require(depends_on(formula, x), "the equation does not depend on {}", name);
  Names texts;
  std::vector<double> values;
  for (const auto& candidate : solutions_of(formula, x, 0)) {
    if (!may_hold(formula, x, candidate)) continue;
    const auto text = text_of(simplified(candidate));
    if (std::ranges::contains(texts, text)) continue;
    texts.push_back(text);
    if (const auto value = real_value(candidate)) values.push_back(*value);
  }
  require(!texts.empty(), "no solution was found");
  std::ranges::sort(values);
  return {texts, values.empty() ? std::nullopt : std::optional(values)};
}

const Declare solve_tool(
    solve,
    {.name = "symbolic_solve",
     .discipline = "maths",
     .description = "Solves or rearranges an equation exactly for one name: linear, quadratic, "
                    "rational and simple higher ones, and those in one root, exponential or "
                    "logarithm, on its principal branch. Other names count as positive.",
     .inputs = {{"equation", "equation"}, {"variable", "variable", "", "", R"({"default": "x"})"}},
     .outputs = {{"solutions", "expression[]"}, {"real_values", "root[]"}},
     .example = R"({"equation": "1/f = 1/x + 1/v"})"});

}  // namespace
}  // namespace orrery::toolkits
