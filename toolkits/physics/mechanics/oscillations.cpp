#include "toolkits/physics/classical.hpp"

namespace orrery::toolkits::classical {
namespace {

std::tuple<double, double, double, double, Given, Given, Given, Given, Given, Given> oscillator(
    double mass, double stiffness, double damping, double force, Given drive, double start,
    double start_velocity, Given time) {
  require(drive || force == 0, "a driving force needs its drive_angular_frequency");
  const double natural = std::sqrt(stiffness / mass), decay = damping / (2 * mass),
               rate = drive.value_or(0);
  const std::complex<double> impedance(stiffness - mass * squared(rate), damping * rate);
  require(std::abs(impedance) > 1e-10 * stiffness,
          "without damping there is no steady state at resonance");
  const auto steady = force / impedance;
  const double t = time.value_or(0), excess = (natural - decay) * (natural + decay),
               root = std::sqrt(std::abs(excess));
  // The free motions that start as 1 and as t, written so that heavy damping cannot overflow.
  double even = std::exp(-decay * t), odd = even * t;
  if (excess > 0) {
    odd = even * std::sin(root * t) / root;
    even *= std::cos(root * t);
  } else if (excess < 0) {
    const double slow = std::exp(-squared(natural) / (decay + root) * t);
    odd = -slow * std::expm1(-2 * root * t) / (2 * root);
    even = slow - root * odd;
  }
  const double x = start - steady.real(), v = start_velocity + rate * steady.imag();
  const auto forced = steady * std::polar(1.0, rate * t);
  return {
      natural,
      natural / (2 * pi),
      2 * pi / natural,
      decay / natural,
      only_if(excess > 0, root),
      only_if(decay > 0, natural / (2 * decay)),
      only_if(!!drive, std::abs(steady)),
      only_if(!!drive, std::arg(impedance) / degree),
      only_if(!!time, x * even + (v + decay * x) * odd + forced.real()),
      only_if(!!time, v * even - (decay * v + squared(natural) * x) * odd - rate * forced.imag())};
}

const Declare oscillator_tool(
    oscillator,
    {.name = "damped_oscillator",
     .discipline = "physics",
     .description = "The classical mass-spring harmonic oscillator m x'' + c x' + k x = F cos(ωt), "
                    "free, damped or driven: frequencies, quality factor, steady amplitude and "
                    "phase lag, and the motion at a time. A series RLC transient is the same, with "
                    "plain numbers L, R and 1/C for m, c and k, and charge for x.",
     .inputs = {{"mass", "body_mass", "kg"},
                {"stiffness", "spring_stiffness", "N/m"},
                {"damping", "damping_coefficient", "N*s/m", "", zero_by_default},
                {"force_amplitude", "force", "N", "", zero_by_default},
                {"drive_angular_frequency", "angular_frequency", "rad/s", "", R"({"minimum": 0})"},
                {"initial_position", "displacement", "m", "", zero_by_default},
                {"initial_velocity", "velocity", "m/s", "", zero_by_default},
                {"time", "duration", "s"}},
     .outputs = {{"natural_angular_frequency", "angular_frequency", "rad/s"},
                 {"natural_frequency", "frequency", "Hz"},
                 {"natural_period", "duration", "s"},
                 {"damping_ratio", "damping_ratio"},
                 {"damped_angular_frequency", "angular_frequency", "rad/s"},
                 {"quality_factor", "resonator_quality"},
                 {"steady_amplitude", "displacement", "m"},
                 {"phase_lag", "phase_angle", "deg"},
                 {"position", "displacement", "m"},
                 {"velocity", "velocity", "m/s"}},
     .example =
         R"({"mass": 2, "stiffness": 50, "damping": 1, "initial_position": 0.1, "time": 3})"});

std::tuple<double, double, double> pendulum(double length, double amplitude, Given mass,
                                            Given inertia, double gravity) {
  require(!inertia || mass, "a physical pendulum needs its mass too");
  const double extra = inertia ? *inertia / (*mass * length) : 0;
  const double small = 2 * pi * std::sqrt((length + extra) / gravity);
  const double period = small * 2 / pi * std::comp_ellint_1(std::sin(amplitude * degree / 2));
  return {period, small, 1 / period};
}

const Declare pendulum_tool(
    pendulum,
    {.name = "pendulum_period",
     .discipline = "physics",
     .description = "The exact period of an undamped simple or physical (compound) pendulum at any "
                    "amplitude, and its small-angle period.",
     .inputs = {{"length", "pendulum_length", "m", "From the pivot to the centre of mass."},
                {"amplitude", "swing_angle", "deg", "", R"({"default": 0, "maximum": 179.99})"},
                {"mass", "body_mass", "kg"},
                {"moment_of_inertia", "body_moment_of_inertia", "kg*m^2",
                 "About the centre of mass, not the pivot."},
                gravity_input},
     .outputs = {{"period", "duration", "s"},
                 {"small_angle_period", "duration", "s"},
                 {"frequency", "frequency", "Hz"}},
     .example = R"({"length": 1, "amplitude": 30})"});

std::tuple<Vector, Vector, Matrix> normal_modes(const Matrix& mass, const Matrix& stiffness) {
  const auto size = mass.rows();
  require(mass.cols() == size && stiffness.rows() == size && stiffness.cols() == size,
          "the two matrices must be square and of one size");
  for (const Matrix* matrix : {&mass, &stiffness}) {
    require((*matrix - matrix->transpose()).cwiseAbs().maxCoeff() <=
                1e-10 * matrix->cwiseAbs().maxCoeff(),
            "the two matrices must be symmetric");
  }
  const bool lumped = (mass.array() != 0).count() == (mass.diagonal().array() != 0).count();
  const auto inertia = lumped ? Eigensystem<Matrix>{mass.diagonal(), Matrix::Identity(size, size)}
                              : symmetric_eigensystem(mass);
  require(inertia.values.minCoeff() > (lumped ? 0 : 1e-12 * inertia.values.maxCoeff()),
          "mass_matrix must be positive definite");
  const Matrix basis = inertia.vectors * inertia.values.cwiseSqrt().cwiseInverse().asDiagonal();
  const auto modes = symmetric_eigensystem(basis.transpose() * stiffness * basis);
  const double noise = 1e-14 * modes.values.cwiseAbs().maxCoeff();
  require(modes.values[0] >= -noise, "the equilibrium is unstable: one mode has ω² = {:.6g}",
          modes.values[0]);
  const Vector rates = (modes.values.array() > noise).select(modes.values, 0).cwiseSqrt();
  Matrix shapes = (basis * modes.vectors).transpose();
  for (auto shape : shapes.rowwise())
    shape /= shape.maxCoeff() >= -shape.minCoeff() ? shape.maxCoeff() : shape.minCoeff();
  return {rates, rates / (2 * pi), shapes};
}

const Declare normal_modes_tool(
    normal_modes,
    {.name = "normal_modes",
     .discipline = "physics",
     .description = "Natural frequencies and mode shapes of coupled oscillators M x'' + K x = 0 "
                    "(masses and springs, coupled pendulums, shear buildings), up to 512 "
                    "coordinates. Each row of shapes is a mode, with its largest part 1.",
     .inputs = {{"mass_matrix", "mass_matrix", "kg"},
                {"stiffness_matrix", "stiffness_matrix", "N/m",
                 "A spring k between i and j adds k at ii and jj, and -k at ij and ji."}},
     .outputs = {{"angular_frequencies", "angular_frequency[]", "rad/s"},
                 {"frequencies", "frequency[]", "Hz"},
                 {"shapes", "square_matrix"}},
     .example =
         R"({"mass_matrix": [[1, 0], [0, 2]], "stiffness_matrix": [[30, -10], [-10, 10]]})"});

}  // namespace
}  // namespace orrery::toolkits::classical
