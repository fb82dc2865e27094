#include <cmath>

#include "toolkits/common/numerics.hpp"
#include "toolkits/physics/astronomy/nominal.hpp"

namespace orrery::toolkits::astronomy {
namespace {

using namespace constants;

// Masses are in solar masses here, and all else is in SI units.
double period_of(double axis, double mass) {
  return 2 * pi * axis * std::sqrt(axis / (solar_mass_parameter * mass));
}
double axis_of(double period, double mass) {
  return std::cbrt(solar_mass_parameter * mass * std::pow(period / (2 * pi), 2));
}
double mass_of(double axis, double period) { return std::pow(axis / axis_of(period, 1), 3); }

double orbital_speed(double mass, double radius, double axis) {
  const double speed = std::sqrt(solar_mass_parameter * mass * (2 / radius - 1 / axis));
  require(speed < 0.3 * light_speed,
          "a speed of {:.3g} c is beyond Newtonian gravity: check the units", speed / light_speed);
  return speed;
}

Given times(Given value, double factor) { return value ? Given(*value * factor) : Given(); }

// Of an ellipse, from whichever two of its measures are known. The axis may stay unknown.
double eccentricity_of(Given& axis, Given eccentricity, Given near, Given far) {
  const int known = !!axis + !!eccentricity + !!near + !!far;
  require(known <= 2,
          "the orbit is overdetermined: two of its axis (or mass and period), eccentricity and "
          "apsides fix it");
  require(known == 2 || (!near && !far), "an apsis needs the other, the eccentricity or the axis");
  if (near && far) axis = (*near + *far) / 2;
  const double value = eccentricity ? *eccentricity
                       : near       ? 1 - *near / *axis
                       : far        ? *far / *axis - 1
                                    : 0;
  require(value >= -1e-12 && value < 1,
          "these give an eccentricity of {:.6g}, which is no ellipse's", value);
  if (!axis && near) axis = *near / (1 - value);
  if (!axis && far) axis = *far / (1 + value);
  return std::max(value, 0.0);
}

std::tuple<double, double, double, double, Given, Given, Given, Given, Given, Given, Given, Given,
           Given>
kepler_orbit(Given mass, Given axis, Given period, Given shape, Given near, Given far, Given time) {
  axis = times(axis, astronomical_unit);
  period = times(period, seconds_per_day);
  if (mass && period) {
    require(!axis, "give at most two of mass, semi_major_axis and period");
    axis = axis_of(*period, *mass);
  }
  const double e =
      eccentricity_of(axis, shape, times(near, astronomical_unit), times(far, astronomical_unit));
  require(axis && (mass || period || !time), "give two of mass, period and the orbit's size");
  const double a = *axis, au = a / astronomical_unit;
  if (!mass && !period)
    return {au, e, au * (1 - e), au * (1 + e), {}, {}, {}, {}, {}, {}, {}, {}, {}};
  if (!mass) mass = mass_of(a, *period);
  if (!period) period = period_of(a, *mass);
  const double fastest = orbital_speed(*mass, a * (1 - e), a) / 1e3;
  Given radius, anomaly, speed;
  if (time) {
    const double turns = *time * seconds_per_day / *period,
                 mean = 2 * pi * (turns - std::floor(turns));
    require(std::abs(turns) < 1e9, "the time is over 1e9 periods");
    const double eccentric =
        root_between([&](double x) { return x - e * std::sin(x) - mean; }, -1, 8).value();
    radius = a * (1 - e * std::cos(eccentric));
    anomaly = 2 * std::atan2(std::sqrt(1 + e) * std::sin(eccentric / 2),
                             std::sqrt(1 - e) * std::cos(eccentric / 2));
    speed = orbital_speed(*mass, *radius, a) / 1e3;
  }
  return {au,
          e,
          au * (1 - e),
          au * (1 + e),
          mass,
          *period / seconds_per_day,
          fastest,
          fastest * (1 - e) / (1 + e),
          fastest * std::sqrt(2 / (1 + e)),
          -solar_mass_parameter * *mass / (2 * a),
          times(radius, 1 / astronomical_unit),
          times(anomaly, 1 / radians_per_degree),
          speed};
}

constexpr std::string_view below_one = R"({"default": 0, "exclusiveMaximum": 1})";
constexpr Input inclination_input{"inclination", "orbital_inclination", "deg", "90 is edge-on.",
                                  R"({"default": 90, "exclusiveMaximum": 180})"};

const Declare orbit_tool(
    kepler_orbit,
    {.name = "kepler_orbit",
     .discipline = "physics",
     .description =
         "A bound Newtonian orbit of a planet, comet, satellite or binary, by Kepler's laws: from "
         "two of the total mass, the period and the size, gives the third, the apsides and their "
         "speeds, the escape speed at periapsis, the energy per unit mass, and the place at a "
         "time. Two of the axis, eccentricity and apsides fix the ellipse; else it is a circle. "
         "Distances are between centres, not altitudes.",
     .inputs = {{"mass", "central_mass", "M_sun", "Of both bodies; or such as \"1 M_earth\"."},
                {"semi_major_axis", "orbital_distance", "au"},
                {"period", "orbital_period", "d"},
                {"eccentricity", "orbital_eccentricity", "", "", R"({"exclusiveMaximum": 1})"},
                {"periapsis", "orbital_distance", "au"},
                {"apoapsis", "orbital_distance", "au"},
                {"time", "orbital_time", "d", "Since periapsis."}},
     .outputs = {{"semi_major_axis", "orbital_distance", "au"},
                 {"eccentricity", "orbital_eccentricity"},
                 {"periapsis", "orbital_distance", "au"},
                 {"apoapsis", "orbital_distance", "au"},
                 {"mass", "central_mass", "M_sun"},
                 {"period", "orbital_period", "d"},
                 {"periapsis_speed", "orbital_speed", "km/s"},
                 {"apoapsis_speed", "orbital_speed", "km/s"},
                 {"escape_speed", "orbital_speed", "km/s"},
                 {"specific_energy", "specific_orbital_energy", "J/kg"},
                 {"radius", "orbital_distance", "au"},
                 {"true_anomaly", "true_anomaly", "deg"},
                 {"speed", "orbital_speed", "km/s"}},
     .example = R"({"mass": 1, "semi_major_axis": 1.524, "eccentricity": 0.0934, "time": 100})"});

std::tuple<double, double, double, double, double> hohmann_transfer(double mass, double from,
                                                                    double to) {
  from *= astronomical_unit;
  to *= astronomical_unit;
  const double axis = (from + to) / 2;
  const double first = (orbital_speed(mass, from, axis) - orbital_speed(mass, from, from)) / 1e3;
  const double second = (orbital_speed(mass, to, to) - orbital_speed(mass, to, axis)) / 1e3;
  return {first, second, std::abs(first + second), period_of(axis, mass) / 2 / seconds_per_day,
          solar_mass_parameter * mass / 2 * (1 / from - 1 / to)};
}

const Declare transfer_tool(
    hohmann_transfer,
    {.name = "hohmann_transfer",
     .discipline = "physics",
     .description = "The Hohmann transfer between two coplanar circular orbits: both burns "
                    "(negative if braking), the total delta-v, the time of flight, and the change "
                    "of energy per unit mass. Radii are from the centre.",
     .inputs = {{"mass", "central_mass", "M_sun", "Or such as \"1 M_earth\"."},
                {"initial_radius", "orbital_distance", "au"},
                {"final_radius", "orbital_distance", "au"}},
     .outputs = {{"first_burn", "orbital_burn", "km/s"},
                 {"second_burn", "orbital_burn", "km/s"},
                 {"total_delta_v", "orbital_burn", "km/s"},
                 {"time", "orbital_time", "d"},
                 {"specific_energy_change", "specific_orbital_energy", "J/kg"}},
     .example = R"({"mass": 1, "initial_radius": 1, "final_radius": 1.524})"});

// (m sin i)³ / M² of the body that gives its partner this semi-amplitude.
double mass_function(double amplitude, double period, double eccentricity) {
  require(amplitude < 0.3 * light_speed,
          "a radial velocity near that of light is beyond Newtonian gravity");
  return period * std::pow(amplitude * std::sqrt(1 - eccentricity * eccentricity), 3) /
         (2 * pi * solar_mass_parameter);
}

std::tuple<double, Given, Given, Given, Given> binary_masses(double days, double first,
                                                             Given second, Given primary,
                                                             double inclination,
                                                             double eccentricity) {
  require(!second || !primary, "give secondary_amplitude or primary_mass, not both");
  const double period = days * seconds_per_day,
               function = mass_function(first * 1e3, period, eccentricity);
  if (!second && !primary) return {function, {}, {}, {}, {}};
  const double projection = std::pow(std::sin(inclination * radians_per_degree), 3);
  double ratio = second ? first / *second : 0;
  if (second) {
    primary =
        mass_function((first + *second) * 1e3, period, eccentricity) / projection / (1 + ratio);
  } else {
    const double target = std::log(function / projection / *primary);
    const auto root = root_between(
        [&](double x) { return 3 * x - 2 * std::log1p(std::exp(x)) - target; }, -60, 60);
    require(root.has_value(), "no companion's mass fits: check the units");
    ratio = std::exp(*root);
  }
  const double total = *primary * (1 + ratio);
  return {function, primary, *primary * ratio, total, axis_of(period, total) / astronomical_unit};
}

const Declare binary_tool(
    binary_masses,
    {.name = "binary_masses",
     .discipline = "physics",
     .stage = Stage::Analysis,
     .description = "Masses from radial-velocity semi-amplitudes: the mass function, both stars of "
                    "a double-lined spectroscopic binary, or an unseen companion or exoplanet of a "
                    "star of known mass. At the default inclination they are minimum masses.",
     .inputs = {{"period", "orbital_period", "d"},
                {"primary_amplitude", "radial_velocity_amplitude", "km/s"},
                {"secondary_amplitude", "radial_velocity_amplitude", "km/s"},
                {"primary_mass", "stellar_mass", "M_sun"},
                inclination_input,
                {"eccentricity", "orbital_eccentricity", "", "", below_one}},
     .outputs = {{"mass_function", "binary_mass_function", "M_sun"},
                 {"primary_mass", "stellar_mass", "M_sun"},
                 {"secondary_mass", "companion_mass", "M_sun"},
                 {"total_mass", "central_mass", "M_sun"},
                 {"semi_major_axis", "orbital_distance", "au"}},
     .example = R"({"period": 3.96, "primary_amplitude": 108, "secondary_amplitude": 111})"});

std::tuple<double, double, double, double, Given> radial_velocity(double star, double companion,
                                                                  Given days, Given au,
                                                                  double inclination,
                                                                  double eccentricity,
                                                                  Given wavelength) {
  require_given(1, "period and semi_major_axis", days, au);
  const double total = star + companion,
               axis = au ? *au * astronomical_unit : axis_of(*days * seconds_per_day, total);
  const double relative = orbital_speed(total, axis, axis) *
                          std::sin(inclination * radians_per_degree) /
                          std::sqrt(1 - eccentricity * eccentricity);
  const double amplitude = relative * companion / total;
  return {amplitude, relative * star / total, period_of(axis, total) / seconds_per_day,
          axis / astronomical_unit, times(wavelength, amplitude / light_speed)};
}

const Declare velocity_tool(
    radial_velocity,
    {.name = "radial_velocity_amplitude",
     .discipline = "physics",
     .description = "The radial-velocity semi-amplitude K that an exoplanet or companion gives its "
                    "star, the companion's own, and the Doppler shift of a stellar line.",
     .inputs = {{"star_mass", "stellar_mass", "M_sun"},
                {"companion_mass", "companion_mass", "M_sun",
                 "Or such as \"1 M_earth\" or \"1 M_jup\"."},
                {"period", "orbital_period", "d"},
                {"semi_major_axis", "orbital_distance", "au"},
                inclination_input,
                {"eccentricity", "orbital_eccentricity", "", "", below_one},
                {"wavelength", "wavelength", "nm"}},
     .outputs = {{"amplitude", "radial_velocity_amplitude", "m/s"},
                 {"companion_amplitude", "radial_velocity_amplitude", "m/s"},
                 {"period", "orbital_period", "d"},
                 {"semi_major_axis", "orbital_distance", "au"},
                 {"wavelength_shift", "doppler_wavelength_shift", "nm"}},
     .example = R"({"star_mass": 1.1, "companion_mass": 0.00044, "period": 4.23})"});

// The share of a unit disc that one of radius k covers from a distance b.
double covered(double k, double b) {
  if (b >= 1 + k) return 0;
  if (b <= std::abs(1 - k)) return std::min(k * k, 1.0);
  const auto segment = [&](double own, double other) {
    const double half =
        std::acos(std::clamp((b * b + own * own - other * other) / (2 * b * own), -1.0, 1.0));
    return own * own * (half - std::sin(2 * half) / 2);
  };
  return (segment(1, k) + segment(k, 1)) / pi;
}

std::tuple<double, double, Given, Given, Given, Given> planet_transit(
    double star, Given planet, Given depth, Given au, Given days, double inclination,
    Given temperature, double albedo) {
  require_given(1, "planet_radius and depth", planet, depth);
  require(au || (!days && !temperature && inclination == 90),
          "a period, inclination or temperature needs the semi_major_axis");
  const double k = planet ? *planet * earth_radius / (star * solar_radius) : std::sqrt(*depth);
  const double radius = k * star * solar_radius / earth_radius;
  if (!au) return {covered(k, 0), radius, {}, {}, {}, {}};
  const double reach = *au * astronomical_unit / (star * solar_radius),
               tilt = inclination * radians_per_degree;
  require(reach > 1 + k, "the planet would touch the star");
  const double impact = reach * std::abs(std::sin(pi / 2 - tilt));
  require(planet || impact <= 1 - k, "a grazing transit's depth does not give the radius");
  const double chord = std::sqrt(std::max((1 + k) * (1 + k) - impact * impact, 0.0));
  return {covered(k, impact),
          radius,
          impact,
          (1 + k) / reach,
          times(days, 24 / pi * std::asin(chord / (reach * std::sin(tilt)))),
          times(temperature, std::pow(1 - albedo, 0.25) / std::sqrt(2 * reach))};
}

const Declare transit_tool(
    planet_transit,
    {.name = "planet_transit",
     .discipline = "physics",
     .description =
         "An exoplanet's transit on a circular orbit, without limb darkening: the depth from its "
         "radius or the reverse, the impact parameter, the geometric probability, the duration "
         "from first to last contact, and its equilibrium temperature with heat spread evenly.",
     .inputs = {{"star_radius", "stellar_radius", "R_sun"},
                {"planet_radius", "planet_radius", "R_earth"},
                {"depth", "transit_depth", "", "A fraction of the flux.",
                 R"({"exclusiveMinimum": 0, "exclusiveMaximum": 1})"},
                {"semi_major_axis", "orbital_distance", "au"},
                {"period", "orbital_period", "d"},
                inclination_input,
                {"star_temperature", "stellar_temperature", "K"},
                {"albedo", "bond_albedo", "", "", below_one}},
     .outputs = {{"depth", "transit_depth"},
                 {"planet_radius", "planet_radius", "R_earth"},
                 {"impact_parameter", "transit_impact_parameter"},
                 {"probability", "probability"},
                 {"duration", "orbital_time", "h"},
                 {"equilibrium_temperature", "temperature", "K"}},
     .example =
         R"({"star_radius": 1.16, "planet_radius": 15.2, "semi_major_axis": 0.047, "period": 3.525, "inclination": 86.7, "star_temperature": 6065})"});

}  // namespace
}  // namespace orrery::toolkits::astronomy
