#include <cmath>

#include "base/text.hpp"
#include "toolkits/common/constants.hpp"
#include "toolkits/maths/formulas.hpp"
#include "toolkits/maths/temperatures.hpp"
#include "units/notation.hpp"
#include "units/number.hpp"
#include "units/scan.hpp"
#include "units/table.hpp"

namespace orrery::toolkits {
namespace {

// A number and its unit, as written.
struct Quantity {
  double value = 0;
  std::string unit;
};

}  // namespace

template <>
struct Wire<Quantity> {
  static JsonObject schema() {
    const auto record =
        object_schema({{"value", Wire<double>::schema()}, {"unit", Wire<std::string>::schema()}},
                      {"value", "unit"});
    return {{"anyOf", JsonArray{Wire<std::string>::schema(), Wire<double>::schema(), record}}};
  }
  static Quantity read(const Json& json) {
    if (json.is_number()) return {Wire<double>::read(json)};
    if (json.is_object()) {
      return {Wire<double>::read(json.at("value")), std::string(text_at(json, "/unit"))};
    }
    const auto plain = plain_notation(json.as_string());
    std::string_view unit = plain;
    scan::take_any(unit, "+-");
    require(take_power_of_ten(unit) || take_number(unit),
            "\"{}\" does not start with a number; write it like \"2.5 eV\"", clip(plain, 60));
    const auto number = quantity_in(plain.substr(0, plain.size() - unit.size()), "");
    if (!number) throw bad_input("{}", number.error());
    return {*number, std::string(trim(unit))};
  }
};

namespace {

using Quantities = std::map<std::string, Quantity>;
using Kind = Syntax::Kind;

struct Constant {
  std::string_view names;  // the usual symbol is first
  double value;
  std::string_view unit;
};

constexpr auto known_constants = [] {
  using namespace constants;
  return std::to_array<Constant>({
      {"c speed_of_light", light_speed, "m/s"},
      {"h planck", planck, "J s"},
      {"hbar reduced_planck", hbar, "J s"},
      {"e q_e elementary_charge", elementary_charge, "C"},
      {"k_B kB boltzmann", boltzmann, "J/K"},
      {"N_A NA avogadro", avogadro, "1/mol"},
      {"R gas", gas_constant, "J/(mol K)"},
      {"F faraday", faraday, "C/mol"},
      {"sigma_SB stefan_boltzmann", stefan_boltzmann, "W/(m^2 K^4)"},
      {"b_wien wien", wien, "m K"},
      {"G gravitational", gravitation, "m^3/(kg s^2)"},
      {"g_n standard_gravity", standard_gravity, "m/s^2"},
      {"p_atm standard_atmosphere", standard_atmosphere, "Pa"},
      {"epsilon_0 eps0 epsilon0 ε_0 vacuum_permittivity", vacuum_permittivity, "F/m"},
      {"mu_0 mu0 μ_0 vacuum_permeability", vacuum_permeability, "N/A^2"},
      {"k_e coulomb", 1 / (4 * pi * vacuum_permittivity), "N m^2/C^2"},
      {"alpha_fs fine_structure", fine_structure, ""},
      {"R_inf rydberg", rydberg, "1/m"},
      {"a_0 a0 bohr_radius", bohr_radius, "m"},
      {"E_h hartree", hartree, "J"},
      {"mu_B μ_B bohr_magneton", bohr_magneton, "J/T"},
      {"mu_N μ_N nuclear_magneton", nuclear_magneton, "J/T"},
      {"m_u amu atomic_mass", dalton, "kg"},
      {"m_e electron_mass", electron_mass, "kg"},
      {"m_p proton_mass", proton_mass, "kg"},
      {"m_n neutron_mass", neutron_mass, "kg"},
      {"m_mu muon_mass", muon_mass, "kg"},
      {"g_e electron_g_factor", electron_g, ""},
      {"g_p proton_g_factor", proton_g, ""},
  });
}();

const Constant* constant_named(std::string_view name) {
  const auto* found = std::ranges::find_if(known_constants, [&](const Constant& constant) {
    return std::ranges::contains(split(constant.names, ' '), name);
  });
  return found == known_constants.end() ? nullptr : found;
}

constexpr std::size_t base_index(std::string_view unit) {
  return std::ranges::find(base_units, unit) - base_units.begin();
}

// An angle is its size in radians, and so a pure number.
Unit unit_named(std::string_view text) {
  auto unit = parse_unit(text);
  if (!unit) throw bad_input("{}", unit.error());
  unit->dimension[base_index("rad")] = 0;
  return *unit;
}

bool mentions(std::string_view unit, std::string_view words) {
  return std::ranges::any_of(split(words, ' '),
                             [&](auto word) { return lower(unit).contains(word); });
}

bool is_same(const Dimension& a, const Dimension& b) {
  return std::ranges::equal(a, b, [](double x, double y) { return std::abs(x - y) < 1e-6; });
}

Dimension times(const Dimension& a, const Dimension& b, double power) {
  return product(Unit{.dimension = a}, Unit{.dimension = b}, power).dimension;
}

// Rewrites a formula in SI base units, and checks its dimensions on the way.
class SiFormula {
 public:
  SiFormula(const std::string& text, const Quantities& quantities)
      : syntax(parse_syntax(text)), names_(syntax.free_names()) {
    for (const auto& [name, quantity] : quantities) define(name, quantity);
  }

