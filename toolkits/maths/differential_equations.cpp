#include <fmt/ranges.h>

#include <cmath>

#include "toolkits/common/lapack.hpp"
#include "toolkits/maths/formulas.hpp"

namespace orrery::toolkits {
namespace {

using Columns = std::map<std::string, Vector>;

// Equations of any order as a first-order system. Its formulas see the independent variable, the
// state, the unknown parameters and the highest derivatives, in that order.
class OdeSystem {
 public:
  OdeSystem(const Names& equations, const std::string& variable, const Names& guessed,
            const Variables& parameters)
      : parameters_(parameters) {
    std::vector<Syntax> parsed;
    std::map<std::string, std::size_t> orders;
    for (const auto& equation : equations) {
      for (const auto& name : parsed.emplace_back(parse_syntax(equation)).free_names()) {
        if (!name.ends_with('\'')) continue;
        auto& order = orders[name.substr(0, name.find('\''))];
        order = std::max(order, name.size() - name.find('\''));
      }
    }
    require(!orders.empty() && orders.size() == equations.size() && !orders.contains(variable),
            "there are {} equations for {} functions of {:.20}; write derivatives as y' and y''",
            equations.size(), orders.size(), variable);
    Names highest;
    for (const auto& [name, order] : orders) {
      for (std::size_t primes = 0; primes <= order; ++primes) {
        (primes < order ? state : highest).push_back(name + std::string(primes, '\''));
      }
      tops_.push_back(std::ssize(state) - 1);
    }
    require(state.size() <= 100, "the system has over 100 variables");
    std::ranges::copy_if(guessed, std::back_inserter(unknowns),
                         [&](const auto& name) { return !std::ranges::contains(state, name); });
    names_ = {variable};
    for (const auto& group : {state, unknowns, highest}) names_.append_range(group);
    values_ = Vector::Zero(std::ssize(names_));
    for (const auto& equation : parsed) sides_.emplace_back(equation, names_, parameters);
    find_explicit_form(parsed, highest);
  }

  void set_unknowns(const Vector& values) {
    values_.segment(1 + std::ssize(state), values.size()) = values;
  }

  Vector slopes(double time, const Vector& now) {
    values_[0] = time;
    values_.segment(1, now.size()) = now;
    Vector found(now.size());
    found.head(now.size() - 1) = now.tail(now.size() - 1);
    const auto count = std::ssize(tops_);
    values_.tail(count).setZero();
    values_.tail(count) = highest_derivatives();
    for (int index = 0; index < count; ++index) found[tops_[index]] = values_.tail(count)[index];
    return found;
  }

  std::function<double(double, const Vector&)> observable(const std::string& text) {
    return [this, formula = Expression(text, names_, parameters_)](double time, const Vector& now) {
      slopes(time, now);
      return formula.unchecked(span_of(values_));
    };
  }

  Derivative derivative() { return std::bind_front(&OdeSystem::slopes, this); }

  Columns columns(const Matrix& states) const {
    Columns found;
    for (int index = 0; const auto& name : state) found[name] = states.col(index++);
    return found;
  }

  Names state;
  Names unknowns;

 private:
  void find_explicit_form(const std::vector<Syntax>& equations, const Names& highest) {
    for (const auto& name : highest) {
      const auto found = std::ranges::find_if(equations, [&](const Syntax& equation) {
        return equation.is_call("=") && equation.parts[0].name == name &&
               std::ranges::none_of(equation.parts[1].free_names(), [&](const auto& used) {
                 return std::ranges::contains(highest, used);
               });
      });
      if (found == equations.end()) return explicit_.clear();
      explicit_.emplace_back(found->parts[1], names_, parameters_);
    }
  }

  Vector evaluated(const std::vector<Expression>& formulas) const {
    Vector found(formulas.size());
    for (int index = 0; const auto& each : formulas)
      found[index++] = each.unchecked(span_of(values_));
    return found;
  }

  // An implicit system is linear in them, so a step in each gives its column. The steps are as
  // large as the derivatives themselves, whatever their units.
  Vector highest_derivatives() {
    if (!explicit_.empty()) return evaluated(explicit_);
    const auto count = std::ssize(tops_);
    const Vector rest = evaluated(sides_);
    Matrix masses(count, count);
    for (int index = 0; index < count; ++index) {
      double& slot = values_[values_.size() - count + index];
      for (slot = 1; slot < 1e100; slot *= 1e4) {
        const Vector change = evaluated(sides_) - rest;
        masses.col(index) = change / slot;
        if (!(change.norm() < 1e-2 * rest.norm())) break;
      }
      slot = 0;
    }
    if (!masses.allFinite()) return Vector::Constant(count, NAN);
    const Vector found =
        count == 1 ? Matrix(-rest / masses(0, 0)) : LuFactors<double>(masses).solve(-rest);
    values_.tail(count) = found;
    const double size = (masses.cwiseAbs() * found.cwiseAbs()).norm();
    require(!(evaluated(sides_).norm() > 1e-6 * size + 1e-12 * masses.norm()),
            "the equations must be linear in their highest derivatives");
    return found;
  }

