#include "toolkits/physics/classical.hpp"

namespace orrery::toolkits::classical {
namespace {

enum class Outline { Rectangle, Circle, Polygon };
constexpr auto names(Outline) { return std::array{"rectangle", "circle", "polygon"}; }

using Corner = std::array<In<"m">, 2>;
struct Patch {
  Outline shape;
  std::optional<Corner> centre;
  std::optional<Positive<"m">> width, height, diameter;
  std::optional<std::vector<Corner>> vertices;
  std::optional<double> weight;
};

using Point = std::complex<double>;

Point point_of(const Corner& corner) { return {corner[0].value, corner[1].value}; }

bool crosses_itself(const std::vector<Point>& ring) {
  const auto splits = [](Point a, Point b, Point c, Point d) {
    return (std::conj(b - a) * (c - a)).imag() * (std::conj(b - a) * (d - a)).imag() < 0;
  };
  // Sides from left to right, so that each meets only those that overlap it along x.
  std::vector<std::pair<Point, Point>> sides;
  for (std::size_t i = 0; i < ring.size(); ++i) {
    const Point a = ring[i], b = ring[(i + 1) % ring.size()];
    sides.push_back(a.real() < b.real() ? std::pair(a, b) : std::pair(b, a));
  }
  std::ranges::sort(sides, {}, [](const auto& side) { return side.first.real(); });
  for (std::size_t i = 0; i < sides.size(); ++i) {
    const auto [a, b] = sides[i];
    for (const auto& [c, d] : std::span(sides).subspan(i + 1)) {
      if (c.real() > b.real()) break;
      if (splits(a, b, c, d) && splits(c, d, a, b)) return true;
    }
  }
  return false;
}

// The corners, or a circle's topmost and lowest points.
std::vector<Point> corners_of(const Patch& patch) {
  const Point centre = point_of(patch.centre.value_or(Corner()));
  if (patch.shape == Outline::Circle) {
    const Point up(0, needed(patch.diameter, "diameter", patch.shape) / 2);
    return {centre + up, centre - up};
  }
  if (patch.shape == Outline::Rectangle) {
    const Point half(needed(patch.width, "width", patch.shape) / 2,
                     needed(patch.height, "height", patch.shape) / 2);
    return {centre + half, centre - std::conj(half), centre - half, centre + std::conj(half)};
  }
  std::vector<Point> ring;
  for (const auto& corner : needed(patch.vertices, "vertices", patch.shape))
    ring.push_back(centre + point_of(corner));
  require(ring.size() >= 3 && ring.size() <= 1000 && !crosses_itself(ring),
          "a polygon has 3 to 1000 vertices, in order around it");
  return ring;
}

// The integrals of 1, x, y, x², y² and xy over a patch, measured from `origin`.
Vector moments_of(const Patch& patch, const std::vector<Point>& ring, Point origin) {
  const auto powers = [](Point p) {
    return Eigen::Vector<double, 6>(1, p.real(), p.imag(), squared(p.real()), squared(p.imag()),
                                    p.real() * p.imag());
  };
  Vector sum = Vector::Zero(6);
  if (patch.shape == Outline::Circle) {
    sum = powers((ring[0] + ring[1]) / 2.0 - origin);
    sum.segment(3, 2).array() += squared(*patch.diameter) / 16;
    return pi * squared(*patch.diameter) / 4 * sum;
  }
  // The midpoints of a triangle's sides integrate a quadratic exactly.
  for (std::size_t index = 0; index < ring.size(); ++index) {
    const Point a = ring[index] - origin, b = ring[(index + 1) % ring.size()] - origin;
    sum +=
        (std::conj(a) * b).imag() / 6 * (powers(a / 2.0) + powers(b / 2.0) + powers((a + b) / 2.0));
  }
  return sum[0] < 0 ? Vector(-sum) : sum;
}

std::tuple<double, Vector, double, double, double, double, double, double, double, double> section(
    const std::vector<Patch>& patches) {
  const Point origin = corners_of(patches[0])[0];
  Vector sum = Vector::Zero(6);
  double top = -HUGE_VAL, bottom = HUGE_VAL;
  for (const auto& patch : patches) {
    const auto ring = corners_of(patch);
    sum += patch.weight.value_or(1) * moments_of(patch, ring, origin);
    if (patch.weight.value_or(1) <= 0) continue;
    for (const Point corner : ring) {
      top = std::max(top, corner.imag());
      bottom = std::min(bottom, corner.imag());
    }
  }
  const double area = sum[0], x = sum[1] / area, y = sum[2] / area, level = origin.imag() + y;
  const double about_x = sum[4] - area * y * y, about_y = sum[3] - area * x * x,
               product = sum[5] - area * x * y;
  const double mean = (about_x + about_y) / 2, swing = std::hypot(about_x - mean, product);
  require(area > 0 && mean > swing, "the section has no area, or its holes lie outside it");
  return {area,
          Vector{{origin.real() + x, level}},
          about_x,
          about_y,
          product,
          2 * mean,
          mean + swing,
          mean - swing,
          about_x / (top - level),
          about_x / (level - bottom)};
}

const Declare section_tool(
    section,
    {.name = "section_properties",
     .discipline = "physics",
     .description =
         "Area, centroid, centroidal second moments of area and elastic section moduli of a "
         "cross-section (I, T, channel, tube, composite) made of up to 100 parts, whose areas add. "
         "x is across and y up. The polar moment is the torsion constant only for round sections.",
     .inputs = {{"parts", "section_parts", "",
                 "weight is 1 unless given: -1 for a hole, or the modular ratio of a second "
                 "material. Draw a section whose top or bottom is cut away as a polygon.",
                 R"({"minItems": 1, "maxItems": 100})"}},
     .outputs = {{"area", "section_area", "m^2"},
                 {"centroid", "position_components", "m"},
                 {"second_moment_x", "second_moment_of_area", "m^4"},
                 {"second_moment_y", "second_moment_of_area", "m^4"},
                 {"product_moment", "product_moment_of_area", "m^4"},
                 {"polar_moment", "polar_moment_of_area", "m^4"},
                 {"greatest_second_moment", "second_moment_of_area", "m^4"},
                 {"least_second_moment", "second_moment_of_area", "m^4"},
                 {"section_modulus_top", "section_modulus", "m^3"},
                 {"section_modulus_bottom", "section_modulus", "m^3"}},
     .example = R"({"parts": [{"shape": "rectangle", "width": 0.02, "height": 0.2},
    {"shape": "rectangle", "width": 0.15, "height": 0.02, "centre": [0, 0.11]}]})"});

std::tuple<double, double, double> bending_stress(double moment, double modulus, Given force,
                                                  Given area) {
  require(!force || area, "an axial_force needs the area");
  const double bending = moment / modulus / 1e6, direct = force ? *force / *area / 1e6 : 0;
  return {std::abs(bending), direct - bending, direct + bending};
}

const Declare bending_stress_tool(
    bending_stress,
    {.name = "bending_stress",
     .discipline = "physics",
     .description =
         "The flexure formula: elastic normal stress at a beam's outer fibres from bending about a "
         "principal axis, with any axial force. Tension and sagging are positive. For an "
         "unsymmetric section, each fibre needs its own section modulus.",
     .inputs = {{"moment", "bending_moment", "N*m"},
                {"section_modulus", "section_modulus", "m^3", "I / c."},
                {"axial_force", "axial_force", "N"},
                {"area", "section_area", "m^2"}},
     .outputs = {{"bending_stress", "normal_stress", "MPa"},
                 {"top_stress", "normal_stress", "MPa"},
                 {"bottom_stress", "normal_stress", "MPa"}},
     .example = R"({"moment": 12000, "section_modulus": 2e-4})"});

struct Rod {
  Positive<"m"> length;
  Positive<"m^2"> area;
  Positive<"GPa"> youngs_modulus;
  std::optional<In<"1/K">> thermal_expansion;
};
enum class Arrangement { Series, Parallel };
constexpr auto names(Arrangement) { return std::array{"series", "parallel"}; }

std::tuple<double, double, double, Vector, Vector, Vector> axial_members(
    const std::vector<Rod>& rods, Arrangement arrangement, Given force, Given elongation,
    double warming) {
  require_given(1, "force and elongation", force, elongation);
  Vector areas(rods.size()), springs(rods.size()), growths(rods.size());
  for (int index = 0; const auto& [length, area, modulus, expansion] : rods) {
    require(expansion || warming == 0,
            "a temperature_change needs each member's thermal_expansion");
    areas[index] = area;
    springs[index] = modulus * 1e9 * area / length;
    growths[index++] = value_or(expansion, 0) * warming * length;
  }
  const bool series = arrangement == Arrangement::Series;
  const double stiffness = series ? 1 / springs.cwiseInverse().sum() : springs.sum();
  const double growth = series ? growths.sum() : springs.dot(growths) / stiffness;
  if (!force) force = stiffness * (*elongation - growth);
  if (!elongation) elongation = growth + *force / stiffness;
  Vector forces = Vector::Constant(areas.size(), *force);
  if (!series) forces = springs.array() * (*elongation - growths.array());
  return {*force,
          *elongation,
          stiffness,
          forces,
          forces.cwiseQuotient(areas) / 1e6,
          forces.cwiseQuotient(springs) + growths};
}

const Declare axial_members_tool(
    axial_members,
    {.name = "axial_members",
     .discipline = "physics",
     .description = "Force, stress and elongation of elastic bars under axial load and thermal "
                    "expansion: one bar, a stepped bar in series, or parallel bars that share a "
                    "load by stiffness. Tension is positive.",
     .inputs = {{"members", "axial_bars", "", "", R"({"minItems": 1})"},
                {"arrangement", "choice", "", "", R"({"default": "series"})"},
                {"force", "axial_force", "N", "In all."},
                {"elongation", "deflection", "m",
                 "In all, instead of force: 0 between rigid walls."},
                {"temperature_change", "temperature_difference", "K", "", zero_by_default}},
     .outputs = {{"force", "axial_force", "N"},
                 {"elongation", "deflection", "m"},
                 {"stiffness", "spring_stiffness", "N/m"},
                 {"forces", "axial_force[]", "N"},
                 {"stresses", "normal_stress[]", "MPa"},
                 {"elongations", "deflection[]", "m"}},
     .example =
         R"({"members": [{"length": 2, "area": 3e-4, "youngs_modulus": 200}], "force": 20000})"});

std::tuple<double, double, double, Given> torsion(double diameter, double bore, Given torque,
                                                  Given stress, Given length, Given modulus) {
  require_given(1, "torque and shear_stress", torque, stress);
  require(bore < diameter, "inner_diameter must be less than diameter");
  require(!length == !modulus, "the twist needs both length and shear_modulus");
  const double polar = pi * (std::pow(diameter, 4) - std::pow(bore, 4)) / 32,
               per_stress = 2e6 * polar / diameter;
  if (!torque) torque = *stress * per_stress;
  return {*torque, *torque / per_stress, polar,
          only_if(!!length,
                  *torque * length.value_or(0) / (modulus.value_or(1) * 1e9 * polar) / degree)};
}

const Declare torsion_tool(
    torsion, {.name = "shaft_torsion",
              .discipline = "physics",
              .description = "Elastic torsion of a solid or hollow round shaft: the greatest shear "
                             "stress for a torque, or the reverse, and the angle of twist.",
              .inputs = {{"diameter", "outer_diameter", "m"},
                         {"inner_diameter", "bore_diameter", "m", "", zero_by_default},
                         {"torque", "torque", "N*m"},
                         {"shear_stress", "shear_stress", "MPa"},
                         {"length", "member_length", "m"},
                         {"shear_modulus", "shear_modulus", "GPa"}},
              .outputs = {{"torque", "torque", "N*m"},
                          {"shear_stress", "shear_stress", "MPa"},
                          {"polar_moment", "polar_moment_of_area", "m^4"},
                          {"twist", "angle", "deg"}},
              .example = R"({"diameter": 0.05, "torque": 800, "length": 2, "shear_modulus": 80})"});

enum class Ends { Pinned, Cantilever, Propped, Clamped };
constexpr auto names(Ends) {
  return std::array{"pinned-pinned", "fixed-free", "fixed-pinned", "fixed-fixed"};
}

std::tuple<double, double, Given, Given> buckling(double length, double modulus,
                                                  double second_moment, Ends ends, Given area) {
  constexpr double first_root_of_tan_x_equal_x = 4.493409457909064;
  const double effective =
      length * std::array{1.0, 2.0, pi / first_root_of_tan_x_equal_x, 0.5}[static_cast<int>(ends)];
  const double load = squared(pi / effective) * modulus * 1e9 * second_moment;
  return {load, effective, only_if(!!area, load / area.value_or(1) / 1e6),
          only_if(!!area, effective * std::sqrt(area.value_or(1) / second_moment))};
}

const Declare buckling_tool(
    buckling,
    {.name = "column_buckling",
     .discipline = "physics",
     .description = "Euler's critical compressive load of a straight, slender, elastic column. It "
                    "holds only while the critical stress is below the proportional limit.",
     .inputs = {{"length", "member_length", "m"},
                {"youngs_modulus", "youngs_modulus", "GPa"},
                {"second_moment", "second_moment_of_area", "m^4", "The least."},
                {"ends", "choice", "", "", R"({"default": "pinned-pinned"})"},
                {"area", "section_area", "m^2"}},
     .outputs = {{"critical_load", "force", "N"},
                 {"effective_length", "member_length", "m"},
                 {"critical_stress", "normal_stress", "MPa"},
                 {"slenderness", "slenderness_ratio"}},
     .example = R"({"length": 3, "youngs_modulus": 200, "second_moment": 2e-6, "area": 0.003})"});

}  // namespace
}  // namespace orrery::toolkits::classical