  void define(const std::string& name, const Quantity& quantity) {
    const bool is_used = names_.contains(name);
    const Unit unit = is_used ? unit_of(name, quantity.unit) : unit_named(quantity.unit);
    values[name] = quantity.value * unit.factor + unit.offset;
    dimensions[name] = unit.dimension;
    if (!is_used) return;
    if (is_temperature(unit) && !names_a_difference(name)) {
      (unit.offset != 0 ? temperatures_.readings : temperatures_.kelvins).push_back(name);
      require(unit.offset == 0 || values[name] >= 0, "{} is below absolute zero", name);
    }
    if (const auto* constant = constant_named(name)) {
      const double power = unit_named(constant->unit).dimension[base_index("K")];
      temperatures_.is_thermodynamic |= power != 0 && power == unit.dimension[base_index("K")];
    }
  }

  // The unit of a variable, or without a name that of a number or of the result.
  Unit unit_of(std::string_view name, std::string_view text) {
    Unit unit = unit_named(text);
    if (names_a_difference(name)) unit.offset = 0;
    require(!mentions(text, "rpm rev turn cycle"),
            "in a formula, {} could be an angle or a count of turns, which differ by 2π: use rad "
            "or rad/s for an angle (1 rpm is 0.104719755 rad/s), and 1/min or Hz for a count",
            clip(text, 40));
    const Dimension whole = parse_unit(text)->dimension;
    counts_cycles_ |= mentions(text, "hz hertz");
    counts_radians_ |= whole[base_index("rad")] == 1 && whole[base_index("s")] == -1;
    require(!counts_cycles_ || !counts_radians_ || names_.contains("pi") || names_.contains("π") ||
                names_.contains("hbar"),
            "the formula mixes hertz with an angular speed, and has no pi: write ω = 2*pi*f");
    return unit;
  }

  // Checks the temperatures of an equation in which `unknown` has been found, in SI units.
  void check_temperatures(const Syntax& equation, const std::string& unknown, double value,
                          const Unit& unit) const {
    auto known = temperatures_;
    known.residual = [&](const Variables& at) {
      return Expression(equation, {}, at).unchecked(std::span<const double>());
    };
    known.values = values;
    known.values[unknown] = value;
    known.unknown = unknown;
    known.unknown_is_temperature = is_temperature(unit);
    for (const auto& name : known.kelvins) {
      require(values.at(name) >= 0 || !known.is_thermodynamic,
              "{} is below absolute zero; name a difference dT", name);
    }
    known.require_readings();
    require(unit.offset == 0 || known.gives_a_reading(),
            "the result may be a difference of temperatures, and so no reading in °C or °F: ask "
            "for K or degR");
  }

  Dimension convert(Syntax& part) {
    if (part.kind == Kind::Number) return {};
    if (part.kind == Kind::Name) return of_name(part.name);
    if (part.kind == Kind::Unit) return of_unit(part);
    if (part.binds()) return of_accumulation(part);
    const auto is = [&](std::string_view names) {
      return std::ranges::contains(split(names, ' '), part.name);
    };
    auto& parts = part.parts;
    if (is("* /")) return times(convert(parts[0]), convert(parts[1]), is("*") ? 1 : -1);
    if (is("sqrt cbrt")) return times({}, alike(part, 0), is("sqrt") ? 0.5 : 1.0 / 3);
    if (is("^ pow") && parts.size() == 2) return of_power(part);
    if (is("+ - = negative abs min max mod hypot")) return alike(part, 0);
    if (is("if")) {
      require_pure(parts[0], part);
      return alike(part, 1);
    }
    if (is("< > <= >= == != atan2 sign heaviside")) {
      alike(part, 0);
    } else {
      for (auto& argument : parts) require_pure(argument, part);
    }
    return {};
  }

  Syntax syntax;
  Variables values;
  std::map<std::string, Dimension> dimensions;
  Names constants_used;

 private:
  static bool is_temperature(const Unit& unit) {
    return is_same(unit.dimension, unit_named("K").dimension);
  }

  Dimension of_name(const std::string& name) {
    if (const auto* constant = constant_named(name); constant && !dimensions.contains(name)) {
      define(name, {constant->value, std::string(constant->unit)});
      constants_used.push_back(fmt::format("{} ({})", name, split(constant->names, ' ').back()));
    }
    if (dimensions.contains(name)) return dimensions.at(name);
    const Expression refuses_unknown_names(name, {});
    return {};
  }

