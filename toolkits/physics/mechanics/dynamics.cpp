#include "toolkits/physics/classical.hpp"

namespace orrery::toolkits::classical {
namespace {

constexpr std::string_view slope_rules = R"({"default": 0, "minimum": -90, "maximum": 90})";

std::tuple<double, double, double, bool> incline(double mass, double slope, double kinetic,
                                                 Given at_rest, double push, double push_angle,
                                                 double velocity, double gravity) {
  require(at_rest.value_or(kinetic) >= kinetic,
          "static_friction cannot be less than kinetic_friction");
  const double normal =
      mass * gravity * std::cos(slope * degree) - push * std::sin(push_angle * degree);
  require(normal >= 0, "the applied force lifts the block off the surface");
  const double drive =
      push * std::cos(push_angle * degree) - mass * gravity * std::sin(slope * degree);
  const bool slides = velocity != 0 || std::abs(drive) > at_rest.value_or(kinetic) * normal;
  const double friction =
      slides ? -std::copysign(kinetic * normal, velocity != 0 ? velocity : drive) : -drive;
  return {normal, friction, (drive + friction) / mass, slides};
}

const Declare incline_tool(
    incline,
    {.name = "incline_forces",
     .discipline = "physics",
     .description = "Normal force, Coulomb friction and acceleration of a block on an inclined "
                    "plane or a level floor, and whether it slides. Up the slope is positive.",
     .inputs = {{"mass", "body_mass", "kg"},
                {"slope", "slope_angle", "deg", "", slope_rules},
                {"kinetic_friction", "friction_coefficient", "", "", zero_by_default},
                {"static_friction", "friction_coefficient", "", "The kinetic one if left out."},
                {"applied_force", "force", "N", "", zero_by_default},
                {"force_angle", "angle", "deg", "From up the slope, turning away from the surface.",
                 zero_by_default},
                {"velocity", "velocity", "m/s", "Only its sign matters.", zero_by_default},
                gravity_input},
     .outputs = {{"normal_force", "force", "N"},
                 {"friction_force", "force", "N"},
                 {"acceleration", "acceleration", "m/s^2"},
                 {"slides", "flag"}},
     .example = R"({"mass": 5, "slope": 30, "kinetic_friction": 0.2, "applied_force": 60})"});

std::tuple<double, double, std::string> slip_or_tip(double mass, double width, double height,
                                                    double friction, double angle, double gravity) {
  const double along = std::cos(angle * degree), up = std::sin(angle * degree),
               weight = mass * gravity;
  const double slip_share = along + friction * up, tip_arm = height * along + width * up;
  require(slip_share > 0, "at this angle no force makes the block slip");
  require(tip_arm > 0, "at this angle no force tips the block forwards");
  const double slip = friction * weight / slip_share, tip = weight * width / 2 / tip_arm;
  return {slip, tip, slip < tip ? "slips" : "tips"};
}

const Declare slip_or_tip_tool(
    slip_or_tip,
    {.name = "slip_or_tip",
     .discipline = "physics",
     .description = "The forces on the rear face of a uniform block, on a level floor, at which it "
                    "would slide or topple over its front edge, and which comes first.",
     .inputs = {{"mass", "body_mass", "kg"},
                {"width", "distance", "m", "Of the base, along the push."},
                {"force_height", "height", "m", "", above_zero},
                {"static_friction", "friction_coefficient"},
                {"force_angle", "angle", "deg", "Above the horizontal.", slope_rules},
                gravity_input},
     .outputs = {{"force_to_slip", "force", "N"},
                 {"force_to_tip", "force", "N"},
                 {"first", "text"}},
     .example = R"({"mass": 50, "width": 0.6, "force_height": 1.2, "static_friction": 0.4})"});

struct Body {
  std::string name;
  Positive<"kg"> mass;
  In<"deg"> slope;
  std::optional<double> friction;
  std::optional<In<"N">> force;
};

// Accelerations, then tensions, if each body sticks (0) or slides the way that `senses` says.
std::optional<Vector> motion_if(const std::vector<int>& senses, const Vector& masses,
                                const Vector& drives, const Vector& grips, const Matrix& ropes) {
  const auto count = masses.size(), size = count + ropes.rows();
  Matrix left = Matrix::Zero(size, size), right = Matrix::Zero(size, 1);
  for (int body = 0; body < count; ++body) {
    left(body, body) = masses[body];
    if (senses[body] == 0) continue;
    left.row(body).tail(ropes.rows()) = ropes.col(body);
    right(body) = drives[body] - senses[body] * grips[body];
  }
  left.bottomLeftCorner(ropes.rows(), count) = ropes;
  const auto solved = solve_linear(left, right);
  if (!solved) return {};
  Vector motion = solved->col(0);
  const double slack = 1e-10 * (drives.norm() + grips.norm());
  for (int body = 0; body < count; ++body) {
    if (grips[body] == 0) continue;
    const double held = drives[body] - ropes.col(body).dot(motion.tail(ropes.rows()));
    if (senses[body] == 0 ? std::abs(held) > grips[body] + slack
                          : senses[body] * masses[body] * motion[body] < -slack)
      return {};
  }
  return motion;
}

std::tuple<ByName, std::optional<Vector>> connected_bodies(const std::vector<Body>& bodies,
                                                           const std::vector<ByName>& strands,
                                                           double gravity) {
  const Places places(bodies, "body");
  const auto count = std::ssize(bodies), rope_count = std::ssize(strands);
  Vector masses(count), drives(count), grips(count);
  std::vector<std::vector<int>> guesses{std::vector<int>(count, 1)};
  for (int index = 0; const auto& [name, mass, slope, friction, force] : bodies) {
    require(friction.value_or(0) >= 0 && std::abs(slope) <= 90,
            "bodies[{}] needs a friction of 0 or more and a slope within ±90°", index);
    masses[index] = mass;
    drives[index] = mass * gravity * std::sin(slope * degree) + value_or(force, 0);
    grips[index] = friction.value_or(0) * mass * gravity * std::cos(slope * degree);
    for (auto guess = grips[index] > 0 ? guesses.size() : 0; guess-- > 0;) {
      require(guesses.size() < 2187, "at most 7 bodies may have friction");
      for (const int sense : {0, -1}) guesses.emplace_back(auto(guesses[guess]))[index] = sense;
    }
    ++index;
  }
  Matrix ropes = Matrix::Zero(rope_count, count);
  for (int rope = 0; rope < rope_count; ++rope) {
    for (const auto& [name, share] : strands[rope]) ropes(rope, places[name]) = share;
  }
  // Every consistent guess has the same accelerations; at rest, their tensions may differ.
  std::optional<Vector> first;
  bool determinate = true, taut = false;
  const double slack = 1e-9 * (drives.norm() + grips.norm());
  for (const auto& senses : guesses) {
    const auto motion = motion_if(senses, masses, drives, grips, ropes);
    if (!motion) continue;
    if (!first) first = motion;
    determinate &= (*motion - *first).tail(rope_count).norm() <= slack;
    taut |= motion->tail(rope_count).minCoeff() >= -slack;
  }
  require(first.has_value(), "the ropes repeat each other, or one holds no body");
  require(taut, "a rope would have to push: it goes slack, or the signs of its strands are wrong");
  ByName accelerations;
  for (const auto& body : bodies) accelerations[body.name] = (*first)[places[body.name]];
  return {accelerations,
          determinate ? std::optional<Vector>(first->tail(rope_count)) : std::nullopt};
}

const Declare connected_bodies_tool(
    connected_bodies,
    {.name = "connected_bodies",
     .discipline = "physics",
     .description = "Accelerations and rope tensions of up to 12 masses released from rest, joined "
                    "by light ropes over ideal pulleys (Atwood machine, blocks on inclines, block "
                    "and tackle). Each moves along its own fixed track, positive down its slope. "
                    "Tensions are left out if static friction leaves them indeterminate.",
     .inputs = {{"bodies", "tracked_bodies", "",
                 "slope is 90 for a hanging body and 0 on a table; friction is the coefficient; "
                 "force acts in the positive direction. A massive pulley is a body of mass I/r² "
                 "and slope 0 between two ropes.",
                 R"({"minItems": 1, "maxItems": 12})"},
                {"ropes", "rope_constraints", "",
                 "For each rope, how much longer it would get per unit of each body's positive "
                 "motion: 1 for a body that moves away from the pulley, -1 towards it, 2 for one "
                 "under a movable pulley.",
                 R"({"minItems": 1, "maxItems": 12})"},
                gravity_input},
     .outputs = {{"accelerations", "acceleration[]", "m/s^2"}, {"tensions", "axial_force[]", "N"}},
     .example = R"({"bodies": [{"name": "block", "mass": 4, "slope": 0, "friction": 0.2},
    {"name": "weight", "mass": 2, "slope": 90}], "ropes": [{"block": -1, "weight": 1}]})"});

std::tuple<double, double, double, double> energy_balance(double mass, Given before, Given after,
                                                          Given drop, Given work, double rolling,
                                                          double gravity) {
  require_given(3, "initial_speed, final_speed, height_drop and work", before, after, drop, work);
  const double half_inertia = mass * (1 + rolling) / 2, weight = mass * gravity;
  const double surplus = half_inertia * (squared(before.value_or(0)) - squared(after.value_or(0))) +
                         weight * drop.value_or(0) + work.value_or(0);
  require(after || surplus >= 0, "the body stops short, for lack of {:.6g} J", -surplus);
  require(before || surplus <= 0, "even from rest the body ends up faster than that");
  const double speed = std::sqrt(std::abs(surplus) / half_inertia);
  return {before.value_or(speed), after.value_or(speed), drop.value_or(-surplus / weight),
          work.value_or(-surplus)};
}

const Declare energy_balance_tool(
    energy_balance,
    {.name = "energy_balance",
     .discipline = "physics",
     .description =
         "The work-energy theorem (conservation of mechanical energy) for a sliding or rolling "
         "body in uniform gravity: three of the two speeds, the drop and the work give the fourth.",
     .inputs = {{"mass", "body_mass", "kg"},
                {"initial_speed", "speed", "m/s"},
                {"final_speed", "speed", "m/s"},
                {"height_drop", "height", "m", "Negative for a climb."},
                {"work", "mechanical_work", "J",
                 "On the body by all forces but gravity: negative for friction, 0 for none."},
                {"rolling_factor", "rolling_factor", "", "I/(m r²) if it rolls without slipping.",
                 zero_by_default},
                gravity_input},
     .outputs = {{"initial_speed", "speed", "m/s"},
                 {"final_speed", "speed", "m/s"},
                 {"height_drop", "height", "m"},
                 {"work", "mechanical_work", "J"}},
     .example = R"({"mass": 2, "initial_speed": 1, "height_drop": 3, "work": -10})"});

using Numbers = std::vector<double>;

std::tuple<Vector3, Vector3, double, double, double, double> collide(
    double mass, const Numbers& first, Given other_mass, const Numbers& second, double restitution,
    const std::optional<Numbers>& normal) {
  const Vector3 before = in_space(first), other_before = in_space(second),
                relative = before - other_before;
  const Vector3 line = unit_vector(normal ? in_space(*normal) : relative,
                                   normal ? "normal" : "the relative velocity");
  const double ratio = other_mass ? mass / *other_mass : 0, reduced = mass / (1 + ratio),
               approach = relative.dot(line);
  const double impulse = (1 + restitution) * reduced * approach;
  const Vector3 after = before - impulse / mass * line,
                other_after = other_before + impulse * ratio / mass * line;
  return {after,
          other_after,
          after.norm(),
          other_after.norm(),
          std::abs(impulse),
          reduced * squared(approach) * (1 - squared(restitution)) / 2};
}

const Declare collide_tool(
    collide,
    {.name = "collide_bodies",
     .discipline = "physics",
     .description = "Velocities after an elastic or inelastic collision of two smooth bodies, or a "
                    "bounce off a wall, in one to three dimensions, by conservation of momentum. "
                    "No spin; non-relativistic.",
     .inputs = {{"mass_1", "body_mass", "kg"},
                {"velocity_1", "velocity_components", "m/s", "[x], [x, y] or [x, y, z]."},
                {"mass_2", "body_mass", "kg", "Leave out for a wall."},
                {"velocity_2", "velocity_components", "m/s", "", R"({"default": [0]})"},
                {"restitution", "restitution_coefficient", "",
                 "1 is elastic; 0 with no normal makes them stick.", R"({"maximum": 1})"},
                {"normal", "direction_components", "", "The line of impact; head-on if left out."}},
     .outputs = {{"velocity_1", "velocity_components", "m/s"},
                 {"velocity_2", "velocity_components", "m/s"},
                 {"speed_1", "speed", "m/s"},
                 {"speed_2", "speed", "m/s"},
                 {"impulse", "momentum", "N*s"},
                 {"kinetic_energy_lost", "mechanical_work", "J"}},
     .example = R"({"mass_1": 2, "velocity_1": [3, 1], "mass_2": 1, "restitution": 0.8,
    "normal": [1, 0]})"});

std::tuple<Numbers, Numbers, Numbers, Numbers> scatter(double ratio, double speed, double angle) {
  const double sine = ratio * std::sin(angle * degree);
  require(ratio < 1 || (angle < 90 && sine <= 1),
          "this projectile is deflected by less than {:.6g}°", std::asin(1 / ratio) / degree);
  Numbers centre_angles{angle + std::asin(sine) / degree}, speeds, recoils, recoil_angles;
  if (ratio > 1) centre_angles.push_back(angle + 180 - std::asin(sine) / degree);
  for (const double centre_angle : centre_angles) {
    const double turn = centre_angle * degree;
    speeds.push_back(speed * std::hypot(ratio + std::cos(turn), std::sin(turn)) / (1 + ratio));
    recoils.push_back(2 * speed * ratio / (1 + ratio) * std::sin(turn / 2));
    recoil_angles.push_back(90 - centre_angle / 2);
  }
  return {speeds, recoils, recoil_angles, centre_angles};
}

const Declare scatter_tool(
    scatter,
    {.name = "elastic_scattering",
     .discipline = "physics",
     .description = "Non-relativistic elastic scattering off a target at rest: final speeds, "
                    "recoil angle and centre-of-mass angle for a laboratory deflection. A "
                    "projectile heavier than its target has two solutions, the faster first.",
     .inputs = {{"mass_ratio", "projectile_mass_ratio", "", "Projectile over target."},
                {"speed", "speed", "m/s"},
                {"angle", "deflection_angle", "deg", "Of the projectile, in the laboratory.",
                 R"({"maximum": 180})"}},
     .outputs = {{"projectile_speeds", "speed[]", "m/s"},
                 {"target_speeds", "speed[]", "m/s"},
                 {"recoil_angles", "deflection_angle[]", "deg"},
                 {"centre_of_mass_angles", "deflection_angle[]", "deg"}},
     .example = R"({"mass_ratio": 0.25, "speed": 1000, "angle": 40})"});

}  // namespace
}  // namespace orrery::toolkits::classical
