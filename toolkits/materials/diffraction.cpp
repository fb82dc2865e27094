#include "toolkits/common/numerics.hpp"
#include "toolkits/materials/cell.hpp"

namespace orrery::toolkits {
namespace {

std::tuple<double, double, double, double> bragg(Given spacing, Given two_theta, Given wavelength,
                                                 int order) {
  require_given(2, "spacing, two_theta and wavelength", spacing, two_theta, wavelength);
  if (!two_theta) two_theta = two_theta_of(*spacing, order * *wavelength);
  const double ratio = std::sqrt(inverse_square_spacing(*two_theta, order));  // λ/d
  return {spacing ? *spacing : *wavelength / ratio, *two_theta, *two_theta / 2,
          wavelength ? *wavelength : *spacing * ratio};
}

const Declare bragg_tool(
    bragg, {.name = "bragg_law",
            .discipline = "materials",
            .description =
                "Bragg's law for X-ray, neutron or electron diffraction, nλ = 2d sin θ. Give two "
                "of the plane spacing, the diffraction angle 2θ and the wavelength.",
            .inputs = {{"spacing", "plane_spacing", "Å"},
                       {"two_theta", "two_theta", "deg", "Twice the glancing angle."},
                       {"wavelength", "xray_wavelength", "Å"},
                       {"order", "count", "", "", R"({"default": 1, "minimum": 1})"}},
            .outputs = {{"spacing", "plane_spacing", "Å"},
                        {"two_theta", "two_theta", "deg"},
                        {"theta", "angle", "deg"},
                        {"wavelength", "xray_wavelength", "Å"}},
            .example = R"({"two_theta": 38.47, "wavelength": 1.5406})"});

double bragg_angle(double two_theta) {
  require(two_theta < 180, "2θ is {:g}°, but must be under 180°", two_theta);
  return two_theta / 2 * radians_per_degree;
}

// In radians.
double sample_width(double observed, double instrument) {
  require(observed > instrument, "a peak {:g}° wide is no wider than the instrument's {:g}°",
          observed, instrument);
  return std::sqrt(observed * observed - instrument * instrument) * radians_per_degree;
}

constexpr Input shape_input{"shape_factor", "shape_factor", "", "K.", R"({"default": 0.9})"};
constexpr Input instrument_input{"instrument_fwhm", "instrument_width", "deg",
                                 "Taken off in quadrature, as for Gaussian peaks.",
                                 R"({"default": 0})"};
constexpr Input wavelength_input{"wavelength", "xray_wavelength", "Å", wavelength_help,
                                 copper_wavelength};

std::tuple<double, double, double> scherrer(double two_theta, Given width, Given size,
                                            double wavelength, double shape, double instrument) {
  require_given(1, "fwhm and size", width, size);
  const double product = shape * wavelength / 10 / std::cos(bragg_angle(two_theta));
  if (size)
    return {*size, std::hypot(product / *size / radians_per_degree, instrument), wavelength};
  return {product / sample_width(*width, instrument), *width, wavelength};
}

const Declare scherrer_tool(
    scherrer,
    {.name = "scherrer_size",
     .discipline = "materials",
     .description =
         "Crystallite (grain) size from the broadening of an XRD peak by the Scherrer "
         "equation, D = Kλ/(β cos θ), or the peak width from the size. It assumes no strain, "
         "and means little above about 200 nm.",
     .inputs = {{"two_theta", "two_theta", "deg"},
                {"fwhm", "diffraction_width", "deg", "Full width at half maximum, in 2θ."},
                {"size", "crystallite_size", "nm"},
                wavelength_input,
                shape_input,
                instrument_input},
     .outputs = {{"size", "crystallite_size", "nm"},
                 {"fwhm", "diffraction_width", "deg"},
                 {"wavelength", "xray_wavelength", "Å"}},
     .example = R"({"two_theta": 25.3, "fwhm": 0.42})"});

std::tuple<double, double, double> williamson_hall(const Vector& angles, const Vector& widths,
                                                   double wavelength, double shape,
                                                   double instrument) {
  require(angles.size() == widths.size() && angles.maxCoeff() > angles.minCoeff(),
          "give a width for each of two or more different peaks");
  Matrix design = Matrix::Ones(angles.size(), 2);
  Vector broadening(angles.size());
  for (Eigen::Index peak = 0; peak < angles.size(); ++peak) {
    const double theta = bragg_angle(angles[peak]);
    design(peak, 1) = 4 * std::sin(theta);
    broadening[peak] = sample_width(widths[peak], instrument) * std::cos(theta);
  }
  const Vector line = linear_least_squares(design, broadening).parameters;
  require(line[0] > 0, "the line's intercept is {:.3g}, so these widths show no size broadening",
          line[0]);
  return {shape * wavelength / 10 / line[0], line[1], wavelength};
}

const Declare williamson_hall_tool(
    williamson_hall,
    {.name = "williamson_hall",
     .discipline = "materials",
     .stage = Stage::Analysis,
     .description = "Crystallite size and microstrain from the widths of several XRD peaks, by the "
                    "Williamson-Hall line β cos θ = Kλ/D + 4ε sin θ. A negative strain means that "
                    "none is resolved.",
     .inputs = {{"two_theta", "two_theta[]", "deg"},
                {"fwhm", "diffraction_width[]", "deg", "In 2θ."},
                wavelength_input,
                shape_input,
                instrument_input},
     .outputs = {{"size", "crystallite_size", "nm"},
                 {"strain", "microstrain"},
                 {"wavelength", "xray_wavelength", "Å"}},
     .example = R"({"two_theta": [31.8, 36.3, 47.5, 56.6], "fwhm": [0.31, 0.33, 0.37, 0.41]})"});

enum class System { Cubic, Tetragonal, Hexagonal, Orthorhombic, Monoclinic, Triclinic };
constexpr auto names(System) {
  return std::array{"cubic", "tetragonal", "hexagonal", "orthorhombic", "monoclinic", "triclinic"};
}

// The reciprocal metric tensor of a system is a combination of these.
std::vector<Eigen::Matrix3d> metric_terms(System system) {
  const auto term = [](int row, int column) {
    Eigen::Matrix3d matrix = Eigen::Matrix3d::Zero();
    matrix(row, column) = matrix(column, row) = 1;
    return matrix;
  };
  const auto hh = term(0, 0);
  const auto kk = term(1, 1);
  const auto ll = term(2, 2);
  switch (system) {
    case System::Cubic:
      return {hh + kk + ll};
    case System::Tetragonal:
      return {hh + kk, ll};
    case System::Hexagonal:
      return {hh + kk + term(0, 1) / 2, ll};
    case System::Orthorhombic:
      return {hh, kk, ll};
    case System::Monoclinic:
      return {hh, kk, ll, term(0, 2)};
    default:
      return {hh, kk, ll, term(0, 2), term(0, 1), term(1, 2)};
  }
}

Cell cell_of_metric(const Eigen::Matrix3d& metric) {
  const auto [values, vectors] = symmetric_eigensystem(metric);
  require(values[0] > 0, "no cell has peaks at these angles with these indices");
  return cell_of(values.cwiseSqrt().cwiseInverse().asDiagonal() * vectors.transpose());
}

using Refined =
    std::tuple<Cell, double, double, double, std::optional<Vector>, double, Vector, double>;

Refined refine(const Vector& angles, const std::vector<Miller>& indices, System system,
               double wavelength) {
  const auto terms = metric_terms(system);
  const auto count = std::ssize(terms);
  require(angles.size() == std::ssize(indices), "there are {} angles and {} sets of indices",
          angles.size(), indices.size());
  require(angles.size() >= count, "a {} cell needs {} peaks or more", name_of(system), count);
  Matrix design(angles.size(), count);
  Vector observed(angles.size());
  Vector weights(angles.size());  // as d(2θ)/dQ, so that every angle is trusted alike
  for (Eigen::Index peak = 0; peak < angles.size(); ++peak) {
    require(indices[peak] != Miller(), "(0 0 0) is not a plane");
    const Vector3 hkl(indices[peak][0], indices[peak][1], indices[peak][2]);
    for (int term = 0; term < count; ++term) design(peak, term) = hkl.dot(terms[term] * hkl);
    observed[peak] = inverse_square_spacing(angles[peak], wavelength);
    weights[peak] = 1 / std::sin(2 * bragg_angle(angles[peak]));
  }
  const Fit fit =
      linear_least_squares(weights.asDiagonal() * design, weights.cwiseProduct(observed));
  const auto cell_at = [&](const Vector& coefficients) {
    Eigen::Matrix3d metric = Eigen::Matrix3d::Zero();
    for (int term = 0; term < count; ++term) metric += coefficients[term] * terms[term];
    return cell_of_metric(metric);
  };
  const Cell cell = cell_at(fit.parameters);
  const Lattice lattice(cell);

  Vector residuals = design * fit.parameters;
  for (auto& value : residuals) value = two_theta_of(1 / std::sqrt(value), wavelength);
  residuals = angles - residuals;
  require(residuals.cwiseAbs().maxCoeff() < 1,
          "the best {} cell misses a peak by {:.2f}°; check the indices and the system",
          name_of(system), residuals.cwiseAbs().maxCoeff());

  std::optional<Vector> errors;
  if (fit.covariance.size() > 0) {
    const double step = 1e-7 * fit.parameters[0];
    Matrix slopes(3, count);
    for (int term = 0; term < count; ++term) {
      const Lattice moved(cell_at(fit.parameters + step * Vector::Unit(count, term)));
      for (int edge = 0; edge < 3; ++edge)
        slopes(edge, term) = (moved.parameters[edge] - lattice.parameters[edge]) / step;
    }
    errors = (slopes * fit.covariance).cwiseProduct(slopes).rowwise().sum().cwiseAbs().cwiseSqrt();
  }
  return {cell, cell.a, *cell.b, *cell.c, errors, lattice.volume, residuals, wavelength};
}

const Declare refine_tool(
    refine,
    {.name = "refine_lattice",
     .discipline = "materials",
     .stage = Stage::Analysis,
     .description =
         "Lattice parameters (lattice constants) by least squares from indexed powder "
         "diffraction peaks, with the standard errors of a, b and c. One peak is enough for "
         "a cubic cell. No zero shift is fitted. Trigonal cells are hexagonal; monoclinic "
         "ones have the unique axis b.",
     .inputs = {{"two_theta", "two_theta[]", "deg"},
                {"hkl", "miller_indices[]", "", "One for each peak."},
                {"system", "crystal_system"},
                wavelength_input},
     .outputs = {{"cell", "unit_cell"},
                 {"a", "lattice_parameter", "Å"},
                 {"b", "lattice_parameter", "Å"},
                 {"c", "lattice_parameter", "Å"},
                 {"errors", "length[]", "Å"},
                 {"volume", "cell_volume", "Å^3"},
                 {"residuals", "angle[]", "deg"},
                 {"wavelength", "xray_wavelength", "Å"}},
     .example =
         R"({"two_theta": [28.44, 47.30, 56.12], "hkl": [[1, 1, 1], [2, 2, 0], [3, 1, 1]], "system": "cubic"})"});

}  // namespace
}  // namespace orrery::toolkits