  Dimension of_unit(Syntax& part) {
    const Unit unit = unit_of("", part.name);
    require(unit.offset == 0, "give {} in variables, or in K", part.text);
    require_pure(part.parts[0], part);
    part.kind = Kind::Call;
    part.name = "*";
    part.parts.push_back({.number = unit.factor});
    return unit.dimension;
  }

  Dimension of_power(Syntax& power) {
    const Dimension base = convert(power.parts[0]);
    Syntax& exponent = power.parts[1];
    require(power.parts[0].name != "e" || !is_same(base, unit_named("C").dimension) ||
                exponent.number >= 2,
            "e is the elementary charge here; write exp(…) for {}", power.text);
    require_pure(exponent, power);
    if (is_same(base, {})) return {};
    for (const auto& name : exponent.free_names()) {
      require(values.contains(name) || !dimensions.contains(name),
              "in {}, a varying exponent needs a pure number as its base", power.text);
    }
    return times({}, base, Expression(exponent, {}, values).strictly());
  }

  Dimension of_accumulation(Syntax& part) {
    const Dimension step = alike(part, 2);
    const auto& name = part.parts[1].name;
    require(!values.contains(name), "{} runs over {}, which has a value already", part.name, name);
    dimensions[name] = step;
    const Dimension body = convert(part.parts[0]);
    dimensions.erase(name);
    if (part.is_call("integral")) return times(body, step, 1);
    require(is_same(step, {}) && (part.is_call("sum") || is_same(body, {})),
            "{} needs pure numbers", part.text);
    return body;
  }

  // The one dimension of the parts from `first` on. A bare zero or infinity suits any.
  Dimension alike(Syntax& whole, std::size_t first) {
    std::optional<Dimension> common;
    for (auto& part : std::span(whole.parts).subspan(first)) {
      const Dimension own = convert(part);
      const Syntax& core = part.is_call("negative") ? part.parts[0] : part;
      if ((core.kind == Kind::Number && core.number == 0) || core.name == "inf") continue;
      require(!common || is_same(*common, own), "in {}, {} is {} but what comes before it is {}",
              whole.text, part.text, describe(own), describe(common.value_or(own)));
      common = own;
    }
    return common.value_or(Dimension());
  }

  void require_pure(Syntax& part, const Syntax& whole) {
    const Dimension own = convert(part);
    require(is_same(own, {}), "in {}, {} must be a pure number, but is {}", whole.text, part.text,
            describe(own));
  }