  const Variables& parameters_;
  Names names_;
  Vector values_;
  std::vector<Eigen::Index> tops_;  // where each function's last derivative is in the state
  std::vector<Expression> sides_;
  std::vector<Expression> explicit_;
};

Vector times_of(const std::string& from, const std::string& to, int points, std::size_t variables,
                const Variables& parameters) {
  require(points * variables <= 1'000'000, "the table would hold over a million numbers");
  const double first = bound_of(from, parameters);
  const double last = bound_of(to, parameters);
  require(std::isfinite(last - first) && first != last, "from and to must be finite and differ");
  return Vector::LinSpaced(points, first, last);
}

constexpr Input equations_input{
    "equations", "differential_equation[]", "",
    R"x(Of any order, with primes, such as "m*y'' + c*y' + k*y = cos(t)". Write y, not y(t).)x"};
constexpr Input points_input{"points", "point_count", "", "Evenly spaced, in the table.",
                             R"({"default": 11, "minimum": 2, "maximum": 100000})"};

std::tuple<Variables, std::optional<std::vector<double>>, std::optional<Columns>, Vector, Columns>
solve_initial_value(const Names& equations, const Variables& initial, const std::string& variable,
                    const std::string& from, const std::string& to, int points,
                    const std::optional<std::string>& event, bool stop,
                    const Variables& parameters) {
  OdeSystem system(equations, variable, {}, parameters);
  require(std::ranges::is_permutation(names_of(initial), system.state),
          "initial must hold exactly {}", fmt::join(system.state, ", "));
  OdeProblem problem{.derivative = system.derivative(),
                     .initial = Vector(initial.size()),
                     .times = times_of(from, to, points, initial.size(), parameters),
                     .stops_at_event = stop};
  for (int index = 0; const auto& name : system.state) problem.initial[index++] = initial.at(name);
  if (event) problem.event = system.observable(*event);
  const auto [states, event_times, event_states] = solve_ode(problem);
  const bool stopped = stop && !event_times.empty();
  const Vector last = stopped ? event_states.back() : Vector(states.row(states.rows() - 1));
  Variables final{{variable, stopped ? event_times.back() : problem.times[points - 1]}};
  for (int index = 0; const auto& name : system.state) final[name] = last[index++];
  std::optional<Columns> at_events;
  if (!event_times.empty()) {
    Matrix rows(event_states.size(), last.size());
    for (int row = 0; const auto& state : event_states) rows.row(row++) = state;
    at_events = system.columns(rows);
  }
  return {final, event ? std::optional(event_times) : std::nullopt, at_events,
          problem.times.head(states.rows()), system.columns(states)};
}

const Declare initial_value_tool(
    solve_initial_value,
    {.name = "solve_ode",
     .discipline = "maths",
     .description = "Solves ordinary differential equations from initial values numerically, stiff "
                    "or not, with up to 100 variables. An event finds when the solution first "
                    "reaches a value, crosses a curve or has a maximum. Forcing may use "
                    "heaviside(t - 1) or if(…); a pulse should last over 1/200 of the range.",
     .inputs = {equations_input,
                {"initial", "variables", "", R"(At `from`, such as {"y": 1, "y'": 0}.)"},
                {"variable", "variable", "", "The independent one.", R"({"default": "t"})"},
                {"from", "bound", "", "", R"({"default": "0"})"},
                {"to", "bound"},
                points_input,
                {"event", "equation", "", R"(Such as "y = 12", or "y' = 0" for turning points.)"},
                {"stop_at_event", "flag", "", "Whether to end at the first.",
                 R"({"default": false})"},
                parameters_input},
     .outputs = {{"final", "variables"},
                 {"event_times", "root[]"},
                 {"event_states", "signal[]"},
                 {"times", "abscissae"},
                 {"solution", "signal[]"}},
     .example = R"({"equations": ["y'' + 0.2*y' + y = 0"], "initial": {"y": 1, "y'": 0},
                    "to": "10", "event": "y = 0"})"});

std::tuple<Variables, Vector, Columns> solve_boundary_value(
    const Names& equations, const std::string& variable, const std::string& from,
    const std::string& to, const Names& at_start, const Names& at_end, const Variables& guess,
    int points, const Variables& parameters) {
  OdeSystem system(equations, variable, names_of(guess), parameters);
  const Vector times = times_of(from, to, points, system.state.size(), parameters);
  Names names = system.state;
  names.append_range(system.unknowns);
  require(names.size() <= 12, "the problem has over 12 variables");
  require(at_start.size() + at_end.size() == names.size(), "give {} conditions in all, to fix {}",
          names.size(), fmt::join(names, ", "));
  std::vector<std::function<double(double, const Vector&)>> conditions;
  for (const auto& group : {at_start, at_end}) {
    for (const auto& text : group) conditions.push_back(system.observable(text));
  }
  const auto size = std::ssize(system.state);
  const auto shoot = [&](const Vector& start, const Vector& at) {
    system.set_unknowns(start.tail(start.size() - size));
    return solve_ode(system.derivative(), start.head(size), at);
  };
  const Vector ends = Eigen::Vector2d(times[0], times[points - 1]);
  const auto misses = [&](const Vector& start) {
    const Matrix states = shoot(start, ends);
    Vector found(conditions.size());
    for (int index = 0; index < found.size(); ++index) {
      const int end = index >= std::ssize(at_start);
      found[index] = conditions[index](ends[end], states.row(end));
    }
    return found;
  };
  Vector start(names.size());
  for (int index = 0; const auto& name : names)
    start[index++] = guess.contains(name) ? guess.at(name) : 0;
  start = solve_system(misses, start, 2);
  const Matrix states = shoot(start, times);
  const Vector peaks = states.cwiseAbs().colwise().maxCoeff();
  require(((states.row(points - 1) - shoot(start, ends).row(1)).transpose().array().abs() <=
           1e-6 * peaks.array() + 1e-12 * peaks.maxCoeff())
                  .all() &&
              jacobian([&](const Vector& at) -> Vector { return shoot(at, ends).row(1); }, start,
                       Vector::Ones(start.size()))
                      .leftCols(size)
                      .diagonal()
                      .cwiseAbs()
                      .maxCoeff() < 1e8,
          "the solution depends too sharply on its start for shooting; shorten the range");
  Variables found;
  for (int index = 0; const auto& name : names) found[name] = start[index++];
  return {found, times, system.columns(states)};
}

const Declare boundary_value_tool(
    solve_boundary_value,
    {.name = "solve_boundary_value",
     .discipline = "maths",
     .description = "Solves ordinary differential equations with conditions at both ends, by "
                    "shooting. It also finds unknown parameters, such as an eigenvalue or the rate "
                    "that gives a wanted final value, with one more condition for each.",
     .inputs = {equations_input,
                {"variable", "variable", "", "The independent one.", R"({"default": "x"})"},
                {"from", "bound"},
                {"to", "bound"},
                {"at_start", "equation[]", "", R"(Conditions such as "y = 0".)"},
                {"at_end", "equation[]", "", R"(Conditions such as "y' + 2*y = 1".)"},
                {"guess", "variables", "",
                 "Each unknown parameter, and any value at the start that is far from zero.",
                 R"({"default": {}})"},
                points_input,
                parameters_input},
     .outputs = {{"start", "variables"}, {"points", "abscissae"}, {"solution", "signal[]"}},
     .example = R"({"equations": ["y'' + y = x"], "from": "0", "to": "1", "at_start": ["y = 0"],
                    "at_end": ["y = 2"]})"});

std::tuple<Vector, Vector> solve_heat(const std::string& initial, double diffusivity, double length,
                                      double time, Given left, Given right, int points) {
  // The steady line, and a Fourier series for the rest: half-integer modes if one end is
  // insulated.
  const Expression profile(initial, {"x"});
  const double first = left.value_or(right.value_or(0));
  const auto steady = [&](double x) { return std::lerp(first, right.value_or(first), x / length); };
  const double decay = diffusivity * time * std::pow(std::numbers::pi / length, 2);
  require(decay > 36.0 / (300 * 300), "the time is too short: D t / L² must be over 4e-5");
  const Vector places = Vector::LinSpaced(points, 0, length);
  Vector values = places.unaryExpr(steady);
  for (double mode = !left != !right ? 0.5
                     : left          ? 1
                                     : 0;
       mode < 2 || mode * mode * decay < 36; ++mode) {
    const auto shape = [&](double x) {
      const double phase = mode * std::numbers::pi * x / length;
      return left ? std::sin(phase) : std::cos(phase);
    };
    const double turn = mode * std::numbers::pi;
    const double of_steady = left    ? (first - steady(length) * std::cos(turn)) / turn
                             : right ? first * std::sin(turn) / turn
                                     : 0;
    const double overlap =
        integral([&](double x) { return profile.unchecked(x) * shape(x); }, 0, length) -
        of_steady * length;
    values += (mode == 0 ? 1 : 2) * overlap / length * std::exp(-mode * mode * decay) *
              places.unaryExpr(shape);
  }
  return {places, values};
}

const Declare heat_tool(
    solve_heat,
    {.name = "solve_heat_equation",
     .discipline = "maths",
     .description =
         "Solves the heat or diffusion equation u_t = D u_xx on a rod or slab from x = 0 "
         "to its length, by Fourier series, in any consistent units. An end is held at "
         "its value, or insulated if that is left out.",
     .inputs = {{"initial", "function_of_x", "", "u at t = 0, as a formula in x."},
                {"diffusivity", "positive_number", "", "D."},
                {"length", "positive_number"},
                {"time", "positive_number"},
                {"left", "number", "", "u at x = 0."},
                {"right", "number", "", "u at the far end."},
                {"points", "point_count", "", "",
                 R"({"default": 11, "minimum": 2, "maximum": 10000})"}},
     .outputs = {{"x", "abscissae"}, {"u", "signal"}},
     .example = R"({"initial": "20", "diffusivity": 1, "length": 10, "time": 5, "left": 100})"});

}  // namespace
}  // namespace orrery::toolkits
