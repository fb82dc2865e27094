#include "toolkits/physics/classical.hpp"

namespace orrery::toolkits::classical {
namespace {

using Direction = std::optional<std::vector<double>>;

enum class Solid { Point, Rod, Cylinder, Sphere, Cone, Box };
constexpr auto names(Solid) {
  return std::array{"point", "rod", "cylinder", "sphere", "cone", "box"};
}

struct Part {
  Solid shape;
  In<"kg"> mass;
  std::optional<Components<"m">> centre;
  Direction axis;
  std::optional<Positive<"m">> radius;
  std::optional<In<"m">> inner_radius, length;
  std::optional<Components<"m">> sides;
};

// The mean of r r' over the part, from its own centre of mass.
Eigen::Matrix3d spread_of(const Part& part) {
  const Solid shape = part.shape;
  if (shape == Solid::Box) {
    require(!part.axis, "a box's sides lie along x, y and z, and it takes no axis");
    return (in_space(needed(part.sides, "sides", shape)).cwiseAbs2() / 12).asDiagonal();
  }
  require(!part.radius || (shape != Solid::Point && shape != Solid::Rod),
          "a point and a rod have no radius; give a sphere or a cylinder");
  const double outer = shape == Solid::Point || shape == Solid::Rod
                           ? 0.0
                           : needed(part.radius, "radius", shape).value;
  const double length = shape == Solid::Point || shape == Solid::Sphere
                            ? 0.0
                            : needed(part.length, "length", shape).value;
  const double inner = value_or(part.inner_radius, 0);
  require(length >= 0 && inner >= 0 && inner <= outer,
          "length cannot be negative, and inner_radius lies between 0 and radius");
  double across = (squared(outer) + squared(inner)) / 4, along = squared(length) / 12;
  if (shape == Solid::Cone) {
    require(inner == 0, "a cone is solid");
    across = 3 * squared(outer) / 20;
    along = 3 * squared(length) / 80;
  } else if (shape == Solid::Sphere) {
    const double x = inner / outer;
    across = along =
        squared(outer) * (1 + x * (1 + x * (1 + x * (1 + x)))) / (5 * (1 + x * (1 + x)));
  }
  const Vector3 axis = axis_of(part.axis);
  return across * Eigen::Matrix3d::Identity() + (along - across) * axis * axis.transpose();
}

std::tuple<double, Vector3, double, double, Matrix, Vector> inertia(
    const std::vector<Part>& parts, const std::vector<double>& direction,
    const std::vector<double>& through) {
  double mass = 0;
  Vector3 centre = Vector3::Zero();
  for (const auto& part : parts) {
    mass += part.mass;
    centre += part.mass.value * in_space(part.centre);
  }
  require(mass > 0, "the masses must add up to more than 0");
  centre /= mass;
  Eigen::Matrix3d spread = Eigen::Matrix3d::Zero();
  for (const auto& part : parts) {
    const Vector3 arm = in_space(part.centre) - centre;
    spread += part.mass.value * (spread_of(part) + arm * arm.transpose());
  }
  const Eigen::Matrix3d tensor = spread.trace() * Eigen::Matrix3d::Identity() - spread;
  const Vector principal = symmetric_eigensystem(tensor, false).values;
  require(principal[0] + principal[1] >= principal[2] * (1 - 1e-9),
          "the holes take away mass that is not there");
  const Vector3 axis = axis_of(direction);
  const double central = axis.dot(tensor * axis);
  return {mass,    centre, central + mass * cross(axis, centre - in_space(through)).squaredNorm(),
          central, tensor, principal};
}

const Declare inertia_tool(
    inertia,
    {.name = "moment_of_inertia",
     .discipline = "physics",
     .description = "Centre of mass, moment of inertia about any axis, and inertia tensor about "
                    "the centre of mass, of a rigid body made of uniform parts.",
     .inputs = {{"parts", "solid_parts", "",
                 "centre is a part's own centre of mass (default the origin); axis is its axis of "
                 "symmetry (default z). A disc is a cylinder of length 0; a hoop or shell has "
                 "inner_radius = radius; a hole has negative mass."},
                {"axis", "direction_components", "", "Of rotation.", R"({"default": [0, 0, 1]})"},
                {"through", "position_components", "m", "A point of that axis.",
                 R"({"default": [0, 0, 0]})"}},
     .outputs = {{"mass", "body_mass", "kg"},
                 {"centre_of_mass", "position_components", "m"},
                 {"moment_about_axis", "body_moment_of_inertia", "kg*m^2"},
                 {"moment_about_parallel_central_axis", "body_moment_of_inertia", "kg*m^2"},
                 {"tensor", "inertia_tensor", "kg*m^2"},
                 {"principal_moments", "body_moment_of_inertia[]", "kg*m^2"}},
     .example = R"({"parts": [{"shape": "sphere", "mass": 2, "radius": 0.1, "centre": [1.1, 0]},
    {"shape": "rod", "mass": 1, "length": 1, "axis": [1, 0], "centre": [0.5, 0]}]})"});

struct Load {
  std::optional<Components<"m">> at;
  std::optional<Components<"N">> force;
  std::optional<std::array<In<"N*m">, 3>> couple;
  std::optional<std::string> body;
};

struct Unknown {
  std::string name;
  std::optional<Components<"m">> at;
  std::vector<double> direction;
  std::optional<bool> is_couple;
  std::optional<std::string> body, from_body;
};

std::tuple<ByName, ByName> equilibrium(const std::vector<Load>& loads,
                                       const std::vector<Unknown>& unknowns) {
  const Places places(unknowns, "unknown");
  // Arms are measured from within the body and in its size, so that forces and moments weigh alike.
  const Vector3 origin = in_space(unknowns[0].at);
  double size = 0;
  std::map<std::string, Eigen::Index> rows;
  for (const auto& unknown : unknowns) {
    rows.emplace(unknown.body.value_or(""), 6 * rows.size());
    if (unknown.from_body) rows.emplace(*unknown.from_body, 6 * rows.size());
    if (unknown.at) size = std::max(size, (in_space(unknown.at) - origin).norm());
  }
  if (size == 0) size = 1;
  const auto wrench = [&](const auto& at, const Vector3& force, const Vector3& couple) {
    require(at || force.isZero(0), "a force needs the point that it acts at");
    const Vector3 moment = (cross(in_space(at) - origin, force) + couple) / size;
    return Vector{{force.x(), force.y(), force.z(), moment.x(), moment.y(), moment.z()}};
  };
  Matrix effects = Matrix::Zero(6 * std::ssize(rows), std::ssize(unknowns));
  for (const auto& [name, at, direction, is_couple, body, from_body] : unknowns) {
    const Vector3 line = unit_vector(in_space(direction), "an unknown"), none = Vector3::Zero();
    const Vector effect =
        is_couple == true ? wrench(at, none, size * line) : wrench(at, line, none);
    effects.col(places[name]).segment(rows[body.value_or("")], 6) += effect;
    if (from_body) effects.col(places[name]).segment(rows[*from_body], 6) -= effect;
  }
  Vector applied = Vector::Zero(effects.rows());
  double scale = 0;
  for (const auto& [at, force, couple, body] : loads) {
    require(rows.contains(body.value_or("")), "no unknown acts on the loaded body \"{:.80}\"",
            body.value_or(""));
    const auto [x, y, z] = couple.value_or(std::array<In<"N*m">, 3>());
    const Vector effect = wrench(at, in_space(force), {x.value, y.value, z.value});
    applied.segment(rows[body.value_or("")], 6) += effect;
    scale += effect.norm();
  }
  const auto [left, values, right] = singular_system(effects);
  const auto rank = (values.array() > 1e-10 * values[0]).count();
  const Vector found = -right.leftCols(rank) *
                       (left.leftCols(rank).transpose() * applied).cwiseQuotient(values.head(rank));
  require((effects * found + applied).norm() <= 1e-8 * scale,
          "these unknowns cannot balance the loads: a support is missing, or the body moves");
  require(rank == effects.cols(),
          "statically indeterminate to degree {}: use solve_beam, solve_frame or solve_truss",
          effects.cols() - rank);
  ByName forces, couples;
  for (const auto& unknown : unknowns) {
    const double value = found[places[unknown.name]];
    (unknown.is_couple == true ? couples : forces)[unknown.name] =
        unknown.is_couple == true ? value * size : value;
  }
  return {forces, couples};
}

const Declare equilibrium_tool(
    equilibrium,
    {.name = "rigid_body_equilibrium",
     .discipline = "physics",
     .description =
         "Statics in 2D or 3D: up to 100 unknown support reactions, cable tensions and joint "
         "forces that balance known loads on one or several rigid bodies (ladders, levers, booms, "
         "linkages). Each result is signed along its direction.",
     .inputs = {{"loads", "rigid_body_loads", "",
                 "Known forces, weights included, and couples ([0, 0, M] is anticlockwise). Name a "
                 "body only if there are several."},
                {"unknowns", "unknown_reactions", "",
                 "One for each unknown size: a plane pin is two, along [1, 0] and [0, 1]. It acts "
                 "on body, and oppositely on from_body if that is given.",
                 R"({"minItems": 1, "maxItems": 100})"}},
     .outputs = {{"forces", "force[]", "N"}, {"couples", "torque[]", "N*m"}},
     .example = R"({"loads": [{"at": [1.5, 2], "force": [0, -200]}], "unknowns": [
    {"name": "floor", "at": [0, 0], "direction": [0, 1]},
    {"name": "friction", "at": [0, 0], "direction": [1, 0]},
    {"name": "wall", "at": [3, 4], "direction": [-1, 0]}]})"});

}  // namespace
}  // namespace orrery::toolkits::classical