  std::set<std::string> names_;
  TemperatureEquation temperatures_;
  bool counts_cycles_ = false;
  bool counts_radians_ = false;
};

using Evaluated = std::tuple<double, std::string, std::optional<Names>>;

std::optional<Names> unless_empty(const Names& names) {
  return names.empty() ? std::nullopt : std::optional(names);
}

Evaluated evaluate_formula(const std::string& expression, const Quantities& variables,
                           const std::optional<std::string>& wanted) {
  SiFormula formula(expression, variables);
  require(!formula.syntax.is_call("="), "this is an equation: give one side, or use solve_formula");
  const Dimension dimension = formula.convert(formula.syntax);
  const double value = Expression(formula.syntax, {}, formula.values).strictly();
  const auto used = unless_empty(formula.constants_used);
  const Unit unit = wanted ? formula.unit_of("", *wanted) : Unit{.dimension = dimension};
  const bool lacks_moles =
      is_same(times(dimension, unit_named("mol").dimension, -1), unit.dimension);
  require(is_same(dimension, unit.dimension), "the result is {}, but \"{}\" is {}{}",
          describe(dimension), wanted.value_or(""), describe(unit.dimension),
          lacks_moles ? "; for a mole of particles, multiply by N_A" : "");
  const std::string result = "the result";
  const Syntax equation{
      .kind = Kind::Call, .name = "=", .parts = {formula.syntax, {Kind::Name, result}}};
  formula.check_temperatures(equation, result, value, unit);
  require(unit.offset == 0 || value >= 0, "the result is below absolute zero: {:g} K", value);
  return {(value - unit.offset) / unit.factor,
          wanted.value_or(is_same(dimension, {}) ? "" : describe(dimension)), used};
}

constexpr Input quantities_input{
    "variables", "quantities", "",
    R"(Each name's value with its unit, such as {"m": "2.5 kg", "T": "25 °C", "n": 3}. An )"
    R"(earlier result, "$r1.x", brings its unit. Give a difference of temperatures in K.)",
    R"({"default": {}})"};

const Declare evaluate_formula_tool(
    evaluate_formula,
    {.name = "evaluate_formula",
     .discipline = "general",
     .description =
         "A calculator for any physics or chemistry formula of quantities with units: checks the "
         "dimensions and converts the result. Unless given, these are physical constants: c h hbar "
         "e (the charge; write exp(x)) k_B N_A R F G g_n epsilon_0 mu_0 k_e sigma_SB b_wien R_inf "
         "a_0 E_h alpha_fs mu_B mu_N m_e m_p m_n m_u. It has the functions of evaluate_expression; "
         "angles count as radians and Hz as 1/s, so write any 2*pi yourself.",
     .inputs = {{"expression", "formula_with_units", "",
                 R"(Such as "h*c/lambda", or with units in brackets "R*300[K]/2[atm]".)"},
                quantities_input,
                {"unit", "unit", "", "Of the result. By default, SI base units."}},
     .outputs = {{"value", "number"}, {"unit", "unit"}, {"constants_used", "text[]"}},
     .example = R"x({"expression": "h / sqrt(2 * m_e * E)", "variables": {"E": "54 eV"},
                     "unit": "pm"})x"});

std::tuple<std::vector<double>, std::string, std::optional<Names>> solve_formula(
    const std::string& equation, const std::string& unknown, const std::string& unit_text,
    const Quantities& variables, Given lower, Given upper) {
  require(!variables.contains(unknown), "the unknown has a value in variables");
  SiFormula formula(equation, variables);
  require(formula.syntax.free_names().contains(unknown), "the unknown is not in the equation");
  const Unit unit = formula.unit_of(unknown, unit_text);
  formula.dimensions[unknown] = unit.dimension;
  formula.convert(formula.syntax);
  const auto in_si = [&](double value) { return value * unit.factor + unit.offset; };
  auto roots =
      roots_of(formula.syntax, unknown, formula.values,
               search_grid(in_si(lower.value_or(-HUGE_VAL)), in_si(upper.value_or(HUGE_VAL))));
  require(!roots.empty(), "no real solution was found");
  formula.check_temperatures(formula.syntax, unknown, roots.back(), unit);
  std::erase_if(roots, [&](double root) { return unit.offset != 0 && root < 0; });
  require(!roots.empty(), "every solution is below absolute zero");
  for (double& root : roots) root = (root - unit.offset) / unit.factor;
  return {roots, unit_text, unless_empty(formula.constants_used)};
}

const Declare solve_formula_tool(
    solve_formula,
    {.name = "solve_formula",
     .discipline = "general",
     .description = "Solves a physics or chemistry equation with units for one unknown, "
                    "without rearranging it. Names and constants are as in evaluate_formula. "
                    "Gives the real solutions that a scan finds, physical or not; bounds "
                    "make the scan finer, and a periodic equation needs them.",
     .inputs = {{"equation", "equation_with_units", "", R"(Such as "p*V = n*R*T".)"},
                {"unknown", "variable"},
                {"unit", "unit", "", "Of the unknown and its bounds.", R"({"default": ""})"},
                quantities_input,
                {"lower", "lower_limit"},
                {"upper", "upper_limit"}},
     .outputs = {{"solutions", "root[]"}, {"unit", "unit"}, {"constants_used", "text[]"}},
     .example = R"({"equation": "p*V = n*R*T", "unknown": "T", "unit": "°C",
                           "variables": {"p": "2 atm", "V": "12 L", "n": "1 mol"}})"});

std::tuple<double, std::string> look_up(const std::string& name,
                                        const std::optional<std::string>& unit) {
  const auto words = replace_all(replace_all(lower(name), " constant", ""), "-", " ");
  const auto* constant = constant_named(name);
  if (!constant && words.size() > 2) constant = constant_named(replace_all(words, " ", "_"));
  if (!constant) {
    std::string known;
    for (const auto& each : known_constants)
      known.append(" ").append(split(each.names, ' ').back());
    throw bad_input("there is no constant \"{}\"; there are:{}", clip(name, 40), known);
  }
  const auto wanted = unit.value_or(std::string(constant->unit));
  const auto value = convert_unit(constant->value, constant->unit, wanted);
  if (!value) throw bad_input("{}", value.error());
  return {*value, wanted};
}

const Declare constant_tool(
    look_up,
    {.name = "physical_constant",
     .discipline = "general",
     .stage = Stage::Query,
     .description =
         "A fundamental physical constant of CODATA 2022, such as Planck's, Boltzmann's, "
         "Avogadro's, the gas constant or the electron's mass, in any unit.",
     .inputs = {{"name", "constant_name", "", R"(A symbol or name: "k_B", "electron mass".)"},
                {"unit", "unit", "", "By default, SI."}},
     .outputs = {{"value", "number"}, {"unit", "unit"}},
     .example = R"({"name": "k_B", "unit": "eV/K"})"});

}  // namespace
}  // namespace orrery::toolkits
