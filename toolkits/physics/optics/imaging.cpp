#include "toolkits/physics/classical.hpp"

namespace orrery::toolkits::classical {
namespace {

// A surface or a thin lens, then a gap.
struct Optic {
  std::optional<In<"m">> focal_length, surface_radius;
  std::optional<Positive<"">> index_after;
  std::optional<In<"m">> gap_after;
};

constexpr Input optics_input{
    "elements", "optical_elements", "",
    "In order. A thin lens has a focal_length, positive if it converges; a mirror is a lens of "
    "R/2, unfolded. A refracting surface has an index_after, and a surface_radius (positive if its "
    "centre is downstream) unless flat. gap_after is the distance to the next.",
    R"({"maxItems": 1000})"};
constexpr Input start_index_input{"initial_index", "refractive_index", "", "", one_by_default};

// The matrix acts on a ray's height and its index times its slope.
std::pair<Eigen::Matrix2d, double> transfer(const std::vector<Optic>& optics, double index) {
  Eigen::Matrix2d matrix = Eigen::Matrix2d::Identity();
  for (const auto& [focal, radius, next, gap] : optics) {
    require(!(focal && next) && (!radius || next),
            "an element is a lens with a focal_length, or a surface with an index_after");
    require(value_or(focal, 1) != 0 && value_or(radius, 1) != 0 && value_or(gap, 0) >= 0,
            "a focal_length or surface_radius cannot be 0, nor a gap negative");
    matrix.row(1) -= (focal    ? index / *focal
                      : radius ? (*next - index) / *radius
                               : 0) *
                     matrix.row(0);
    index = value_or(next, index);
    matrix.row(0) += value_or(gap, 0) / index * matrix.row(1);
  }
  return {matrix, index};
}

std::tuple<Matrix, Given, Given, Given, Given, Given, Given> trace(const std::vector<Optic>& optics,
                                                                   Given object, double first) {
  const auto [matrix, last] = transfer(optics, first);
  const double a = matrix(0, 0), b = matrix(0, 1), c = matrix(1, 0), d = matrix(1, 1);
  // Powers that cancel leave only rounding errors.
  const bool focuses = std::abs(c * b) > 1e-13 * std::abs(a * d) || (b == 0 && c != 0);
  const double reach = object.value_or(0) / first, spread = c * reach + d;
  require(!object || std::abs(spread) > 1e-12 * std::abs(d),
          "the object is at the focal point, so its image is at infinity");
  return {Matrix{{a, b * first}, {c / last, d * first / last}},
          only_if(focuses, -1 / c),
          only_if(focuses, -first * d / c),
          only_if(focuses, -last * a / c),
          only_if(!focuses, d * first / last),
          only_if(!!object, -last * (a * reach + b) / spread),
          only_if(!!object, 1 / spread)};
}

const Declare trace_tool(
    trace,
    {.name = "trace_paraxial",
     .discipline = "physics",
     .description = "Image position, magnification and focal lengths of thin or thick lenses, "
                    "mirrors and refracting surfaces, by paraxial ray-transfer (ABCD) matrices in "
                    "metres. Image and back focal distances run from the end of the system, and "
                    "are negative if virtual; a negative magnification is inverted. A telescope "
                    "has an angular magnification instead of focal lengths.",
     .inputs = {optics_input,
                {"object_distance", "object_distance", "m",
                 "Before the first element; negative if virtual."},
                start_index_input},
     .outputs = {{"matrix", "ray_transfer_matrix"},
                 {"effective_focal_length", "focal_length", "m"},
                 {"front_focal_distance", "focal_length", "m"},
                 {"back_focal_distance", "focal_length", "m"},
                 {"angular_magnification", "magnification"},
                 {"image_distance", "object_distance", "m"},
                 {"magnification", "magnification"}},
     .example = R"({"elements": [{"focal_length": 0.1, "gap_after": 0.05}, {"focal_length": -0.2}],
    "object_distance": 0.3})"});

std::tuple<double, double, double, double, double, Given> gaussian_beam(
    double wavelength, double waist, double distance, const std::vector<Optic>& optics,
    double first) {
  const auto [matrix, last] = transfer(optics, first);
  const double scale = wavelength * 1e-9 / pi;
  const std::complex<double> before(distance / first, squared(waist) / scale);
  const auto after =
      (matrix(0, 0) * before + matrix(0, 1)) / (matrix(1, 0) * before + matrix(1, 1));
  const double focus = std::sqrt(scale * after.imag());
  require(std::min(waist * first, focus * last) > 2 * scale,
          "a waist this near the wavelength is not paraxial");
  return {focus * std::abs(after) / after.imag(),
          focus,
          -last * after.real(),
          last * after.imag(),
          scale / (last * focus),
          only_if(after.real() != 0, last * std::norm(after) / after.real())};
}

const Declare gaussian_beam_tool(
    gaussian_beam,
    {.name = "gaussian_beam",
     .discipline = "physics",
     .description = "Propagates an ideal Gaussian laser beam through space and lenses: its radius "
                    "and wavefront at the end, and its new waist, Rayleigh range and half-angle "
                    "divergence. Radii are at 1/e² of the peak intensity.",
     .inputs = {{"wavelength", "wavelength", "nm", "In vacuum."},
                {"waist_radius", "beam_radius", "m"},
                {"distance", "object_distance", "m",
                 "From the waist to the first element, or to the end if there is none.",
                 zero_by_default},
                {optics_input.name, optics_input.type, "", optics_input.description,
                 R"({"default": [], "maxItems": 1000})"},
                start_index_input},
     .outputs = {{"radius", "beam_radius", "m"},
                 {"waist_radius", "beam_radius", "m"},
                 {"distance_to_waist", "object_distance", "m"},
                 {"rayleigh_range", "distance", "m"},
                 {"divergence", "angle", "rad"},
                 {"wavefront_radius", "length", "m"}},
     .example = R"({"wavelength": 633, "waist_radius": 0.0005, "distance": 0.2,
    "elements": [{"focal_length": 0.1}]})"});

enum class Aperture { Slit, Circle };
constexpr auto names(Aperture) { return std::array{"slit", "circle"}; }

std::tuple<Given, Given, std::optional<Vector>> diffraction(double wavelength, double width,
                                                            Aperture shape, int count,
                                                            Given spacing,
                                                            const std::optional<Vector>& angles,
                                                            Given screen) {
  require(count == 1 ? !spacing : spacing >= width,
          "several apertures need a spacing of at least their width, and one has none");
  constexpr double first_zero_of_j1 = 3.8317059702075125;
  const double waves = 1e9 / wavelength,
               dark = (shape == Aperture::Slit ? 1 : first_zero_of_j1 / pi) / (waves * width);
  auto intensities = angles;
  for (double& value : intensities ? std::span<double>(*intensities) : std::span<double>()) {
    require(std::abs(value) <= 90, "angles lie within ±90°");
    const double cycles = waves * std::sin(value * degree), x = pi * width * cycles;
    const double envelope = x == 0 ? 1 : (shape == Aperture::Slit ? std::sin(x) : 2 * j1(x)) / x;
    const double phase = pi * std::remainder(spacing.value_or(0) * cycles, 1);
    value =
        squared(envelope * (phase == 0 ? 1 : std::sin(count * phase) / (count * std::sin(phase))));
  }
  require(dark <= 1 || angles,
          "an aperture this narrow has no minimum: give angles for its intensities");
  return {only_if(dark <= 1, std::asin(dark) / degree),
          only_if(dark < 1 && screen, screen.value_or(0) * std::tan(std::asin(dark))), intensities};
}

const Declare diffraction_tool(
    diffraction,
    {.name = "diffraction_pattern",
     .discipline = "physics",
     .description = "Far-field (Fraunhofer) diffraction at normal incidence by a single, double or "
                    "multiple slit, or a circular aperture (Airy disc, Rayleigh resolution limit): "
                    "the first minimum of one aperture, and intensities relative to the centre.",
     .inputs = {{"wavelength", "wavelength", "nm", "In the medium."},
                {"width", "aperture_width", "m", "Or diameter."},
                {"shape", "choice", "", "", R"({"default": "slit"})"},
                {"apertures", "count", "", "", R"({"default": 1, "minimum": 1})"},
                {"spacing", "slit_spacing", "m", "Centre to centre."},
                {"angles", "diffraction_angle[]", "deg"},
                {"screen_distance", "distance", "m"}},
     .outputs = {{"first_minimum_angle", "diffraction_angle", "deg"},
                 {"first_minimum_on_screen", "distance", "m"},
                 {"intensities", "fraction[]"}},
     .example = R"({"wavelength": 633, "width": 2e-5, "apertures": 2, "spacing": 1e-4,
    "angles": [0.1, 0.36], "screen_distance": 2})"});

std::tuple<double, double, double, double, Given> grating(Given wavelength, Given spacing,
                                                          Given angle, double order,
                                                          double incidence, Given screen) {
  require_given(2, "wavelength, spacing and angle", wavelength, spacing, angle);
  const double incoming = std::sin(incidence * degree);
  const double sine =
      angle ? std::sin(*angle * degree) : incoming + order * *wavelength * 1e-9 / *spacing;
  require(std::abs(sine) < 1, "this order does not emerge: its sine would be {:.6g}", sine);
  require(!angle || order * (sine - incoming) > 0,
          "the order must have the sign of the deflection, and neither may be 0");
  if (!spacing) spacing = order * *wavelength * 1e-9 / (sine - incoming);
  if (!wavelength) wavelength = *spacing * (sine - incoming) / order * 1e9;
  const double tilt = std::asin(sine);
  return {*wavelength, *spacing, tilt / degree, order * 1e-9 / (*spacing * std::cos(tilt)) / degree,
          only_if(!!screen, screen.value_or(0) * std::tan(tilt))};
}

const Declare grating_tool(
    grating,
    {.name = "grating_equation",
     .discipline = "physics",
     .description =
         "The fringes of a diffraction grating or of Young's double slit, d (sin θ - sin θᵢ) = m "
         "λ: two of wavelength, spacing and angle give the third, with the angular dispersion.",
     .inputs = {{"wavelength", "wavelength", "nm"},
                {"spacing", "slit_spacing", "m", "One over the lines per length."},
                {"angle", "diffraction_angle", "deg", "From the normal.",
                 R"({"exclusiveMinimum": -90, "exclusiveMaximum": 90})"},
                {"order", "fringe_order", "", "Half-integers are a double slit's dark fringes.",
                 one_by_default},
                {"incidence_angle", "incidence_angle", "deg", "",
                 R"({"default": 0, "exclusiveMaximum": 90})"},
                {"screen_distance", "distance", "m"}},
     .outputs = {{"wavelength", "wavelength", "nm"},
                 {"spacing", "slit_spacing", "m"},
                 {"angle", "diffraction_angle", "deg"},
                 {"dispersion", "angular_dispersion", "deg/nm"},
                 {"position_on_screen", "displacement", "m"}},
     .example = R"({"wavelength": 589, "spacing": 2e-6, "order": 2})"});

}  // namespace
}  // namespace orrery::toolkits::classical
