#include "toolkits/physics/classical.hpp"

namespace orrery::toolkits::classical {
namespace {

// From s = u t + a t² / 2. Given the final velocity, run the motion backwards.
double time_to_cover(double displacement, double velocity, double acceleration) {
  const double discriminant = squared(velocity) + 2 * acceleration * displacement;
  require(discriminant >= 0, "the body never reaches that displacement");
  const double half_sum = (velocity + std::copysign(std::sqrt(discriminant), velocity)) / 2;
  std::vector<double> times;
  for (const double time : {displacement / half_sum, -2 * half_sum / acceleration}) {
    if (time > 0 && std::isfinite(time) && (times.empty() || discriminant > 0))
      times.push_back(time);
  }
  require(!times.empty(), "no positive time fits these inputs");
  require(times.size() == 1,
          "two motions fit, which last {:.10g} s and {:.10g} s: give the time instead of the "
          "displacement",
          times.front(), times.back());
  return times.front();
}

std::tuple<double, double, double, double, double> constant_acceleration(Given s, Given u, Given v,
                                                                         Given a, Given t) {
  require_given(3, "displacement, initial_velocity, final_velocity, acceleration and time", s, u, v,
                a, t);
  if (!t)
    t = !s   ? (*v - *u) / *a
        : !a ? 2 * *s / (*u + *v)
        : u  ? time_to_cover(*s, *u, *a)
             : time_to_cover(*s, *v, -*a);
  require(*t > 0 && std::isfinite(*t), "no positive time fits these inputs");
  if (!a) a = !s ? (*v - *u) / *t : u ? 2 * (*s / *t - *u) / *t : 2 * (*v - *s / *t) / *t;
  if (!u) u = v ? *v - *a * *t : *s / *t - *a * *t / 2;
  return {s.value_or((*u + *a * *t / 2) * *t), *u, v.value_or(*u + *a * *t), *a, *t};
}

const Declare constant_acceleration_tool(
    constant_acceleration,
    {.name = "constant_acceleration",
     .discipline = "physics",
     .description = "Kinematics of uniformly accelerated straight-line motion, such as free fall "
                    "or braking: any three of the five quantities give the others. All but time "
                    "are signed along one axis.",
     .inputs = {{"displacement", "displacement", "m"},
                {"initial_velocity", "velocity", "m/s"},
                {"final_velocity", "velocity", "m/s"},
                {"acceleration", "acceleration", "m/s^2"},
                {"time", "duration", "s"}},
     .outputs = {{"displacement", "displacement", "m"},
                 {"initial_velocity", "velocity", "m/s"},
                 {"final_velocity", "velocity", "m/s"},
                 {"acceleration", "acceleration", "m/s^2"},
                 {"time", "duration", "s"}},
     .example = R"({"initial_velocity": 3, "acceleration": 2, "displacement": 40})"});

std::tuple<double, double, double, double, double> projectile(double speed, double angle,
                                                              double height, double linear_drag,
                                                              double quadratic_drag,
                                                              double gravity) {
  const double rise = speed * std::sin(angle * degree);
  require(rise > 0 || height > 0, "the projectile never leaves the ground");
  const Derivative motion = [&](double, const Vector& now) {
    const double drag = linear_drag + quadratic_drag * std::hypot(now[2], now[3]);
    return Vector{{now[2], now[3], -drag * now[2], -gravity - drag * now[3]}};
  };
  Vector state{{0, height, speed * std::cos(angle * degree), rise}};
  double time = 0;
  const auto fly_until_zero = [&](int component, double longest) {
    const auto flight =
        solve_ode({motion, state, Vector{{0, longest}},
                   [&](double, const Vector& now) { return now[component]; }, true});
    require(!flight.event_times.empty(), "the flight cannot be followed for these inputs");
    time += flight.event_times[0];
    state = flight.event_states[0];
  };
  if (rise > 0) fly_until_zero(3, 20 * rise / gravity);
  const double apex = state[1];
  require(apex > 0, "the projectile does not rise above the ground");
  // Drag is never more than it would be at the launch speed plus that of a free fall.
  const double most_drag = linear_drag + quadratic_drag * (speed + std::sqrt(2 * gravity * apex));
  fly_until_zero(1, 20 * (std::sqrt(apex / gravity) + apex * most_drag / gravity));
  return {state[0], time, apex, std::hypot(state[2], state[3]),
          std::atan2(-state[3], state[2]) / degree};
}

const Declare projectile_tool(
    projectile,
    {.name = "projectile_motion",
     .discipline = "physics",
     .description = "Range, flight time, greatest height and impact of a projectile in uniform "
                    "gravity and still air. Air resistance decelerates it by linear_drag·v + "
                    "quadratic_drag·v². Heights are above the landing level.",
     .inputs = {{"speed", "speed", "m/s"},
                {"angle", "launch_angle", "deg", "Above the horizontal.",
                 R"({"minimum": -90, "maximum": 90})"},
                {"height", "height", "m", "Of the launch; negative if the landing level is higher.",
                 zero_by_default},
                {"linear_drag", "linear_drag_rate", "1/s", "b/m for a force b v.", zero_by_default},
                {"quadratic_drag", "quadratic_drag_factor", "1/m", "ρ C_d A / (2 m).",
                 zero_by_default},
                gravity_input},
     .outputs = {{"range", "displacement", "m"},
                 {"flight_time", "duration", "s"},
                 {"greatest_height", "height", "m"},
                 {"impact_speed", "speed", "m/s"},
                 {"impact_angle_below_horizontal", "angle", "deg"}},
     .example = R"({"speed": 35, "angle": 40, "height": 1, "quadratic_drag": 0.012})"});

std::tuple<double, double, double, double, double, double> circular_motion(
    Given radius, Given speed, Given rate, Given period, Given inward, double gravity) {
  require_given(2, "radius, speed, angular_speed, period and centripetal_acceleration", radius,
                speed, rate, period, inward);
  require(!rate || !period, "angular_speed and period say the same: give one and something else");
  if (period) rate = 2 * pi / *period;
  if (!rate)
    rate = !inward ? *speed / *radius : speed ? *inward / *speed : std::sqrt(*inward / *radius);
  if (!radius) radius = speed ? *speed / *rate : *inward / squared(*rate);
  const double acceleration = squared(*rate) * *radius;
  return {*radius,        *rate * *radius, *rate,
          2 * pi / *rate, acceleration,    std::atan2(acceleration, gravity) / degree};
}

const Declare circular_motion_tool(
    circular_motion,
    {.name = "circular_motion",
     .discipline = "physics",
     .description = "Uniform circular motion: any two of radius, speed, angular speed or period, "
                    "and centripetal acceleration give the rest, and the bank angle of a level "
                    "turn without friction.",
     .inputs = {{"radius", "path_radius", "m"},
                {"speed", "speed", "m/s", "", above_zero},
                {"angular_speed", "angular_frequency", "rad/s", "", above_zero},
                {"period", "duration", "s"},
                {"centripetal_acceleration", "acceleration", "m/s^2", "", above_zero},
                gravity_input},
     .outputs = {{"radius", "path_radius", "m"},
                 {"speed", "speed", "m/s"},
                 {"angular_speed", "angular_frequency", "rad/s"},
                 {"period", "duration", "s"},
                 {"centripetal_acceleration", "acceleration", "m/s^2"},
                 {"bank_angle", "slope_angle", "deg"}},
     .example = R"({"radius": 50, "speed": 15})"});

std::tuple<double, double, double, double, Given> conical_pendulum(double length, Given angle,
                                                                   Given rate, double offset,
                                                                   Given mass, double gravity) {
  require_given(1, "angle and angular_speed", angle, rate);
  const auto radius = [&](double tilt) { return offset + length * std::sin(tilt); };
  if (rate) {
    const auto imbalance = [&](double tilt) {
      return gravity - squared(*rate) * std::cos(tilt) * (length + offset / std::sin(tilt));
    };
    const auto tilt = root_between(imbalance, 1e-9, pi / 2);
    require(tilt.has_value(),
            "the string swings out to no angle at this angular_speed; from the axis that takes "
            "more than {:.6g} rad/s",
            std::sqrt(gravity / length));
    angle = *tilt / degree;
  }
  const double tilt = *angle * degree;
  if (!rate) rate = std::sqrt(gravity * std::tan(tilt) / radius(tilt));
  return {*angle, *rate, radius(tilt), *rate * radius(tilt),
          only_if(!!mass, mass.value_or(0) * gravity / std::cos(tilt))};
}

const Declare conical_pendulum_tool(
    conical_pendulum,
    {.name = "conical_pendulum",
     .discipline = "physics",
     .description =
         "Steady rotation of a mass on a light string about a vertical axis (conical pendulum, "
         "swing ride, governor): the angular speed for an angle, or the reverse, and the tension.",
     .inputs = {{"length", "pendulum_length", "m"},
                {"angle", "swing_angle", "deg", "From the vertical.",
                 R"({"exclusiveMinimum": 0, "exclusiveMaximum": 90})"},
                {"angular_speed", "angular_frequency", "rad/s", "", above_zero},
                {"pivot_offset", "displacement", "m", "From the axis to the top of the string.",
                 R"({"default": 0, "minimum": 0})"},
                {"mass", "body_mass", "kg"},
                gravity_input},
     .outputs = {{"angle", "swing_angle", "deg"},
                 {"angular_speed", "angular_frequency", "rad/s"},
                 {"radius", "path_radius", "m"},
                 {"speed", "speed", "m/s"},
                 {"tension", "axial_force", "N"}},
     .example = R"({"length": 2, "angular_speed": 3, "pivot_offset": 0.5, "mass": 4})"});

std::tuple<double, double, double, double, double> rocket(double mass, double propellant,
                                                          double exhaust_speed, double burn_time,
                                                          double drag, double gravity) {
  require(propellant < mass, "the propellant must weigh less than the whole rocket");
  const double flow = propellant / burn_time, thrust = flow * exhaust_speed,
               dry = mass - propellant;
  require(thrust > dry * gravity, "a thrust of {:.6g} N never lifts the rocket", thrust);
  const double lift_off = std::max(0.0, (mass - thrust / gravity) / flow);
  const Derivative climb = [&](double time, const Vector& now) {
    return Vector{{now[1], (thrust - drag * squared(now[1])) / (mass - flow * time) - gravity}};
  };
  const Matrix states = solve_ode(climb, Vector{{0, 0}}, Vector{{lift_off, burn_time}});
  const double height = states(1, 0), speed = states(1, 1),
               free_coast = squared(speed) / (2 * gravity);
  const double coast =
      drag > 0 ? dry / (2 * drag) * std::log1p(2 * drag * free_coast / dry) : free_coast;
  return {exhaust_speed * std::log(mass / dry), lift_off, speed, height, height + coast};
}

const Declare rocket_tool(
    rocket,
    {.name = "rocket_ascent",
     .discipline = "physics",
     .description =
         "A single-stage rocket that burns at a steady rate: the ideal delta-v of the Tsiolkovsky "
         "rocket equation, and its vertical ascent from rest in uniform gravity and air.",
     .inputs = {{"initial_mass", "body_mass", "kg", "With the propellant."},
                {"propellant_mass", "propellant_mass", "kg"},
                {"exhaust_speed", "exhaust_speed", "m/s", "Total impulse over propellant mass."},
                {"burn_time", "duration", "s"},
                {"drag_constant", "drag_constant", "kg/m", "ρ C_d A / 2, the drag force over v².",
                 zero_by_default},
                gravity_input},
     .outputs = {{"ideal_delta_v", "speed", "m/s"},
                 {"lift_off_time", "time", "s"},
                 {"burnout_speed", "speed", "m/s"},
                 {"burnout_height", "height", "m"},
                 {"greatest_height", "height", "m"}},
     .example =
         R"({"initial_mass": 20, "propellant_mass": 8, "exhaust_speed": 1800, "burn_time": 6})"});

}  // namespace
}  // namespace orrery::toolkits::classical
