#include <bit>
#include <cmath>

#include "toolkits/common/numerics.hpp"

namespace orrery::toolkits {
namespace {

using Complex = std::complex<double>;
using std::numbers::pi;

void require_curve(const Vector& x, const Vector& y) {
  require(x.size() == y.size() && x.size() > 1,
          "x and y need the same number of values, two or more");
  const Vector steps = x.tail(x.size() - 1) - x.head(x.size() - 1);
  require(steps.minCoeff() > 0 || steps.maxCoeff() < 0,
          "x must rise throughout, or fall throughout");
}

double trapezoid_area(const Vector& x, const Vector& y) {
  const auto steps = x.size() - 1;
  return (x.tail(steps) - x.head(steps)).dot(y.tail(steps) + y.head(steps)) / 2;
}

// The second derivatives of the natural cubic spline, by the Thomas algorithm.
Vector spline_curvatures(const Vector& x, const Vector& y) {
  Vector curvatures = Vector::Zero(x.size());
  Vector upper = Vector::Zero(x.size());
  for (Eigen::Index at = 1; at + 1 < x.size(); ++at) {
    const double before = x[at] - x[at - 1];
    const double after = x[at + 1] - x[at];
    const double pivot = 2 * (before + after) - before * upper[at - 1];
    const double bend = (y[at + 1] - y[at]) / after - (y[at] - y[at - 1]) / before;
    upper[at] = after / pivot;
    curvatures[at] = (6 * bend - before * curvatures[at - 1]) / pivot;
  }
  for (auto at = x.size() - 2; at > 0; --at) curvatures[at] -= upper[at] * curvatures[at + 1];
  return curvatures;
}

enum class Interpolation { Linear, Spline };
constexpr auto names(Interpolation) { return std::array{"linear", "cubic_spline"}; }

std::tuple<Vector, Vector> interpolate(Vector x, Vector y, const Vector& places,
                                       Interpolation method) {
  require_curve(x, y);
  if (x[0] > x[1]) {
    x.reverseInPlace();
    y.reverseInPlace();
  }
  const Vector bends =
      method == Interpolation::Spline ? spline_curvatures(x, y) : Vector::Zero(x.size());
  Vector values(places.size());
  Vector slopes(places.size());
  for (int index = 0; const double place : places) {
    require(place >= x[0] && place <= x[x.size() - 1], "{:g} is outside the data", place);
    const auto at = std::upper_bound(x.begin(), x.end() - 1, place) - x.begin() - 1;
    const double step = x[at + 1] - x[at];
    const double b = (place - x[at]) / step;
    const double a = 1 - b;
    values[index] =
        a * y[at] + b * y[at + 1] +
        ((a * a - 1) * a * bends[at] + (b * b - 1) * b * bends[at + 1]) * step * step / 6;
    slopes[index++] = (y[at + 1] - y[at]) / step +
                      ((3 * b * b - 1) * bends[at + 1] - (3 * a * a - 1) * bends[at]) * step / 6;
  }
  return {values, slopes};
}

const Declare interpolate_tool(
    interpolate,
    {.name = "interpolate",
     .discipline = "maths",
     .description = "Interpolates a table, linearly or by the natural cubic spline, and "
                    "gives the slopes too. It does not extrapolate.",
     .inputs = {{"x", "abscissae"},
                {"y", "signal"},
                {"at", "number[]"},
                {"method", "choice", "", "", R"({"default": "linear"})"}},
     .outputs = {{"values", "signal"}, {"slopes", "signal"}},
     .example = R"({"x": [0, 1, 2, 4], "y": [1, 3, 2, 5], "at": [0.5, 3]})"});

std::tuple<double, Given> integrate_samples(const Vector& x, const Vector& y) {
  require_curve(x, y);
  double simpson = 0;
  for (Eigen::Index at = 1; at + 1 < x.size(); at += 2) {
    const double ratio = (x[at + 1] - x[at]) / (x[at] - x[at - 1]);
    simpson +=
        (x[at + 1] - x[at - 1]) / 6 *
        ((2 - ratio) * y[at - 1] + (2 + ratio + 1 / ratio) * y[at] + (2 - 1 / ratio) * y[at + 1]);
  }
  return {trapezoid_area(x, y), x.size() % 2 == 1 ? Given(simpson) : Given()};
}

const Declare area_tool(
    integrate_samples,
    {.name = "integrate_samples",
     .discipline = "maths",
     .description =
         "The area under tabulated data by the trapezoidal rule and, for an odd number of "
         "points, by Simpson's rule.",
     .inputs = {{"x", "abscissae"}, {"y", "signal"}},
     .outputs = {{"trapezoid", "number"}, {"simpson", "number"}},
     .example = R"({"x": [0, 1, 2, 3, 4], "y": [0, 1, 4, 9, 16]})"});

// In place, for a power of two.
void radix_two_transform(ComplexVector& data) {
  const auto size = data.size();
  for (Eigen::Index at = 1, mirror = 0; at < size; ++at) {
    for (auto bit = size / 2; !((mirror ^= bit) & bit);) bit /= 2;
    if (at < mirror) std::swap(data[at], data[mirror]);
  }
  ComplexVector turns(size / 2);
  for (int at = 0; at < turns.size(); ++at)
    turns[at] = std::polar(1.0, -2 * pi * at / double(size));
  for (Eigen::Index half = 1; half < size; half *= 2) {
    const auto stride = size / (2 * half);
    for (Eigen::Index start = 0; start < size; start += 2 * half) {
      for (Eigen::Index at = start; at < start + half; ++at) {
        const Complex turned = data[at + half] * turns[(at - start) * stride];
        data[at + half] = data[at] - turned;
        data[at] += turned;
      }
    }
  }
}

// Any other length is a convolution with a chirp (Bluestein).
ComplexVector fourier_transform(ComplexVector data) {
  const auto size = data.size();
  if (std::has_single_bit<std::size_t>(size)) {
    radix_two_transform(data);
    return data;
  }
  const auto padded = static_cast<Eigen::Index>(std::bit_ceil<std::size_t>(2 * size));
  ComplexVector chirp(size);
  ComplexVector kernel = ComplexVector::Zero(padded);
  ComplexVector signal = ComplexVector::Zero(padded);
  for (Eigen::Index at = 0; at < size; ++at) {
    chirp[at] = std::polar(1.0, -pi * double(at * at % (2 * size)) / double(size));
    kernel[at] = kernel[(padded - at) % padded] = std::conj(chirp[at]);
    signal[at] = data[at] * chirp[at];
  }
  radix_two_transform(kernel);
  radix_two_transform(signal);
  signal = signal.cwiseProduct(kernel).conjugate();
  radix_two_transform(signal);
  return signal.head(size).conjugate().cwiseProduct(chirp) / double(padded);
}

std::tuple<Given, Vector, Vector, Vector> spectrum(const Vector& signal, double step, bool hann) {
  const auto size = signal.size();
  require(size > 1 && size <= 500'000, "the signal has 2 to 500,000 values");
  const auto count = static_cast<double>(size);
  Vector window = Vector::Ones(size);
  if (hann) window = 1 - Vector::LinSpaced(size, 0, 2 * pi * (1 - 1 / count)).array().cos();
  // The mean is kept apart, or the window would leak it into the first frequency.
  const Vector varying = window.array() * (signal.array() - signal.mean());
  ComplexVector half = fourier_transform(varying.cast<Complex>()).head(size / 2 + 1) / count;
  half[0] = signal.mean();
  half.segment(1, (size - 1) / 2) *= 2;
  const Vector amplitudes = half.cwiseAbs();
  const Vector frequencies =
      Vector::LinSpaced(half.size(), 0, double(half.size() - 1)) / (count * step);
  Eigen::Index strongest = 0;
  const bool varies = amplitudes.tail(size / 2).maxCoeff(&strongest) > 1e-14 * amplitudes[0];
  return {varies ? Given(frequencies[strongest + 1]) : Given(), frequencies, amplitudes,
          half.cwiseArg()};
}

const Declare spectrum_tool(
    spectrum,
    {.name = "fourier_spectrum",
     .discipline = "maths",
     .stage = Stage::Analysis,
     .description = "The one-sided Fourier spectrum (FFT) of an evenly sampled real signal, as the "
                    "amplitude A and phase φ of each A cos(2π f t + φ). Frequencies are in cycles "
                    "per unit of the step.",
     .inputs = {{"signal", "signal"},
                {"step", "positive_number", "", "Between samples.", R"({"default": 1})"},
                {"hann_window", "flag", "", "", R"({"default": false})"}},
     .outputs = {{"dominant_frequency", "positive_number"},
                 {"frequencies", "abscissae"},
                 {"amplitudes", "signal"},
                 {"phases", "angle[]", "rad"}},
     .example = R"({"signal": [0, 1, 0, -1, 0, 1, 0, -1], "step": 0.01})"});

// For each point, the lowest value between it and the last higher one.
Vector bases_of(const Vector& y) {
  Vector bases(y.size());
  std::vector<Eigen::Index> higher;
  for (Eigen::Index at = 0; at < y.size(); higher.push_back(at++)) {
    for (bases[at] = y[at]; !higher.empty() && y[higher.back()] <= y[at]; higher.pop_back()) {
      bases[at] = std::min(bases[at], bases[higher.back()]);
    }
  }
  return bases;
}

using Numbers = std::vector<double>;
std::tuple<Numbers, Numbers, Numbers, Numbers> find_peaks(const Vector& x, const Vector& y,
                                                          Given least) {
  require_curve(x, y);
  const double threshold = least.value_or(0.05 * (y.maxCoeff() - y.minCoeff()));
  const Vector bases = bases_of(y).cwiseMax(bases_of(y.reverse()).reverse());
  Numbers centres, heights, prominences, widths;
  for (Eigen::Index first = 1, last = 1; first + 1 < y.size(); first = ++last) {
    while (last + 2 < y.size() && y[last + 1] == y[first]) ++last;
    const auto top = (first + last) / 2;
    const double prominence = y[top] - bases[top];
    if (y[first - 1] >= y[top] || y[last + 1] >= y[top] || prominence < threshold) continue;
    const double level = std::max(y[top] - prominence / 2, bases[top]);
    const auto crossing = [&](int way) {
      auto at = top + way;
      while (y[at] > level) at += way;
      return std::lerp(x[at], x[at - way], (level - y[at]) / (y[at - way] - y[at]));
    };
    centres.push_back(x[top]);
    heights.push_back(y[top]);
    prominences.push_back(prominence);
    widths.push_back(std::abs(crossing(1) - crossing(-1)));
    require(centres.size() <= 5000, "there are over 5,000 peaks; raise min_prominence");
  }
  return {centres, heights, prominences, widths};
}

const Declare peaks_tool(
    find_peaks,
    {.name = "find_peaks",
     .discipline = "maths",
     .stage = Stage::Analysis,
     .description = "The local maxima of a spectrum or signal that stand out from their "
                    "surroundings, with full widths at half their prominence.",
     .inputs = {{"x", "abscissae"},
                {"y", "signal"},
                {"min_prominence", "positive_number", "", "By default, 5% of the range of y."}},
     .outputs = {{"centres", "peak_centres"},
                 {"heights", "number[]"},
                 {"prominences", "positive_number[]"},
                 {"widths", "positive_number[]"}},
     .example = R"({"x": [0, 1, 2, 3, 4, 5, 6], "y": [0, 2, 0.5, 1, 5, 1, 0]})"});

enum class Normalisation { Maximum, Range, Area, Standard };
constexpr auto names(Normalisation) { return std::array{"maximum", "min_max", "area", "z_score"}; }

Vector normalize(const Vector& y, Normalisation method, const std::optional<Vector>& x) {
  using enum Normalisation;
  require(x.has_value() == (method == Area), "give x for area, and only then");
  if (x) require_curve(*x, y);
  const Vector shifted = y.array() - (method == Range      ? y.minCoeff()
                                      : method == Standard ? y.mean()
                                                           : 0);
  const double scale = method == Area       ? std::abs(trapezoid_area(*x, y))
                       : method == Standard ? shifted.stableNorm() / std::sqrt(y.size() - 1)
                                            : shifted.cwiseAbs().maxCoeff();
  require(scale > 0 && (method != Standard || y.minCoeff() < y.maxCoeff()),
          "the signal has nothing to scale by");
  return shifted / scale;
}

const Declare normalize_tool(
    normalize,
    {.name = "normalize_signal",
     .discipline = "maths",
     .description =
         "Scales a signal or spectrum to a largest magnitude of 1, to the range 0 to 1, to "
         "unit area, or to z-scores by the sample standard deviation.",
     .inputs = {{"y", "signal"},
                {"method", "choice", "", "", R"({"default": "maximum"})"},
                {"x", "abscissae"}},
     .outputs = {{"y", "signal"}},
     .example = R"({"y": [1, 4, 2], "method": "min_max"})"});

std::tuple<Vector, Vector> subtract_baseline(const Vector& x, const Vector& y, int degree,
                                             const std::vector<std::array<double, 2>>& peaks) {
  require_curve(x, y);
  const Vector scaled = (x.array() - x.mean()) / (x.maxCoeff() - x.minCoeff());
  Matrix design = Matrix::Ones(x.size(), degree + 1);
  for (int power = 1; power <= degree; ++power)
    design.col(power) = design.col(power - 1).cwiseProduct(scaled);
  std::vector<int> kept;
  for (int at = 0; at < x.size(); ++at) {
    const auto covers = [&](auto ends) { return (x[at] - ends[0]) * (x[at] - ends[1]) <= 0; };
    if (std::ranges::none_of(peaks, covers)) kept.push_back(at);
  }
  const Vector baseline =
      design * linear_least_squares(design(kept, Eigen::placeholders::all), y(kept)).parameters;
  return {y - baseline, baseline};
}

const Declare baseline_tool(
    subtract_baseline,
    {.name = "subtract_baseline",
     .discipline = "maths",
     .description =
         "Removes a spectrum's background, or a signal's trend: a polynomial fitted to the "
         "points outside the peaks' ranges.",
     .inputs = {{"x", "abscissae"},
                {"y", "signal"},
                {"degree", "count", "", "", R"({"default": 1, "maximum": 10})"},
                {"peak_ranges", "interval[]", "", "Each is [from, to] in x; [] fits every point.",
                 R"({"maxItems": 200})"}},
     .outputs = {{"y", "signal"}, {"baseline", "signal"}},
     .example =
         R"({"x": [0, 1, 2, 3, 4], "y": [1, 1.5, 7, 2.5, 3], "peak_ranges": [[1.5, 2.5]]})"});

}  // namespace
}  // namespace orrery::toolkits
