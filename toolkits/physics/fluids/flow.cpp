#include "toolkits/physics/classical.hpp"

namespace orrery::toolkits::classical {
namespace {

struct FluidLayer {
  Positive<"kg/m^3"> density;
  In<"m"> depth;
};

std::tuple<double, double, std::vector<double>> hydrostatic(const std::vector<FluidLayer>& layers,
                                                            double pressure, double atmosphere,
                                                            double gravity) {
  std::vector<double> steps;
  for (const auto& [density, depth] : layers) {
    steps.push_back(pressure += density * gravity * depth);
    require(pressure + atmosphere >= 0,
            "the absolute pressure would be negative: the column breaks");
  }
  return {pressure, pressure + atmosphere, steps};
}

const Declare hydrostatic_tool(
    hydrostatic,
    {.name = "hydrostatic_pressure",
     .discipline = "physics",
     .description = "Pressure at the end of a path through incompressible fluids at rest: at a "
                    "depth under layered liquids, or through the legs of a manometer.",
     .inputs = {{"layers", "fluid_layers", "", "In order; depth is negative where the path rises.",
                 R"({"minItems": 1})"},
                {"start_gauge_pressure", "gauge_pressure", "Pa", "", zero_by_default},
                {"atmosphere", "absolute_pressure", "Pa", "", R"({"default": 101325})"},
                gravity_input},
     .outputs = {{"gauge_pressure", "gauge_pressure", "Pa"},
                 {"absolute_pressure", "absolute_pressure", "Pa"},
                 {"gauge_pressure_after_each", "gauge_pressure[]", "Pa"}},
     .example = R"({"layers": [{"density": 850, "depth": 2}, {"density": 1000, "depth": 3}]})"});

std::tuple<double, double, double> free_surface(double distance, double forward, double upward,
                                                double rate, double gravity) {
  const double weight = gravity + upward;
  require(weight > 0, "in free fall or faster the liquid leaves the bottom");
  const double slope = (squared(rate) * distance - forward) / weight;
  return {(squared(rate) * distance / 2 - forward) * distance / weight, std::atan(slope) / degree,
          weight};
}

const Declare free_surface_tool(
    free_surface,
    {.name = "accelerated_free_surface",
     .discipline = "physics",
     .description = "The free surface of a liquid in rigid-body motion, in an accelerating tank or "
                    "rotating about a vertical axis: its rise over a horizontal distance, and its "
                    "tilt there. Pressure below it is density × vertical_gravity × depth.",
     .inputs = {{"distance", "displacement", "m", "Along x, from the axis if it rotates."},
                {"horizontal_acceleration", "acceleration", "m/s^2", "Along x.", zero_by_default},
                {"upward_acceleration", "acceleration", "m/s^2", "", zero_by_default},
                {"angular_speed", "angular_frequency", "rad/s", "", zero_by_default},
                gravity_input},
     .outputs = {{"rise", "height", "m"},
                 {"tilt", "slope_angle", "deg"},
                 {"vertical_gravity", "gravitational_acceleration", "m/s^2"}},
     .example = R"({"distance": 0.3, "angular_speed": 6})"});

std::tuple<double, double, double, double> bernoulli(double density, Given drop, Given flow,
                                                     Given inlet, double outlet, double rise,
                                                     double loss, double gravity) {
  require_given(1, "pressure_drop and flow_rate", drop, flow);
  const double ratio = inlet ? squared(outlet / *inlet) : 0, area = pi * squared(outlet) / 4;
  const double lift = density * gravity * rise, inertia = density * (1 + loss - squared(ratio)) / 2;
  if (!flow) {
    const double speed_squared = (*drop - lift) / inertia;
    require(speed_squared >= 0 && inertia != 0,
            "no flow from inlet to outlet fits this pressure_drop");
    flow = area * std::sqrt(speed_squared);
  }
  const double speed = *flow / area;
  return {drop.value_or(lift + inertia * squared(speed)), *flow, speed * ratio, speed};
}

const Declare bernoulli_tool(
    bernoulli,
    {.name = "bernoulli_flow",
     .discipline = "physics",
     .description = "Bernoulli's equation with continuity for steady incompressible flow between "
                    "two round sections (Venturi meter, nozzle, siphon, draining tank): the flow "
                    "for a pressure drop, or the reverse.",
     .inputs = {{"density", "density", "kg/m^3"},
                {"pressure_drop", "pressure_drop", "Pa", "Inlet minus outlet."},
                {"flow_rate", "volume_flow_rate", "m^3/s"},
                {"inlet_diameter", "bore_diameter", "m", "Leave out for a large reservoir.",
                 above_zero},
                {"outlet_diameter", "bore_diameter", "m", "", above_zero},
                {"rise", "height", "m", "Of the outlet above the inlet.", zero_by_default},
                {"loss_coefficient", "loss_coefficient", "", "Of the outlet's velocity head.",
                 zero_by_default},
                gravity_input},
     .outputs = {{"pressure_drop", "pressure_drop", "Pa"},
                 {"flow_rate", "volume_flow_rate", "m^3/s"},
                 {"inlet_speed", "speed", "m/s"},
                 {"outlet_speed", "speed", "m/s"}},
     .example = R"({"density": 1000, "pressure_drop": 20000, "inlet_diameter": 0.1,
    "outlet_diameter": 0.05})"});

constexpr double transition = 2300;

double darcy_factor(double reynolds, double relative_roughness) {
  if (reynolds < transition) return 64 / reynolds;
  double inverse_root = 7;  // Colebrook's equation contracts about fivefold in each round
  for (int round = 0; round < 30; ++round)
    inverse_root = -2 * std::log10(relative_roughness / 3.7 + 2.51 * inverse_root / reynolds);
  return 1 / squared(inverse_root);
}

std::tuple<double, double, double, double, double, double, double, std::string> pipe_flow(
    double length, Given diameter, Given flow, Given drop, double density, double viscosity,
    double roughness, double fittings, double gravity) {
  require_given(2, "diameter, flow_rate and pressure_drop", diameter, flow, drop);
  const auto speed = [](double bore, double rate) { return 4 * rate / (pi * squared(bore)); };
  const auto reynolds = [&](double bore, double rate) {
    return density * speed(bore, rate) * bore / viscosity;
  };
  const auto factor = [&](double bore, double rate) {
    return darcy_factor(reynolds(bore, rate), std::min(roughness / bore, 0.1));
  };
  const auto loss = [&](double bore, double rate) {
    return (factor(bore, rate) * length / bore + fittings) * density * squared(speed(bore, rate)) /
           2;
  };
  if (drop) {
    const double critical = transition * viscosity * pi / (4 * density);  // flow over diameter
    const double bore = diameter ? *diameter : *flow / critical;
    require(*drop < loss(bore, bore * critical * (1 - 1e-9)) ||
                *drop > loss(bore, bore * critical * (1 + 1e-9)),
            "this pressure_drop falls between laminar and turbulent flow, where no steady flow is "
            "predictable");
  }
  if (!flow)
    flow = rising_root([&](double rate) { return loss(*diameter, rate) - *drop; },
                       squared(*diameter), "flow_rate");
  if (!diameter)
    diameter = rising_root([&](double bore) { return *drop - loss(bore, *flow); }, std::sqrt(*flow),
                           "diameter");
  const double lost = loss(*diameter, *flow), number = reynolds(*diameter, *flow);
  require(number < transition || roughness <= 0.1 * *diameter,
          "a roughness over a tenth of the diameter is beyond Colebrook's equation");
  return {*diameter,
          *flow,
          lost,
          lost / (density * gravity),
          speed(*diameter, *flow),
          number,
          factor(*diameter, *flow),
          number < transition ? "laminar"
          : number < 4000     ? "transitional, so the loss is uncertain"
                              : "turbulent"};
}

const Declare pipe_flow_tool(
    pipe_flow,
    {.name = "pipe_flow",
     .discipline = "physics",
     .description = "Darcy-Weisbach friction loss and Reynolds number of steady, incompressible "
                    "flow in a full round pipe: Hagen-Poiseuille below Re 2300, Colebrook (Moody "
                    "chart) above. Two of diameter, flow rate and pressure drop give the third.",
     .inputs = {{"length", "pipe_length", "m"},
                {"diameter", "bore_diameter", "m", "", above_zero},
                {"flow_rate", "volume_flow_rate", "m^3/s", "", above_zero},
                {"pressure_drop", "pressure_drop", "Pa",
                 "By losses alone, without any change of height.", above_zero},
                {"density", "density", "kg/m^3"},
                {"viscosity", "dynamic_viscosity", "Pa*s"},
                {"roughness", "wall_roughness", "m", "", zero_by_default},
                {"loss_coefficient", "loss_coefficient", "", "The sum of K for fittings.",
                 zero_by_default},
                gravity_input},
     .outputs = {{"diameter", "bore_diameter", "m"},
                 {"flow_rate", "volume_flow_rate", "m^3/s"},
                 {"pressure_drop", "pressure_drop", "Pa"},
                 {"head_loss", "height", "m"},
                 {"mean_speed", "speed", "m/s"},
                 {"reynolds_number", "reynolds_number"},
                 {"darcy_friction_factor", "darcy_friction_factor"},
                 {"regime", "text"}},
     .example = R"({"length": 100, "diameter": 0.1, "pressure_drop": 30000, "density": 998,
    "viscosity": 0.001, "roughness": 4.5e-5})"});

std::tuple<double, double, double, double, double, Given> manning(double roughness, double slope,
                                                                  Given diameter, Given width,
                                                                  double side, Given depth,
                                                                  Given flow, double gravity) {
  require_given(1, "diameter and bottom_width", diameter, width);
  require_given(1, "depth and flow_rate", depth, flow);
  require(diameter ? side == 0 : *width + side > 0,
          "a pipe has no side_slope, and a channel needs a bottom_width or a side_slope");
  // Area, wetted perimeter and width of the surface.
  const auto wetted = [&](double y) -> std::array<double, 3> {
    if (width)
      return {(*width + side * y) * y, *width + 2 * y * std::hypot(1, side), *width + 2 * side * y};
    const double angle = 4 * std::asin(std::sqrt(y / *diameter));
    return {squared(*diameter) * (angle - std::sin(angle)) / 8, *diameter * angle / 2,
            2 * std::sqrt(y * (*diameter - y))};
  };
  const auto discharge = [&](double y) {
    const auto [area, perimeter, surface] = wetted(y);
    return area * std::cbrt(squared(area / perimeter)) * std::sqrt(slope) / roughness;
  };
  const auto excess = [&](double y) { return discharge(y) - *flow; };
  if (!depth && width) depth = rising_root(excess, 1, "depth");
  if (!depth) {
    require(*flow <= discharge(*diameter), "running full, this pipe carries only {:.6g} m^3/s",
            discharge(*diameter));
    depth = root_between(excess, 1e-6 * *diameter, 0.9 * *diameter);
    require(depth.has_value(), "the flow_rate is too small for this pipe");
  }
  require(*depth <= diameter.value_or(*depth), "the depth cannot exceed the diameter");
  const auto [area, perimeter, surface] = wetted(*depth);
  const double speed = discharge(*depth) / area;
  return {
      *depth, speed * area,     speed,
      area,   area / perimeter, only_if(surface > 0, speed / std::sqrt(gravity * area / surface))};
}

const Declare manning_tool(
    manning,
    {.name = "manning_flow",
     .discipline = "physics",
     .description = "Manning's equation for uniform open-channel flow in a part-full round pipe or "
                    "sewer, or a rectangular, trapezoidal or triangular channel: the discharge at "
                    "a depth, or the normal depth for a discharge.",
     .inputs = {{"manning_n", "manning_roughness"},
                {"slope", "bed_slope", "", "Fall over length."},
                {"diameter", "bore_diameter", "m", "", above_zero},
                {"bottom_width", "channel_width", "m"},
                {"side_slope", "bank_slope", "", "Horizontal over vertical.", zero_by_default},
                {"depth", "flow_depth", "m"},
                {"flow_rate", "volume_flow_rate", "m^3/s", "", above_zero},
                gravity_input},
     .outputs = {{"depth", "flow_depth", "m"},
                 {"flow_rate", "volume_flow_rate", "m^3/s"},
                 {"mean_speed", "speed", "m/s"},
                 {"flow_area", "area", "m^2"},
                 {"hydraulic_radius", "distance", "m"},
                 {"froude_number", "froude_number"}},
     .example = R"({"manning_n": 0.013, "slope": 0.002, "diameter": 0.6, "flow_rate": 0.1})"});

std::tuple<double, double, Given, Given> wetting(double liquid, Given solid, Given interface,
                                                 Given angle, Given radius, Given density,
                                                 double gravity) {
  require(angle ? !solid && !interface : solid && interface,
          "give contact_angle, or else both solid_energy and interface_energy");
  require(radius || !density, "the capillary rise needs tube_radius too");
  const double cosine =
      angle ? std::cos(*angle * degree) : std::clamp((*solid - *interface) / liquid, -1.0, 1.0);
  const double suction = 2e-3 * liquid * cosine / radius.value_or(1);
  return {angle.value_or(std::acos(cosine) / degree),
          angle ? liquid * (1 + cosine) : liquid + *solid - *interface, only_if(!!radius, suction),
          only_if(!!density, suction / (density.value_or(1) * gravity))};
}

const Declare wetting_tool(
    wetting, {.name = "wetting_angle",
              .discipline = "physics",
              .description = "Young's contact angle on a smooth solid (0° if the liquid spreads, "
                             "180° if it does not wet at all), the work of adhesion, and the "
                             "Laplace pressure and capillary rise in a narrow round tube.",
              .inputs = {{"surface_tension", "surface_tension", "mN/m", "Liquid-vapour."},
                         {"solid_energy", "solid_surface_energy", "mN/m", "Solid-vapour."},
                         {"interface_energy", "solid_liquid_energy", "mN/m", "Solid-liquid."},
                         {"contact_angle", "contact_angle", "deg", "Instead of the two energies.",
                          R"({"maximum": 180})"},
                         {"tube_radius", "capillary_radius", "m"},
                         {"density", "density", "kg/m^3"},
                         gravity_input},
              .outputs = {{"contact_angle", "contact_angle", "deg"},
                          {"work_of_adhesion", "adhesion_work", "mJ/m^2"},
                          {"capillary_pressure", "pressure_drop", "Pa"},
                          {"capillary_rise", "height", "m"}},
              .example = R"({"surface_tension": 72.8, "solid_energy": 45, "interface_energy": 20,
    "tube_radius": 0.0005, "density": 998})"});

struct Probe {
  In<"deg"> contact_angle;
  In<"mN/m"> dispersive, polar;
};

std::tuple<double, double, double> owens_wendt(const std::vector<Probe>& liquids) {
  Matrix design(liquids.size(), 2);
  Vector observed(liquids.size());
  for (int row = 0; const auto& [angle, dispersive, polar] : liquids) {
    require(dispersive > 0 && polar >= 0 && angle > 0 && angle <= 180,
            "liquids[{}] needs dispersive > 0, polar ≥ 0 and an angle above 0° and up to 180°",
            row);
    design.row(row) << 1, std::sqrt(polar / dispersive);
    observed[row++] =
        (dispersive + polar) * (1 + std::cos(angle * degree)) / (2 * std::sqrt(dispersive));
  }
  require(design.col(1).maxCoeff() > design.col(1).minCoeff(),
          "the liquids must differ in polarity");
  const Vector roots = linear_least_squares(design, observed).parameters;
  require(roots.minCoeff() >= 0,
          "the model does not fit these angles: the square roots of the dispersive and polar parts "
          "would be {:.4g} and {:.4g}",
          roots[0], roots[1]);
  return {roots.squaredNorm(), squared(roots[0]), squared(roots[1])};
}

const Declare owens_wendt_tool(
    owens_wendt,
    {.name = "surface_energy_from_angles",
     .discipline = "physics",
     .stage = Stage::Analysis,
     .description =
         "A solid's surface energy, with its dispersive and polar parts, from the contact angles "
         "of two or more liquids, by the Owens-Wendt (OWRK) straight line.",
     .inputs = {{"liquids", "probe_liquids", "",
                 "With the two parts of each liquid's surface tension.", R"({"minItems": 2})"}},
     .outputs = {{"surface_energy", "solid_surface_energy", "mJ/m^2"},
                 {"dispersive", "solid_surface_energy", "mJ/m^2"},
                 {"polar", "solid_surface_energy", "mJ/m^2"}},
     .example = R"({"liquids": [{"contact_angle": 70, "dispersive": 21.8, "polar": 51},
    {"contact_angle": 40, "dispersive": 50.8, "polar": 0}]})"});

}  // namespace
}  // namespace orrery::toolkits::classical
