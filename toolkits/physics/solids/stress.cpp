#include "toolkits/physics/classical.hpp"

namespace orrery::toolkits::classical {
namespace {

constexpr std::string_view poisson_rules = R"({"exclusiveMinimum": -1, "exclusiveMaximum": 0.5})";

std::tuple<double, double, double, double, double> elastic_constants(Given young, Given shear,
                                                                     Given bulk, Given poisson) {
  require_given(2, "youngs_modulus, shear_modulus, bulk_modulus and poisson_ratio", young, shear,
                bulk, poisson);
  if (!poisson)
    poisson = !bulk    ? *young / (2 * *shear) - 1
              : !shear ? 0.5 - *young / (6 * *bulk)
                       : (3 * *bulk - 2 * *shear) / (6 * *bulk + 2 * *shear);
  require(*poisson > -1 && *poisson < 0.5,
          "these moduli give a Poisson ratio of {:.6g}, and a stable solid's is between -1 and 0.5",
          *poisson);
  if (!young) young = shear ? 2 * *shear * (1 + *poisson) : 3 * *bulk * (1 - 2 * *poisson);
  shear = shear.value_or(*young / (2 + 2 * *poisson));
  bulk = bulk.value_or(*young / (3 - 6 * *poisson));
  return {*young, *shear, *bulk, *poisson, *bulk - 2 * *shear / 3};
}

const Declare elastic_constants_tool(
    elastic_constants, {.name = "elastic_constants",
                        .discipline = "physics",
                        .description = "Any two elastic constants of an isotropic solid give the "
                                       "others, with Lamé's first parameter.",
                        .inputs = {{"youngs_modulus", "youngs_modulus", "GPa"},
                                   {"shear_modulus", "shear_modulus", "GPa"},
                                   {"bulk_modulus", "bulk_modulus", "GPa"},
                                   {"poisson_ratio", "poisson_ratio", "", "", poisson_rules}},
                        .outputs = {{"youngs_modulus", "youngs_modulus", "GPa"},
                                    {"shear_modulus", "shear_modulus", "GPa"},
                                    {"bulk_modulus", "bulk_modulus", "GPa"},
                                    {"poisson_ratio", "poisson_ratio"},
                                    {"lame_lambda", "lame_parameter", "GPa"}},
                        .example = R"({"youngs_modulus": 200, "poisson_ratio": 0.3})"});

std::tuple<Vector, Matrix, double, double, Given, Given, Given, Given> transform_stress(
    double x, double y, double z, double xy, double yz, double zx, Given angle) {
  const auto [values, axes] = symmetric_eigensystem(Matrix{{x, xy, zx}, {xy, y, yz}, {zx, yz, z}});
  const double mises =
      std::hypot(values[0] - values[1], values[1] - values[2], values[2] - values[0]) /
      std::sqrt(2);
  // A point of Mohr's circle, from its centre.
  const std::complex<double> point((x - y) / 2, xy),
      turned = point * std::polar(1.0, -2 * angle.value_or(0) * degree);
  const bool plane = yz == 0 && zx == 0;
  return {values.reverse(),
          axes.transpose().colwise().reverse(),
          (values[2] - values[0]) / 2,
          mises,
          only_if(plane, std::abs(point)),
          only_if(plane, std::arg(point) / 2 / degree),
          only_if(!!angle, (x + y) / 2 + turned.real()),
          only_if(!!angle, turned.imag())};
}

const Declare transform_stress_tool(
    transform_stress,
    {.name = "transform_stress",
     .discipline = "physics",
     .description = "Principal stresses and directions, greatest shear (Tresca) and von Mises "
                    "stress of a plane or 3D stress state, and by Mohr's circle the stresses on an "
                    "inclined plane. Tension is positive, shear_xy acts along +y on the +x face, "
                    "and angles run anticlockwise from x to a plane's normal.",
     .inputs = {{"normal_x", "normal_stress", "MPa"},
                {"normal_y", "normal_stress", "MPa", "", zero_by_default},
                {"normal_z", "normal_stress", "MPa", "", zero_by_default},
                {"shear_xy", "shear_stress", "MPa", "", zero_by_default},
                {"shear_yz", "shear_stress", "MPa", "", zero_by_default},
                {"shear_zx", "shear_stress", "MPa", "", zero_by_default},
                {"angle", "angle", "deg"}},
     .outputs = {{"principal_stresses", "normal_stress[]", "MPa"},
                 {"principal_directions", "direction_components[]"},
                 {"greatest_shear", "shear_stress", "MPa"},
                 {"von_mises", "normal_stress", "MPa"},
                 {"greatest_in_plane_shear", "shear_stress", "MPa"},
                 {"principal_angle", "angle", "deg"},
                 {"normal_on_plane", "normal_stress", "MPa"},
                 {"shear_on_plane", "shear_stress", "MPa"}},
     .example = R"({"normal_x": 80, "normal_y": -40, "shear_xy": 25, "angle": 30})"});

std::tuple<Vector, Vector, double, double> hooke(double modulus, double poisson, Given stress_x,
                                                 Given stress_y, Given stress_z, Given strain_x,
                                                 Given strain_y, Given strain_z) {
  const std::array stresses{stress_x, stress_y, stress_z}, strains{strain_x, strain_y, strain_z};
  const Matrix compliance =
      ((1 + poisson) * Matrix::Identity(3, 3).array() - poisson) / (modulus * 1e3);
  Matrix left = Matrix::Identity(3, 3), right(3, 1);
  for (int axis = 0; axis < 3; ++axis) {
    require(!stresses[axis] || !strains[axis], "give the stress or the strain along {}, not both",
            "xyz"[axis]);
    if (strains[axis]) left.row(axis) = compliance.row(axis);
    right(axis) = strains[axis].value_or(stresses[axis].value_or(0));
  }
  const auto solved = solve_linear(left, right);
  require(solved.has_value(), "the solid is too nearly incompressible for these strains");
  const Vector stress = solved->col(0), strain = compliance * stress;
  return {stress, strain, strain.sum(), stress.dot(strain) / 2 * 1e6};
}

const Declare hooke_tool(
    hooke,
    {.name = "stress_strain_3d",
     .discipline = "physics",
     .description = "Generalised Hooke's law for the normal stresses and small strains of an "
                    "isotropic solid. Along each axis give the stress or the strain (0 where it is "
                    "confined); an axis with neither is free of stress. Tension is positive.",
     .inputs = {{"youngs_modulus", "youngs_modulus", "GPa"},
                {"poisson_ratio", "poisson_ratio", "", "", poisson_rules},
                {"stress_x", "normal_stress", "MPa"},
                {"stress_y", "normal_stress", "MPa"},
                {"stress_z", "normal_stress", "MPa"},
                {"strain_x", "normal_strain"},
                {"strain_y", "normal_strain"},
                {"strain_z", "normal_strain"}},
     .outputs = {{"stresses", "normal_stress[]", "MPa"},
                 {"strains", "normal_strain[]"},
                 {"volumetric_strain", "normal_strain"},
                 {"strain_energy_density", "strain_energy_density", "J/m^3"}},
     .example =
         R"({"youngs_modulus": 70, "poisson_ratio": 0.33, "stress_x": -50, "strain_y": 0})"});

enum class Vessel { Cylinder, Sphere };
constexpr auto names(Vessel) { return std::array{"cylinder", "sphere"}; }

std::tuple<double, double, double, double, double> vessel(Vessel shape, double pressure,
                                                          double diameter, double thickness) {
  const double curvatures = shape == Vessel::Sphere ? 2 : 1,
               thin = pressure * diameter / (4 * thickness);
  // Lamé: the radial stress is mean - swing (a/r)^(curvatures + 1).
  const double mean =
      pressure / std::expm1((curvatures + 1) * std::log1p(2 * thickness / diameter));
  const double hoop = mean + (mean + pressure) / curvatures;
  return {2 * thin / curvatures, thin, hoop, mean + mean / curvatures,
          shape == Vessel::Sphere ? hoop : mean};
}

const Declare vessel_tool(
    vessel,
    {.name = "pressure_vessel_stress",
     .discipline = "physics",
     .description =
         "Hoop and longitudinal stress in a closed cylinder or sphere under internal pressure: by "
         "the thin-wall formulas on the inner diameter, and by Lamé's exact thick-wall solution.",
     .inputs = {{"shape", "choice", "", "", R"({"default": "cylinder"})"},
                {"pressure", "gauge_pressure", "MPa"},
                {"inner_diameter", "bore_diameter", "m", "", above_zero},
                {"thickness", "wall_thickness", "m"}},
     .outputs = {{"thin_wall_hoop", "normal_stress", "MPa"},
                 {"thin_wall_longitudinal", "normal_stress", "MPa"},
                 {"inner_hoop", "normal_stress", "MPa"},
                 {"outer_hoop", "normal_stress", "MPa"},
                 {"inner_longitudinal", "normal_stress", "MPa"}},
     .example = R"({"pressure": 2, "inner_diameter": 1, "thickness": 0.01})"});

}  // namespace
}  // namespace orrery::toolkits::classical
