#include <ranges>

#include "toolkits/physics/classical.hpp"

namespace orrery::toolkits::classical {
namespace {

using Complex = std::complex<double>;

constexpr Input incidence_input{"angle", "incidence_angle", "deg", "Of incidence, from the normal.",
                                R"({"default": 0, "exclusiveMaximum": 90})"};
constexpr Input ambient_input{"incident_index", "refractive_index", "", "", one_by_default};

// n cos θ in a medium, on the branch that decays. `sideways` is n sin θ, the same in every layer.
Complex normal_index(Complex index, double sideways) {
  const Complex root = std::sqrt((index - sideways) * (index + sideways));
  return {std::abs(root.real()), std::abs(root.imag())};
}

std::tuple<Given, Given, Given, Complex, Complex, double, double, double, double> fresnel(
    double first, double second, double extinction, double angle) {
  const double sideways = first * std::sin(angle * degree),
               before = first * std::cos(angle * degree);
  const Complex index(second, extinction), after = normal_index(index, sideways),
                                           ratio = index * index / squared(first);
  const Complex s = (before - after) / (before + after),
                p = (ratio * before - after) / (ratio * before + after);
  const double reflected = (std::norm(s) + std::norm(p)) / 2;
  return {only_if(after.real() > 0, std::atan2(sideways, after.real()) / degree),
          only_if(second < first && extinction == 0, std::asin(second / first) / degree),
          only_if(extinction == 0, std::atan2(second, first) / degree),
          s,
          p,
          std::norm(s),
          std::norm(p),
          reflected,
          std::max(0.0, 1 - reflected)};
}

const Declare fresnel_tool(
    fresnel,
    {.name = "fresnel_refraction",
     .discipline = "physics",
     .description =
         "Snell's law and the Fresnel equations at a flat interface: refraction, critical and "
         "Brewster angles, and reflection of s, p and unpolarised light. Total internal reflection "
         "has no refraction angle. At normal incidence amplitude_p = -amplitude_s.",
     .inputs = {ambient_input,
                {"transmitted_index", "refractive_index"},
                {"extinction", "extinction_index", "", "k in n + ik, of the second medium.",
                 zero_by_default},
                incidence_input},
     .outputs = {{"refraction_angle", "incidence_angle", "deg"},
                 {"critical_angle", "incidence_angle", "deg"},
                 {"brewster_angle", "incidence_angle", "deg"},
                 {"amplitude_s", "reflection_amplitude"},
                 {"amplitude_p", "reflection_amplitude"},
                 {"reflectance_s", "reflectance"},
                 {"reflectance_p", "reflectance"},
                 {"reflectance", "reflectance"},
                 {"transmittance", "optical_transmittance"}},
     .example = R"({"transmitted_index": 1.5, "angle": 45})"});

struct Film {
  Positive<""> index;
  In<"nm"> thickness;
  Given extinction;
};
enum class Polarisation { Unpolarised, S, P };
constexpr auto names(Polarisation) { return std::array{"unpolarised", "s", "p"}; }

std::tuple<Vector, Vector, Vector> thin_film(const std::vector<Film>& films,
                                             const Vector& wavelengths, double ambient,
                                             double substrate, double extinction, double angle,
                                             Polarisation polarisation) {
  require(std::ssize(films) * wavelengths.size() <= 10'000'000,
          "layers × wavelengths may be at most 10 million");
  const double sideways = ambient * std::sin(angle * degree);
  Vector reflected = Vector::Zero(wavelengths.size()), transmitted = reflected;
  // At normal incidence the two polarisations are alike.
  const bool both = polarisation == Polarisation::Unpolarised && angle > 0;
  for (const bool is_p :
       both ? std::vector{false, true} : std::vector{polarisation == Polarisation::P}) {
    const auto admittance = [&](Complex index) {
      return normal_index(index, sideways) / (is_p ? index * index : 1);
    };
    // From the substrate up, as ratios that an opaque layer cannot overflow.
    const Complex top = admittance(ambient), bottom = admittance({substrate, extinction});
    ComplexVector load = ComplexVector::Constant(wavelengths.size(), bottom);
    Vector passed = Vector::Ones(wavelengths.size());
    for (const auto& film : std::views::reverse(films)) {
      require(film.thickness >= 0 && film.extinction.value_or(0) >= 0,
              "a layer's thickness and extinction cannot be negative");
      const Complex index(film.index, film.extinction.value_or(0)), own = admittance(index),
                                                                    inverse = 1.0 / own;
      require(own != 0.0, "the light runs exactly along a layer: change the angle a little");
      const Complex path = Complex(0, 4 * pi * film.thickness) * normal_index(index, sideways);
      for (int each = 0; each < wavelengths.size(); ++each) {
        const double fade = std::exp(path.real() / wavelengths[each]);
        const Complex trip = std::polar(fade, path.imag() / wavelengths[each]),
                      field = 1.0 + trip + load[each] * inverse * (1.0 - trip);
        const double scale = 1 / std::norm(field);
        load[each] = (own * (1.0 - trip) + load[each] * (1.0 + trip)) * std::conj(field) * scale;
        passed[each] *= 4 * fade * scale;
      }
    }
    for (int each = 0; each < wavelengths.size(); ++each) {
      const double share = (both ? 0.5 : 1) / std::norm(top + load[each]);
      reflected[each] += share * std::norm(top - load[each]);
      transmitted[each] += share * 4 * top.real() * bottom.real() * passed[each];
    }
  }
  return {reflected, transmitted, (1 - reflected.array() - transmitted.array()).max(0)};
}

const Declare thin_film_tool(
    thin_film,
    {.name = "thin_film_reflectance",
     .discipline = "physics",
     .description =
         "Reflectance, transmittance and absorptance spectra of a coherent stack of thin films "
         "(coating, Bragg mirror, Fabry-Pérot etalon) on a semi-infinite substrate, by the "
         "transfer-matrix method. Indices n + ik do not vary with wavelength.",
     .inputs = {{"layers", "film_layers", "", "In the order that the light meets them.",
                 R"({"maxItems": 10000})"},
                {"wavelengths", "wavelength[]", "nm", "In vacuum.", R"({"maxItems": 100000})"},
                ambient_input,
                {"substrate_index", "refractive_index"},
                {"substrate_extinction", "extinction_index", "", "", zero_by_default},
                incidence_input,
                {"polarisation", "choice", "", "", R"({"default": "unpolarised"})"}},
     .outputs = {{"reflectance", "reflectance[]"},
                 {"transmittance", "optical_transmittance[]"},
                 {"absorptance", "fraction[]"}},
     .example = R"({"layers": [{"index": 1.38, "thickness": 100}], "wavelengths": [450, 550, 650],
    "substrate_index": 1.52})"});

using List = std::optional<std::vector<double>>;

std::tuple<List, List, Given, Given, Given> film_extrema(double film, double ambient,
                                                         double substrate, double angle,
                                                         Given thickness, Given wavelength,
                                                         double shortest, double longest) {
  require_given(1, "thickness and wavelength", thickness, wavelength);
  const double sideways = ambient * std::sin(angle * degree);
  require(sideways < film && sideways < substrate, "the light is totally reflected");
  require(film != ambient && film != substrate,
          "the film's index must differ from its neighbours'");
  // With half a wave lost at just one face, whole waves of path difference interfere destructively.
  const bool one_flip = (film > ambient) != (substrate > film);
  const double path = 2 * normal_index(film, sideways).real();
  if (wavelength) {
    const double period = *wavelength / path;
    return {{}, {}, one_flip ? period / 2 : period, one_flip ? period : period / 2, period};
  }
  require(shortest < longest, "shortest must be less than longest");
  const double half_waves = 2 * path * *thickness;
  require(half_waves / shortest < 1e5,
          "the film is too thick: its order of interference is over 50,000");
  std::array<std::vector<double>, 2> found;
  for (int count = static_cast<int>(half_waves / shortest);
       count > 0 && half_waves / count <= longest; --count)
    found[(count % 2 == 1) == one_flip].push_back(half_waves / count);
  return {found[1], found[0], {}, {}, {}};
}

const Declare film_extrema_tool(
    film_extrema,
    {.name = "thin_film_extrema",
     .discipline = "physics",
     .description =
         "Constructive and destructive interference in reflection from one transparent film (soap "
         "bubble, oil slick, anti-reflection coating): the brightest and darkest wavelengths for a "
         "thickness, or the least thicknesses for a wavelength. Transmission is the reverse. At an "
         "angle, it holds for s polarisation.",
     .inputs = {{"film_index", "refractive_index"},
                ambient_input,
                {"substrate_index", "refractive_index"},
                incidence_input,
                {"thickness", "optical_film_thickness", "nm"},
                {"wavelength", "wavelength", "nm", "In vacuum."},
                {"shortest", "wavelength", "nm", "Of the wavelengths to list.",
                 R"({"default": 380})"},
                {"longest", "wavelength", "nm", "", R"({"default": 780})"}},
     .outputs = {{"bright_wavelengths", "wavelength[]", "nm"},
                 {"dark_wavelengths", "wavelength[]", "nm"},
                 {"least_bright_thickness", "optical_film_thickness", "nm"},
                 {"least_dark_thickness", "optical_film_thickness", "nm"},
                 {"thickness_period", "optical_film_thickness", "nm"}},
     .example = R"({"film_index": 1.33, "substrate_index": 1, "thickness": 320})"});

}  // namespace
}  // namespace orrery::toolkits::classical
