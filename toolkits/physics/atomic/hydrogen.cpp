#include <cmath>

#include "toolkits/common/numerics.hpp"
#include "toolkits/physics/atomic/angular.hpp"
#include "toolkits/physics/quantum/scales.hpp"

namespace orrery::toolkits::atomic {
namespace {

using namespace constants;

// A hydrogen-like ion's own atomic units.
struct Ion {
  Ion(double charge, Given nuclear_mass, double orbiting_mass)
      : mass(nuclear_mass ? 1 / (1 / orbiting_mass + electron_mass / dalton / *nuclear_mass)
                          : orbiting_mass),
        length(bohr_nm / (charge * mass)),
        energy(hartree_ev * charge * charge * mass) {}
  double level(int n) const { return -energy / (2.0 * n * n); }

  double mass;  // reduced, in electron masses
  double length, energy;
};

// R(r), positive near the origin.
class Orbital {
 public:
  Orbital(int n, int l) : n_(n), l_(l) {
    require(l < n, "l must be less than n, and {} is not less than {}", l, n);
    scale_ = 2.0 / (n * n) * std::exp((std::lgamma(n - l) - std::lgamma(n + l + 1)) / 2);
  }
  double operator()(double r) const {
    const double rho = 2 * r / n_;
    return scale_ * std::exp(-rho / 2) * std::pow(rho, l_) *
           std::assoc_laguerre(n_ - l_ - 1, 2 * l_ + 1, rho);
  }
  double extent() const { return 4.0 * n_ * (n_ + 12); }

  // ∫ R R' r^power r² dr, by trapezoids in ln r, which converge exponentially.
  double element(const Orbital& other, int power) const {
    const double step = 1.0 / (std::max(n_, other.n_) + 10),
                 top = std::max(extent(), other.extent());
    const double depth = std::log(top) + 38.0 / (l_ + other.l_ + power + 3);
    double sum = 0;
    for (int point = 0; point * step < depth; ++point) {
      const double r = top * std::exp(-point * step);
      sum += (*this)(r)*other(r) * std::pow(r, power + 3);
    }
    return sum * step;
  }

