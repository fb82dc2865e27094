#include <cmath>

#include "toolkits/common/numerics.hpp"

namespace orrery::toolkits {
namespace {

// Of a design whose columns have unit length, so that the parameters' units make no difference.
struct ScaledSystem {
  Vector scales;
  SingularSystem system;

  ScaledSystem(const Matrix& design, const Vector& lengths)
      : scales((lengths.array() > 0).select(lengths.cwiseInverse(), 1)),
        system(singular_system(design * scales.asDiagonal())) {}

  Vector solve(const Vector& observed, double damping) const {
    const auto values = system.values.array();
    const Vector along =
        (system.left.transpose() * observed).array() * values / (values.square() + damping);
    return scales.cwiseProduct(system.right.leftCols(along.size()) * along);
  }
};

Vector column_lengths(const Matrix& matrix) { return matrix.colwise().stableNorm(); }

ScaledSystem determined_system(const Matrix& design, double max_condition) {
  require(design.rows() >= design.cols(), "{} points cannot determine {} parameters", design.rows(),
          design.cols());
  ScaledSystem scaled(design, column_lengths(design));
  require(scaled.system.values.minCoeff() * max_condition > scaled.system.values[0],
          "the data do not determine every parameter: one has no effect, or others can mimic it");
  return scaled;
}

Fit fit_of(const ScaledSystem& scaled, const Vector& parameters, const Vector& residuals) {
  Fit fit{parameters, {}, residuals.squaredNorm()};
  if (const auto freedom = residuals.size() - parameters.size(); freedom > 0) {
    const Matrix root = scaled.scales.asDiagonal() * scaled.system.right *
                        scaled.system.values.cwiseInverse().asDiagonal();
    fit.covariance =
        product(root, root.transpose()) * (fit.residual_sum_of_squares / double(freedom));
  }
  return fit;
}

std::optional<Vector> attempt(const VectorFunction& function, const Vector& place) try {
  Vector values = function(place);
  return values.allFinite() ? std::optional(std::move(values)) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

// A parameter that passes through zero keeps a step that the function can feel.
Vector step_scales(const Vector& place, const Vector& guess) {
  const Vector floor = (guess.array() == 0).select(1, guess.cwiseAbs());
  return place.cwiseAbs().cwiseMax(1e-3 * floor);
}

struct Descent {
  Vector place;
  bool settled = false;
};

Descent descend(const VectorFunction& function, const Vector& guess, int max_steps) {
  Vector place = guess;
  Vector residuals = function(place);
  require(residuals.allFinite() && std::isfinite(residuals.squaredNorm()),
          "the model is undefined or too large at the first guess");
  Vector lengths = Vector::Zero(guess.size());
  double damping = 1e-3;
  for (int step = 0; step < max_steps; ++step) {
    const Matrix slopes = jacobian(function, place, step_scales(place, guess));
    lengths = column_lengths(slopes).cwiseMax(lengths / 2);
    const ScaledSystem scaled(slopes, lengths);
    for (;; damping *= 4) {
      const Vector change = scaled.solve(residuals, damping);
      const bool is_tiny = (change.array().abs() <= 1e-13 * place.array().abs()).all();
      if (damping > 1e16 || is_tiny) return {place, true};
      // No comparison could see so small a gain.
      const double gain = residuals.dot(slopes * change);
      if (damping < 1 && gain < 1e-15 * residuals.squaredNorm()) return {place - change, true};
      const auto trial = attempt(function, place - change);
      if (!trial || !(trial->squaredNorm() < residuals.squaredNorm())) continue;
      const bool is_flat = trial->squaredNorm() > (1 - 1e-14) * residuals.squaredNorm();
      place -= change;
      residuals = *trial;
      if (is_flat && damping < 1) return {place, true};
      break;
    }
    damping = std::max(damping / 8, 1e-24);
  }
  return {place, false};
}

}  // namespace

Matrix jacobian(const VectorFunction& function, const Vector& place, const Vector& scales) {
  Matrix slopes;
  for (Eigen::Index index = 0; index < place.size(); ++index) {
    const double step = 1e-6 * scales[index];
    const auto moved = [&](double by) {
      return attempt(function, place + by * Vector::Unit(place.size(), index));
    };
    const auto above = moved(step);
    const auto below = moved(-step);
    require(above || below, "the function is undefined around a point that the search reached");
    const Vector slope = (above ? *above : function(place)) - (below ? *below : function(place));
    if (index == 0) slopes.resize(slope.size(), place.size());
    slopes.col(index) = slope / (above && below ? 2 * step : step);
  }
  return slopes;
}

Fit linear_least_squares(const Matrix& design, const Vector& observed) {
  require(design.rows() == observed.size(), "there are {} points but {} observed values",
          design.rows(), observed.size());
  const auto scaled = determined_system(design, 1e12);
  const Vector parameters = scaled.solve(observed, 0);
  return fit_of(scaled, parameters, observed - design * parameters);
}

Vector reduce_residuals(const VectorFunction& residuals, const Vector& guess, int max_steps) {
  return descend(residuals, guess, max_steps).place;
}

Fit least_squares(const VectorFunction& residuals, const Vector& guess) {
  const auto [place, settled] = descend(residuals, guess, 1000);
  require(settled, "the fit did not converge; try a closer first guess");
  const Matrix slopes = jacobian(residuals, place, step_scales(place, guess));
  return fit_of(determined_system(slopes, 1e8), place, residuals(place));
}

}  // namespace orrery::toolkits
