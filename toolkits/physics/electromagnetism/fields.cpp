#include "toolkits/physics/classical.hpp"

namespace orrery::toolkits::classical {
namespace {

using constants::vacuum_permeability;
using constants::vacuum_permittivity;

using Numbers = std::vector<double>;
using Place = std::optional<Components<"m">>;

// A point in cylindrical coordinates about a source.
struct Offset {
  Vector3 axis, outward;
  double along, across;

  Offset(const Vector3& offset, const Vector3& direction)
      : axis(direction),
        outward(offset - offset.dot(direction) * direction),
        along(offset.dot(direction)),
        across(outward.norm()) {
    if (across > 0) outward /= across;
  }
};

// The means around a ring of 1/d, cos φ/d, 1/d³ and cos φ/d³, where d is the distance to the point.
struct RingMeans {
  double inverse, cosine_inverse, inverse_cube, cosine_inverse_cube;
};

RingMeans ring_means(double radius, const Offset& point) {
  const double far = std::hypot(radius + point.across, point.along),
               near = std::hypot(radius - point.across, point.along);
  require(near > 1e-9 * radius && std::isfinite(far),
          "the point lies on a ring, where the field is infinite");
  // Gauss's arithmetic-geometric mean gives E/K = 1 - m/2 - m² tail, without cancellation.
  const double m = 4 * radius * point.across / squared(far), complement = near / far;
  double mean = (1 + complement) / 2, geometric = std::sqrt(complement), gap = 1 / (4 * mean),
         tail = squared(gap);
  for (int weight = 2; m * gap > 1e-17; weight *= 2) {
    std::tie(mean, geometric) = std::pair((mean + geometric) / 2, std::sqrt(mean * geometric));
    gap *= m * gap / (4 * mean);
    tail += weight * squared(gap);
  }
  const double inverse = 1 / (mean * far), scale = inverse / squared(near);
  return {inverse, 2 * inverse * m * tail, scale * (1 - m / 2 - squared(m) * tail),
          scale * m * (0.5 - (2 - m) * tail)};
}

// The integrals along a segment of 1/d and of (vector d)/d³.
std::pair<double, Vector3> segment_integrals(const Vector3& from_start, const Vector3& from_end) {
  const double a = from_start.norm(), b = from_end.norm(), dot = from_start.dot(from_end),
               length = (from_start - from_end).norm();
  const double closeness =
      dot < 0 ? cross(from_start, from_end).squaredNorm() / (a * b - dot) : a * b + dot;
  require(closeness > 1e-20 * a * b && length > 0,
          "a segment has no length, or the point lies on it");
  return {std::log1p(length * (a + b + length) / closeness),
          length / closeness * (from_start / a + from_end / b)};
}

enum class Distribution { Point, Shell, Ball, Segment, Ring, Disc, Line, Plane };
constexpr auto names(Distribution) {
  return std::array{"point", "shell", "ball", "segment", "ring", "disc", "line", "plane"};
}

struct Charge {
  std::optional<Distribution> shape;
  Place at;
  std::optional<In<"C">> charge;
  std::optional<Positive<"m">> radius;
  Place to;
  std::optional<Numbers> axis;
  std::optional<In<"C/m">> linear_density;
  std::optional<In<"C/m^2">> surface_density;
};

// Potential and field of a unit of a source, times 4πε.
std::pair<double, Vector3> influence(const Charge& source, Distribution shape,
                                     const Vector3& point) {
  using enum Distribution;
  const Vector3 offset = point - in_space(source.at);
  const Offset place(offset, axis_of(source.axis));
  const double distance = offset.norm();
  if (shape == Segment) {
    const Vector3 from_end = point - in_space(needed(source.to, "to", shape));
    const auto [potential, field] = segment_integrals(offset, from_end);
    return {potential / (offset - from_end).norm(), field / (offset - from_end).norm()};
  }
  if (shape == Line || shape == Plane) {
    require((shape == Line ? place.across : place.along) != 0, "the point lies on a {}",
            name_of(shape));
    return {0, shape == Line ? Vector3(2 / place.across * place.outward)
                             : std::copysign(2 * pi, place.along) * place.axis};
  }
  const double radius = shape == Point ? 0.0 : needed(source.radius, "radius", shape).value;
  if (shape == Ring) {
    const auto [inverse, cosine_inverse, cube, cosine] = ring_means(radius, place);
    return {inverse, cube * offset - radius * cosine * place.outward};
  }
  if (shape == Disc) {
    require(place.across <= 1e-9 * radius && place.along != 0,
            "a disc's field is known only on its axis, off its face");
    const double rim = std::hypot(radius, place.along), potential = 2 / (rim + distance);
    return {potential, std::copysign(potential / rim, place.along) * place.axis};
  }
  require(shape != Point || distance > 0,
          "the point lies on a point charge: leave that charge out");
  if (distance >= radius) return {1 / distance, offset / std::pow(distance, 3)};
  if (shape == Shell) return {1 / radius, Vector3::Zero()};
  return {(3 - squared(distance / radius)) / (2 * radius), offset / std::pow(radius, 3)};
}

std::tuple<Vector3, double, Given, std::optional<Vector3>, Given, Given> electrostatic(
    const std::vector<Charge>& sources, const Numbers& point, Given test, double relative) {
  Vector3 field = Vector3::Zero();
  double potential = 0;
  bool bounded = true;
  for (const auto& source : sources) {
    const auto shape = source.shape.value_or(Distribution::Point);
    require(source.shape || !(source.radius || source.to),
            "a source with a radius or an end needs its shape");
    const double amount = shape == Distribution::Line
                              ? needed(source.linear_density, "linear_density", shape).value
                          : shape == Distribution::Plane
                              ? needed(source.surface_density, "surface_density", shape).value
                              : needed(source.charge, "charge", shape).value;
    const double strength = amount / (4 * pi * vacuum_permittivity * relative);
    const auto [unit_potential, unit_field] = influence(source, shape, in_space(point));
    potential += strength * unit_potential;
    field += strength * unit_field;
    bounded &= shape < Distribution::Line;
  }
  const double charge = test.value_or(0);
  return {field,
          field.norm(),
          only_if(bounded, potential),
          test ? std::optional<Vector3>(charge * field) : std::nullopt,
          only_if(!!test, std::abs(charge) * field.norm()),
          only_if(test && bounded, charge * potential)};
}

const Declare electrostatic_tool(
    electrostatic,
    {.name = "electrostatic_field",
     .discipline = "physics",
     .description =
         "Electric field and potential at a point, and the Coulomb force on a charge there, from "
         "fixed point charges and uniformly charged spheres, rods, rings, discs (on their axis), "
         "infinite lines and planes. With an infinite source there is no potential.",
     .inputs = {{"sources", "charge_distribution", "",
                 "shape is a point unless given. at is its centre (default the origin), or a "
                 "segment's start. axis (default z) is a line's direction, or the normal of a "
                 "ring, disc or plane. A charged conducting sphere on its own is a shell.",
                 R"({"minItems": 1})"},
                {"point", "position_components", "m",
                 "[x], [x, y] or [x, y, z]. On a shell counts as just outside."},
                {"test_charge", "charge", "C"},
                {"relative_permittivity", "relative_permittivity", "", "Of all space.",
                 one_by_default}},
     .outputs = {{"field", "electric_field_components", "V/m"},
                 {"field_magnitude", "electric_field", "V/m"},
                 {"potential", "voltage", "V"},
                 {"force", "force_components", "N"},
                 {"force_magnitude", "force", "N"},
                 {"potential_energy", "energy", "J"}},
     .example = R"({"sources": [{"charge": 2e-9, "at": [0, 0.1]},
    {"shape": "ring", "charge": -5e-9, "radius": 0.05}], "point": [0.2, 0, 0.1]})"});

enum class Conductor { Path, Loop, Line, Solenoid };
constexpr auto names(Conductor) { return std::array{"path", "loop", "line", "solenoid"}; }

struct Current {
  Conductor shape;
  In<"A"> current;
  Place at;
  std::optional<Numbers> axis;
  std::optional<Positive<"m">> radius, length;
  std::optional<Positive<"">> turns;
  std::optional<std::vector<Components<"m">>> points;
};

// The field of a unit current, over μ₀.
Vector3 unit_field(const Current& source, const Vector3& point) {
  const Conductor shape = source.shape;
  const Vector3 offset = point - in_space(source.at);
  if (shape == Conductor::Path) {
    const auto& points = needed(source.points, "points", shape);
    require(points.size() >= 2, "a path needs at least two points");
    Vector3 sum = Vector3::Zero();
    for (std::size_t end = 1; end < points.size(); ++end) {
      const Vector3 a = in_space(points[end - 1]), b = in_space(points[end]);
      sum += cross((b - a).normalized(), segment_integrals(offset - a, offset - b).second);
    }
    return sum / (4 * pi);
  }
  const Offset place(offset, axis_of(source.axis));
  if (shape == Conductor::Line) {
    const double reach = std::max(place.across, value_or(source.radius, 0));
    require(reach > 0, "the point lies on a line of no radius");
    return place.across / (2 * pi * squared(reach)) * cross(place.axis, place.outward);
  }
  const double radius = needed(source.radius, "radius", shape);
  if (shape == Conductor::Solenoid) {
    require(place.across <= 1e-9 * radius,
            "a solenoid's field is known only on its axis: elsewhere, list its loops");
    const double length = needed(source.length, "length", shape);
    const auto cosine = [&](double end) { return end / std::hypot(end, radius); };
    return (cosine(place.along + length / 2) - cosine(place.along - length / 2)) / (2 * length) *
           place.axis;
  }
  const auto [inverse, cosine_inverse, cube, cosine] = ring_means(radius, place);
  return radius / 2 *
         (place.along * cosine * place.outward +
          (radius * cube - place.across * cosine) * place.axis);
}

std::tuple<Vector3, double> biot_savart(const std::vector<Current>& sources, const Numbers& point) {
  Vector3 field = Vector3::Zero();
  for (const auto& source : sources)
    field += vacuum_permeability * source.current * value_or(source.turns, 1) *
             unit_field(source, in_space(point));
  return {field, field.norm()};
}

const Declare biot_savart_tool(
    biot_savart,
    {.name = "biot_savart_field",
     .discipline = "physics",
     .description = "The magnetic field B in vacuum at a point, by the Biot-Savart law, from "
                    "steady currents in paths of straight wires, circular loops or coils, infinite "
                    "lines and finite solenoids (on their axis).",
     .inputs = {{"sources", "current_distribution", "",
                 "at is the centre (default the origin). Current runs through a path's points in "
                 "order, along a line's axis (default z), and right-handed about a loop's. A line "
                 "with a radius is a solid wire. To close a path, repeat its first point.",
                 R"({"minItems": 1})"},
                {"point", "position_components", "m"}},
     .outputs = {{"field", "magnetic_field_components", "T"},
                 {"field_magnitude", "magnetic_field", "T"}},
     .example = R"({"sources": [{"shape": "loop", "current": 2, "radius": 0.1, "turns": 50}],
    "point": [0.02, 0, 0.05]})"});

double mutual_inductance(double radius, double other, const Numbers& centre, const Numbers& normal,
                         double turns, double other_turns) {
  const Vector3 axis = axis_of(normal), middle = in_space(centre);
  const Vector3 first = cross(axis, std::abs(axis.x()) < 0.5 ? Vector3(1, 0, 0) : Vector3(0, 1, 0))
                            .normalized(),
                second = cross(axis, first);
  // The first loop's vector potential along the second. Evenly spaced points suit a periodic
  // integrand.
  double sum = 0, size = 0, previous = 0;
  for (int count = 1; count <= 1 << 18; count *= 2) {
    for (int index = 1; index <= count; index += 2) {
      const auto turn = std::polar(other, 2 * pi * index / count);
      const Vector3 arm = turn.real() * first + turn.imag() * second;
      const Offset place(middle + arm, {0, 0, 1});
      const double potential = radius / 2 * ring_means(radius, place).cosine_inverse;
      sum += potential * cross(place.axis, place.outward).dot(cross(axis, arm));
      size += potential * other;
    }
    if (count >= 64 && std::abs(sum - 2 * previous) <= 1e-11 * size)
      return vacuum_permeability * turns * other_turns * 2 * pi * sum / count;
    previous = sum;
  }
  throw bad_input("the loops touch, or nearly");
}

const Declare mutual_inductance_tool(
    mutual_inductance,
    {.name = "mutual_inductance",
     .discipline = "physics",
     .description = "The mutual inductance in vacuum of two thin circular loops or short coils in "
                    "any position, by Neumann's formula. The first is centred on the origin, with "
                    "its axis along z.",
     .inputs = {{"radius_1", "coil_radius", "m"},
                {"radius_2", "coil_radius", "m"},
                {"centre_2", "position_components", "m", "[0, 0, d] for coaxial loops."},
                {"axis_2", "direction_components", "", "", R"({"default": [0, 0, 1]})"},
                {"turns_1", "coil_turns", "", "", one_by_default},
                {"turns_2", "coil_turns", "", "", one_by_default}},
     .outputs = {{"mutual_inductance", "inductance", "H"}},
     .example = R"({"radius_1": 0.1, "radius_2": 0.05, "centre_2": [0, 0, 0.08]})"});

std::tuple<Vector3, double, Vector3, Given, Given, std::optional<Vector3>, std::optional<Vector3>>
lorentz(double charge, double mass, const Numbers& velocity, const Numbers& electric,
        const Numbers& magnetic, Given time) {
  const Vector3 v = in_space(velocity), e = in_space(electric), b = in_space(magnetic),
                force = charge * (e + cross(v, b));
  const Vector3 spin = -charge / mass * b, push = force / mass, once = cross(spin, push),
                twice = cross(spin, once);
  const double rate = spin.norm(), t = time.value_or(0), x = rate * t;
  // The acceleration turns about B. Its integrals have these factors, as series where they cancel.
  const auto factor = [&](int order, double exact) {
    double sum = 0, term = 1 / std::tgamma(order + 1);
    for (int power = order; power < order + 16; power += 2)
      sum += std::exchange(term, -term * squared(x) / ((power + 1) * (power + 2)));
    return std::pow(t, order) * (x < 0.5 ? sum : exact / std::pow(x, order));
  };
  const double second = factor(2, 1 - std::cos(x)), third = factor(3, x - std::sin(x)),
               fourth = factor(4, squared(x) / 2 - 1 + std::cos(x));
  const Vector3 later = v + t * push + second * once + third * twice,
                moved = t * v + squared(t) / 2 * push + third * once + fourth * twice;
  require(!(std::max(v.norm(), later.norm()) > 0.2 * constants::light_speed),
          "above a fifth of the speed of light the motion is relativistic");
  const auto if_timed = [&](const Vector3& vector) {
    return time ? std::optional(vector) : std::nullopt;
  };
  return {force,
          force.norm(),
          push,
          only_if(rate > 0, rate / (2 * pi)),
          only_if(rate > 0, once.norm() / std::pow(rate, 3)),
          if_timed(moved),
          if_timed(later)};
}

const Declare lorentz_tool(
    lorentz,
    {.name = "charged_particle_motion",
     .discipline = "physics",
     .description =
         "The Lorentz force on a non-relativistic charged particle in uniform electric and "
         "magnetic fields, its cyclotron frequency and gyroradius, and where it is after a time.",
     .inputs = {{"charge", "particle_charge", "C"},
                {"mass", "charged_particle_mass", "kg"},
                {"velocity", "velocity_components", "m/s", "", R"({"default": [0]})"},
                {"electric_field", "electric_field_components", "V/m", "", R"({"default": [0]})"},
                {"magnetic_field", "magnetic_field_components", "T", "", R"({"default": [0]})"},
                {"time", "particle_flight_time", "s"}},
     .outputs = {{"force", "force_components", "N"},
                 {"force_magnitude", "force", "N"},
                 {"acceleration", "acceleration[]", "m/s^2"},
                 {"cyclotron_frequency", "signal_frequency", "Hz"},
                 {"gyroradius", "path_radius", "m"},
                 {"displacement", "position_components", "m"},
                 {"final_velocity", "velocity_components", "m/s"}},
     .example = R"({"charge": 1.602e-19, "mass": 1.673e-27, "velocity": [2e5, 0, 1e4],
    "magnetic_field": [0, 0, 0.5], "time": 1e-7})"});

}  // namespace
}  // namespace orrery::toolkits::classical
