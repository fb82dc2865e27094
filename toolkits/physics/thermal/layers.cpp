#include "toolkits/physics/classical.hpp"

namespace orrery::toolkits::classical {
namespace {

// Laplace's equation across layers, which is the same for heat and for charge.

enum class Symmetry { Planar, Cylindrical, Spherical };
constexpr auto names(Symmetry) { return std::array{"planar", "cylindrical", "spherical"}; }

constexpr Input symmetry_input{"geometry", "choice", "", "", R"({"default": "planar"})"};
constexpr Input area_input{"area", "area", "m^2", "If planar; 1 if left out."};
constexpr Input length_input{"length", "pipe_length", "m", "If cylindrical; 1 if left out."};
constexpr Input radius_input{"inner_radius", "inner_radius", "m", "Unless planar."};

// A surface that moves outwards through the layers.
class Surface {
 public:
  Surface(Symmetry symmetry, Given radius, Given area, Given length)
      : symmetry_(symmetry),
        radius_(radius.value_or(0)),
        extent_(area.value_or(length.value_or(1))) {
    require(!radius == (symmetry == Symmetry::Planar),
            "inner_radius goes with a cylindrical or spherical geometry, which needs it");
    require(
        (!area || symmetry == Symmetry::Planar) && (!length || symmetry == Symmetry::Cylindrical),
        "area is only for a planar geometry, and length for a cylindrical one");
  }

  double area() const {
    return std::array{extent_, 2 * pi * radius_ * extent_,
                      4 * pi * squared(radius_)}[static_cast<int>(symmetry_)];
  }

  // Returns the integral of dr / area over the layer.
  double cross(double thickness) {
    const double growth = thickness / radius_, inner = area();
    const double effective = std::array{thickness, radius_ * std::log1p(growth),
                                        thickness / (1 + growth)}[static_cast<int>(symmetry_)];
    radius_ += thickness;
    return effective / inner;
  }

 private:
  Symmetry symmetry_;
  double radius_, extent_;
};

struct Conductor {
  Positive<"m"> thickness;
  Positive<"W/(m*K)"> conductivity;
};

std::tuple<double, double, Vector> conduction(Symmetry symmetry,
                                              const std::vector<Conductor>& layers, double inside,
                                              double outside, Given inner_film, Given outer_film,
                                              Given radius, Given area, Given length) {
  Surface surface(symmetry, radius, area, length);
  Vector resistances(layers.size() + 1);  // from the inside to each surface
  double total = resistances[0] = inner_film ? 1 / (*inner_film * surface.area()) : 0;
  for (int index = 0; const auto& [thickness, conductivity] : layers)
    resistances[++index] = total += surface.cross(thickness) / conductivity;
  if (outer_film) total += 1 / (*outer_film * surface.area());
  const double flow = (inside - outside) / total;
  return {flow, total, inside - flow * resistances.array()};
}

const Declare conduction_tool(
    conduction,
    {.name = "heat_conduction",
     .discipline = "physics",
     .description = "Steady heat transfer by Fourier's law through the layers of a wall, insulated "
                    "pipe or spherical shell, with convection at either face: outward heat flow, "
                    "thermal resistance and the temperature of each surface.",
     .inputs = {symmetry_input,
                {"layers", "conducting_layers", "", "From the inside out.", R"({"minItems": 1})"},
                {"inner_temperature", "temperature", "K",
                 "Of the fluid if there is convection, else of the surface."},
                {"outer_temperature", "temperature", "K"},
                {"inner_convection", "heat_transfer_coefficient", "W/(m^2*K)"},
                {"outer_convection", "heat_transfer_coefficient", "W/(m^2*K)"},
                radius_input,
                area_input,
                length_input},
     .outputs = {{"heat_flow", "power", "W"},
                 {"resistance", "thermal_resistance", "K/W"},
                 {"surface_temperatures", "temperature[]", "K"}},
     .example = R"({"layers": [{"thickness": 0.1, "conductivity": 0.7},
    {"thickness": 0.05, "conductivity": 0.04}], "inner_temperature": 293,
    "outer_temperature": 268, "outer_convection": 25, "area": 12})"});

struct Dielectric {
  Positive<"m"> thickness;
  Positive<""> relative_permittivity;
};

std::tuple<double, double, double, Vector, Vector, Vector> capacitor(
    Symmetry symmetry, const std::vector<Dielectric>& layers, double voltage, Given radius,
    Given area, Given length) {
  Surface surface(symmetry, radius, area, length);
  const auto count = std::ssize(layers);
  Vector elastances = Vector::Zero(count + 1), inner(count), outer(count);
  for (int index = 0; const auto& [thickness, relative] : layers) {
    const double permittivity = relative * constants::vacuum_permittivity;
    inner[index] = 1 / (permittivity * surface.area());
    elastances[index + 1] = elastances[index] + surface.cross(thickness) / permittivity;
    outer[index++] = 1 / (permittivity * surface.area());
  }
  const double charge = voltage / elastances[count];
  return {1 / elastances[count], charge,
          charge * voltage / 2,  charge * (elastances[count] - elastances.array()),
          charge * inner,        charge * outer};
}

const Declare capacitor_tool(
    capacitor,
    {.name = "layered_capacitor",
     .discipline = "physics",
     .description =
         "Capacitance, charge, energy, potentials and electric fields of a parallel-plate, coaxial "
         "or spherical capacitor with layers of dielectric: Laplace's equation in one dimension, "
         "with no fringing. The outer conductor is at 0 V.",
     .inputs = {symmetry_input,
                {"layers", "dielectric_layers", "", "From the inside out.", R"({"minItems": 1})"},
                {"voltage", "voltage", "V", "Of the inner conductor.", one_by_default},
                radius_input,
                area_input,
                length_input},
     .outputs = {{"capacitance", "capacitance", "F"},
                 {"charge", "charge", "C"},
                 {"energy", "energy", "J"},
                 {"surface_potentials", "voltage[]", "V"},
                 {"fields_at_inner_faces", "electric_field[]", "V/m"},
                 {"fields_at_outer_faces", "electric_field[]", "V/m"}},
     .example = R"({"geometry": "cylindrical", "inner_radius": 0.0005, "voltage": 100,
    "layers": [{"thickness": 0.0012, "relative_permittivity": 2.25}]})"});

}  // namespace
}  // namespace orrery::toolkits::classical