 private:
  int n_, l_;
  double scale_;
};

// The outermost lobe is the highest, and lies within the classical turning point.
double most_probable_radius(const Orbital& orbital, int n) {
  const auto depth = [&](double r) { return -std::abs(r * orbital(r)); };
  const double step = n / 8.0;
  double r = 2.0 * n * n;
  while (depth(r - step) < depth(r)) r -= step;
  return minimum_between(depth, r - step, r + step);
}

constexpr std::string_view principal = R"({"maximum": 50})";
constexpr Input charge_input{"nuclear_charge", "nuclear_charge", "", "Z",
                             R"({"default": 1, "maximum": 137})"};
constexpr Input nucleus_input{"nuclear_mass", "particle_mass", "u",
                              "For the reduced mass; by default infinite."};
constexpr Input orbiter_input{"orbiting_mass", "particle_mass", "m_e", "", R"({"default": 1})"};

std::tuple<double, double, double, double, double, Given, Given, Given, Given> hydrogenic_state(
    int n, int l, double charge, Given nuclear_mass, double mass, std::optional<int> power,
    Given radius, Given total) {
  const Ion ion(charge, nuclear_mass, mass);
  const Orbital orbital(n, l);
  require(power.value_or(0) > -2 * l - 3, "<r^{}> diverges for l = {}", power.value_or(0), l);
  Given within, density, shift;
  if (radius) {
    const double r = std::min(*radius / ion.length, orbital.extent());
    within = 0;
    for (int part = 0; part < n; ++part)
      *within += integral([&](double x) { return std::pow(x * orbital(x), 2); }, r * part / n,
                          r * (part + 1) / n);
    density =
        r < orbital.extent() ? std::pow(orbital(r), 2) / (4 * pi * std::pow(ion.length, 3)) : 0;
  }
  if (total) {
    require(is_triangle(2 * l, 1, doubled(*total, "j")), "j must be l ± 1/2");
    shift = ion.level(n) * std::pow(charge * fine_structure / n, 2) * (n / (*total + 0.5) - 0.75);
  }
  return {
      ion.level(n),
      -ion.level(n),
      (3.0 * n * n - l * (l + 1)) / 2 * ion.length,
      most_probable_radius(orbital, n) * ion.length,
      n * n * ion.length,
      power.transform([&](int k) { return orbital.element(orbital, k) * std::pow(ion.length, k); }),
      within,
      density,
      shift};
}

const Declare state_tool(
    hydrogenic_state,
    {.name = "hydrogenic_state",
     .discipline = "physics",
     .description =
         "An orbital of hydrogen, a one-electron ion, positronium or a muonic atom, without "
         "relativity, up to n = 50: its energy, mean, most probable and Bohr-model radii, "
         "<r^power> in nm^power, the probability within a radius and |ψ|² there averaged over "
         "angles, and for a j the first-order fine-structure shift.",
     .inputs = {{"n", "principal_quantum_number", "", "", principal},
                {"l", "orbital_quantum_number", "", "", R"({"default": 0})"},
                charge_input,
                nucleus_input,
                orbiter_input,
                {"power", "radial_power", "", "", R"({"minimum": -6, "maximum": 6})"},
                {"radius", "orbital_radius", "nm"},
                {"j", "angular_quantum_number"}},
     .outputs = {{"energy", "energy_level", "eV"},
                 {"ionization_energy", "ionization_threshold", "eV"},
                 {"mean_radius", "orbital_radius", "nm"},
                 {"most_probable_radius", "orbital_radius", "nm"},
                 {"bohr_orbit_radius", "orbital_radius", "nm"},
                 {"radial_moment", "radial_moment"},
                 {"probability_within", "probability"},
                 {"probability_density", "orbital_density", "nm^-3"},
                 {"fine_structure_shift", "level_shift", "eV"}},
     .example = R"({"n": 3, "l": 1, "nuclear_charge": 2, "power": -2, "radius": 0.2, "j": 1.5})"});

using Labels = std::vector<int>;

std::tuple<double, double, double, Given, Given, Given, Given> hydrogenic_transition(
    const Labels& upper, const Labels& lower, double charge, Given nuclear_mass, double mass) {
  require(upper.size() == lower.size(), "give both states as [n], [n, l] or [n, l, m]");
  for (const auto& state : {upper, lower}) {
    require(state[0] >= 1 && state[0] <= (state.size() > 1 ? 50 : 1'000'000),
            "n must be from 1 to 50, or a million without l");
    require(state.size() < 2 || (state[1] >= 0 && state[1] < state[0]),
            "l must be from 0 to n - 1");
    require(state.size() < 3 || (state[2] >= -state[1] && state[2] <= state[1]),
            "m must be from -l to l");
  }
  require(upper[0] > lower[0], "the upper state's n must exceed the lower's");
  const Ion ion(charge, nuclear_mass, mass);
  const double energy = ion.level(upper[0]) - ion.level(lower[0]), wavelength = hc_ev_nm / energy;
  if (upper.size() == 1) return {energy, wavelength, 1e7 / wavelength, {}, {}, {}, {}};

  const int a = upper[1], b = lower[1];
  const double radial = Orbital(upper[0], a).element(Orbital(lower[0], b), 1) * ion.length;
  // The nucleus moves too, and adds its share of the dipole.
  const double dipole = radial * (1 + (charge - 1) * (1 - ion.mass / mass));
  const double strength = std::abs(a - b) == 1 ? std::max(a, b) * dipole * dipole : 0;
  const double omega = energy / hbar_ev_fs * 1e15;
  Given element;
  if (upper.size() == 3) {
    element = std::sqrt(strength) / bohr_nm *
              std::abs(wigner_3j(2 * a, 2, 2 * b, -2 * upper[2], 2 * (upper[2] - lower[2]),
                                 2 * lower[2]));
  }
  return {energy,
          wavelength,
          1e7 / wavelength,
          radial / bohr_nm,
          element,
          4 * fine_structure * std::pow(omega, 3) * strength * 1e-18 /
              (3 * light_speed * light_speed * (2 * a + 1)),
          energy * strength / (3 * electron_kinetic_scale * (2 * b + 1))};
}

const Declare transition_tool(
    hydrogenic_transition,
    {.name = "hydrogenic_transition",
     .discipline = "physics",
     .description =
         "A spectral line of hydrogen or a one-electron ion (Rydberg formula; Lyman, Balmer), in "
         "vacuum and without spin. With l, also the radial integral <r>, and the electric dipole "
         "Einstein A coefficient and absorption oscillator strength, summed over final m, which "
         "are 0 if forbidden; with m, the magnitude of the dipole matrix element.",
     .inputs = {{"upper", "upper_orbital", "",
                 "[n], [n, l] or [n, l, m]; [1000000] for a series limit.",
                 R"({"minItems": 1, "maxItems": 3})"},
                {"lower", "lower_orbital", "", "", R"({"minItems": 1, "maxItems": 3})"},
                charge_input,
                nucleus_input,
                orbiter_input},
     .outputs = {{"energy", "photon_energy", "eV"},
                 {"wavelength", "wavelength", "nm"},
                 {"wavenumber", "wavenumber", "cm^-1"},
                 {"radial_integral", "radial_integral", "a_0"},
                 {"dipole_element", "transition_dipole", "e*a_0"},
                 {"einstein_a", "spontaneous_rate", "1/s"},
                 {"oscillator_strength", "oscillator_strength"}},
     .example = R"({"upper": [3, 2, 1], "lower": [2, 1, 0]})"});

std::tuple<double, double, double, double> stark_shift(int n, int k, int m, double field,
                                                       double charge) {
  const int room = n - 1 - std::abs(m);
  require(std::abs(k) <= room && (room + k) % 2 == 0,
          "k = n1 - n2 runs from -(n - |m| - 1) to n - |m| - 1 in steps of 2");
  const double atomic_field = hartree_ev / bohr_radius, scaled = field / atomic_field;
  const double ionizing = std::pow(charge, 3) / (9 * std::pow(n, 4)) * atomic_field;
  require(std::abs(field) < ionizing, "this level ionizes at about {:.3g} V/m", ionizing);
  const double linear = 1.5 * n * k * scaled / charge * hartree_ev;
  const double quadratic = -std::pow(n / charge, 4) / 16 *
                           (17 * n * n - 3 * k * k - 9 * m * m + 19) * scaled * scaled * hartree_ev;
  return {linear + quadratic, linear, quadratic, ionizing};
}

const Declare stark_tool(
    stark_shift,
    {.name = "stark_shift",
     .discipline = "physics",
     .description = "The linear and quadratic Stark effect of a parabolic state (n, k, m) of a "
                    "hydrogen-like ion in a static electric field that outweighs its fine "
                    "structure, and the classical ionizing field Z³/9n⁴.",
     .inputs = {{"n", "principal_quantum_number", "", "", R"({"maximum": 1000})"},
                {"k", "parabolic_quantum_number", "", "n1 - n2",
                 R"({"minimum": -1000, "maximum": 1000})"},
                {"m", "magnetic_quantum_number", "", "",
                 R"({"default": 0, "minimum": -1000, "maximum": 1000})"},
                {"field", "electric_field", "V/m"},
                charge_input},
     .outputs = {{"shift", "level_shift", "eV"},
                 {"linear_shift", "level_shift", "eV"},
                 {"quadratic_shift", "level_shift", "eV"},
                 {"ionizing_field", "electric_field", "V/m"}},
     .example = R"({"n": 2, "k": 1, "field": 1e7})"});

}  // namespace
}  // namespace orrery::toolkits::atomic
