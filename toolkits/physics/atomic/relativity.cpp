#include <cmath>

#include "toolkits/declare.hpp"
#include "toolkits/physics/quantum/scales.hpp"

// Masses, momenta and energies are all in MeV.
namespace orrery::toolkits::atomic {
namespace {

using namespace constants;
using Numbers = std::vector<double>;

constexpr double hc_mev_nm = hc_ev_nm / 1e6;
constexpr double electron_mev = electron_mass * light_speed * light_speed / elementary_charge / 1e6;

double lorentz_factor(double beta) {
  require(std::abs(beta) < 1, "a speed of {:.10g} c is not below that of light", std::abs(beta));
  return 1 / std::sqrt((1 - beta) * (1 + beta));
}

// Keeps its digits at low speed.
double kinetic_energy(double mass, double momentum) {
  return momentum == 0 ? 0 : momentum * momentum / (std::hypot(mass, momentum) + mass);
}

std::tuple<double, double, Given, double, double, double, Given, double> relativistic_particle(
    double mass, Given speed, Given gamma, Given momentum, Given kinetic, Given total,
    Given wavelength) {
  require_given(1, "speed, lorentz_factor, momentum, kinetic_energy, total_energy and wavelength",
                speed, gamma, momentum, kinetic, total, wavelength);
  require(mass > 0 || (!speed && !gamma),
          "a massless particle needs an energy, a momentum or a wavelength");
  if (gamma) kinetic = (*gamma - 1) * mass;
  if (total) kinetic = *total - mass;
  require(kinetic.value_or(0) >= 0, "the total energy is below the rest energy, {:.10g} MeV", mass);
  const double p = momentum     ? *momentum
                   : wavelength ? hc_mev_nm / *wavelength
                   : kinetic ? std::sqrt(*kinetic * (*kinetic + 2 * mass))
                             : mass * *speed / light_speed * lorentz_factor(*speed / light_speed);
  const double energy = std::hypot(mass, p);
  return {p / energy * light_speed, p / energy, mass > 0 ? Given(energy / mass) : Given(), p,
          kinetic_energy(mass, p),  energy,     p > 0 ? Given(hc_mev_nm / p) : Given(),    mass};
}

const Declare particle_tool(
    relativistic_particle,
    {.name = "relativistic_particle",
     .discipline = "physics",
     .description =
         "A free particle's kinematics and de Broglie matter wave, exact at any speed (E² = p²c² + "
         "m²c⁴): from its mass and one of speed, Lorentz factor, momentum, kinetic energy, total "
         "energy and wavelength, gives the others and the rest energy.",
     .inputs = {{"mass", "rest_mass", "MeV/c^2", "Or such as \"1 m_e\", \"1 m_p\", \"4.0026 u\"."},
                {"speed", "particle_speed", "m/s", "Or such as \"0.8 c\"."},
                {"lorentz_factor", "lorentz_factor", "", "", R"({"minimum": 1})"},
                {"momentum", "particle_momentum", "MeV/c"},
                {"kinetic_energy", "particle_kinetic_energy", "MeV"},
                {"total_energy", "particle_total_energy", "MeV"},
                {"wavelength", "de_broglie_wavelength", "nm"}},
     .outputs = {{"speed", "particle_speed", "m/s"},
                 {"beta", "speed_over_c"},
                 {"lorentz_factor", "lorentz_factor"},
                 {"momentum", "particle_momentum", "MeV/c"},
                 {"kinetic_energy", "particle_kinetic_energy", "MeV"},
                 {"total_energy", "particle_total_energy", "MeV"},
                 {"wavelength", "de_broglie_wavelength", "nm"},
                 {"rest_energy", "particle_total_energy", "MeV"}},
     .example = R"({"mass": 0.51099895, "kinetic_energy": 0.2})"});

using Velocity = std::array<double, 3>;

std::tuple<double, double, Given, Given, std::optional<Velocity>, Given, Given> lorentz_transform(
    double frame, Given time, Given position, std::optional<Velocity> velocity, Given proper_time,
    Given proper_length) {
  const double beta = frame / light_speed, gamma = lorentz_factor(beta);
  require(!time == !position, "an event needs both its time and its position");
  if (velocity) {
    const auto [x, y, z] = *velocity;
    require(std::hypot(x, y, z) <= light_speed * (1 + 1e-12), "the velocity exceeds that of light");
    const double scale = 1 - beta * x / light_speed;
    velocity = {(x - frame) / scale, y / (gamma * scale), z / (gamma * scale)};
  }
  return {gamma,
          gamma * (1 + beta),
          time.transform([&](double t) { return gamma * (t - beta * *position / light_speed); }),
          position.transform([&](double x) { return gamma * (x - frame * *time); }),
          velocity,
          proper_time.transform([&](double t) { return gamma * t; }),
          proper_length.transform([&](double length) { return length / gamma; })};
}

const Declare lorentz_tool(
    lorentz_transform,
    {.name = "lorentz_transform",
     .discipline = "physics",
     .description =
         "Special relativity for a frame that moves along +x: an event and a velocity as seen in "
         "it (velocity addition), time dilation, length contraction, and the longitudinal Doppler "
         "factor, observed over emitted wavelength, of a source that recedes with it.",
     .inputs = {{"frame_velocity", "frame_velocity", "m/s", "Or such as \"0.6 c\"."},
                {"time", "event_time", "s"},
                {"position", "event_position", "m", "x"},
                {"velocity", "frame_velocity[]", "m/s", "[x, y, z]"},
                {"proper_time", "duration", "s", "On the moving clock."},
                {"proper_length", "distance", "m"}},
     .outputs = {{"lorentz_factor", "lorentz_factor"},
                 {"doppler_factor", "doppler_factor"},
                 {"time", "event_time", "s"},
                 {"position", "event_position", "m"},
                 {"velocity", "frame_velocity[]", "m/s"},
                 {"dilated_time", "duration", "s"},
                 {"contracted_length", "distance", "m"}},
     .example =
         R"({"frame_velocity": 1.8e8, "time": 2e-6, "position": 300, "velocity": [-1e8, 0, 0], "proper_time": 1})"});

std::tuple<double, double, double, Given> reaction_threshold(double projectile, double target,
                                                             const Numbers& products,
                                                             Given kinetic) {
  const double before = projectile + target,
               after = std::ranges::fold_left(products, 0.0, std::plus());
  const double threshold = std::max(after - before, 0.0) * (after + before) / (2 * target);
  return {before - after, threshold, threshold + projectile,
          kinetic.transform([&](double t) { return std::sqrt(before * before + 2 * target * t); })};
}

const Declare threshold_tool(
    reaction_threshold,
    {.name = "reaction_threshold",
     .discipline = "physics",
     .description =
         "The Q value (mass defect) of a nuclear or particle reaction, the projectile's "
         "relativistic threshold energy on a target at rest, without the Coulomb barrier, and the "
         "centre-of-mass energy √s. For a decay or a binding energy, give a projectile of mass 0.",
     .inputs = {{"projectile_mass", "rest_mass", "MeV/c^2"},
                {"target_mass", "particle_mass", "MeV/c^2"},
                {"product_masses", "rest_mass[]", "MeV/c^2", "", R"({"minItems": 1})"},
                {"kinetic_energy", "particle_kinetic_energy", "MeV", "Of the projectile, for √s."}},
     .outputs = {{"q_value", "reaction_q_value", "MeV"},
                 {"threshold_kinetic_energy", "particle_kinetic_energy", "MeV"},
                 {"threshold_total_energy", "particle_total_energy", "MeV"},
                 {"centre_of_mass_energy", "particle_total_energy", "MeV"}},
     .example =
         R"({"projectile_mass": 938.272, "target_mass": 938.272, "product_masses": [938.272, 938.272, 134.977]})"});

std::tuple<double, double, Numbers, Numbers> two_body_decay(double parent,
                                                            std::array<double, 2> products) {
  const auto [a, b] = products;
  const double released = parent - a - b;
  require(released > 0, "the products are heavier than the parent by {:.6g} MeV/c²", -released);
  const double p =
      std::sqrt(released * (parent + a + b) * (parent - a + b) * (parent + a - b)) / (2 * parent);
  return {released,
          p,
          {kinetic_energy(a, p), kinetic_energy(b, p)},
          {std::hypot(a, p), std::hypot(b, p)}};
}

const Declare two_body_decay_tool(
    two_body_decay,
    {.name = "two_body_decay",
     .discipline = "physics",
     .description =
         "The relativistic momentum and energies of the two products of a particle or nucleus that "
         "decays at rest, as in alpha decay or photon emission with recoil.",
     .inputs = {{"parent_mass", "particle_mass", "MeV/c^2"},
                {"product_masses", "rest_mass[]", "MeV/c^2"}},
     .outputs = {{"q_value", "reaction_q_value", "MeV"},
                 {"momentum", "particle_momentum", "MeV/c"},
                 {"kinetic_energies", "particle_kinetic_energy[]", "MeV"},
                 {"total_energies", "particle_total_energy[]", "MeV"}},
     .example = R"({"parent_mass": 139.57, "product_masses": [105.658, 0]})"});

std::tuple<double, double, double, double, double> compton_scattering(Given photon,
                                                                      Given wavelength,
                                                                      double degrees, double mass) {
  require_given(1, "photon_energy and wavelength", photon, wavelength);
  const double before = wavelength ? *wavelength : hc_ev_nm / (*photon * 1e3),
               half = degrees * pi / 360;
  const double compton = hc_mev_nm / (mass * electron_mev),
               shift = 2 * compton * std::pow(std::sin(half), 2);
  const double after = before + shift, energy = hc_ev_nm / after / 1e3;
  return {energy, after, shift, energy * shift / before,
          std::atan2(std::cos(half), (1 + compton / before) * std::sin(half)) * 180 / pi};
}

const Declare compton_tool(
    compton_scattering,
    {.name = "compton_scattering",
     .discipline = "physics",
     .description =
         "Compton scattering of a photon by a free electron, or another particle, at rest: the "
         "scattered photon, the wavelength shift, and the recoil's energy and angle.",
     .inputs = {{"photon_energy", "photon_energy", "keV"},
                {"wavelength", "wavelength", "nm"},
                {"angle", "photon_scattering_angle", "deg", "Of the photon's deflection.",
                 R"({"maximum": 180})"},
                {"mass", "particle_mass", "m_e", "", R"({"default": 1})"}},
     .outputs = {{"photon_energy", "photon_energy", "keV"},
                 {"wavelength", "wavelength", "nm"},
                 {"wavelength_shift", "compton_shift", "nm"},
                 {"recoil_energy", "particle_kinetic_energy", "keV"},
                 {"recoil_angle", "photon_scattering_angle", "deg"}},
     .example = R"({"photon_energy": 661.7, "angle": 60})"});

}  // namespace
}  // namespace orrery::toolkits::atomic
