#include "training/regression.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>

namespace orrery::routing {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

Eigen::Map<const VectorXd> view(const std::vector<double>& numbers) {
  return {numbers.data(), std::ssize(numbers)};
}

}  // namespace

void Contests::add_row(std::span<const double> features, bool is_right) {
  features_.insert(features_.end(), features.begin(), features.end());
  wins_.push_back(is_right ? 1 : 0);
}

void Contests::end_contest() {
  const auto rows = std::span(wins_).subspan(starts_.back());
  if (rows.empty()) return;
  const double winners = std::max(1.0, std::reduce(rows.begin(), rows.end()));
  for (double& win : rows) win /= winners;
  starts_.push_back(std::ssize(wins_));
}

// Newton's method, with steps halved until they help.
std::vector<double> Contests::fit(const Prior& prior, double weight) const {
  constexpr int most_steps = 50;
  constexpr double enough = 0.05;  // in log posterior, still to be gained
  if (wins_.empty()) return prior.mean;
  const auto contests = std::ssize(starts_) - 1;
  const Eigen::Map<const MatrixXd> x(features_.data(), std::ssize(prior.mean), std::ssize(wins_));
  const auto precision = view(prior.precision);

  VectorXd chances;
  const auto log_posterior = [&](const VectorXd& w) {
    chances = x.transpose() * w;
    double sum = chances.dot(view(wins_));
    for (std::ptrdiff_t i = 0; i < contests; ++i) {
      const std::span scores(chances.data() + starts_[i], chances.data() + starts_[i + 1]);
      const double top = std::max(0.0, std::ranges::max(scores));
      double total = std::exp(-top);
      for (double& score : scores) total += score = std::exp(score - top);
      for (double& score : scores) score /= total;
      sum -= top + std::log(total);
    }
    return weight * sum - (w - view(prior.mean)).cwiseAbs2().dot(precision) / 2;
  };

  VectorXd w = view(prior.mean);
  double best = log_posterior(w);
  MatrixXd expected(x.rows(), x.cols());
  for (int steps = 0; steps < most_steps; ++steps) {
    // The curvature is the sum over rows of p x (x - the contest's mean of x)'.
    for (std::ptrdiff_t i = 0; i < contests; ++i) {
      const auto first = starts_[i];
      expected.col(first) = chances[first] * x.col(first);
      for (auto row = first + 1; row < starts_[i + 1]; ++row) {
        expected.col(first) += chances[row] * x.col(row);
      }
      for (auto row = starts_[i + 1] - 1; row >= first; --row) {
        expected.col(row) = weight * chances[row] * (x.col(row) - expected.col(first));
      }
    }
    MatrixXd curvature = precision.asDiagonal();
    curvature.triangularView<Eigen::Lower>() += expected * x.transpose();
    const VectorXd slope =
        weight * (x * (view(wins_) - chances)) - precision.cwiseProduct(w - view(prior.mean));
    VectorXd step = curvature.llt().solve(slope);
    if (step.dot(slope) / 2 < enough) {
      w += step;
      break;
    }
    double reached = 0;
    while ((reached = log_posterior(w + step)) < best) step /= 2;
    w += step;
    best = reached;
  }
  return {w.begin(), w.end()};
}

std::vector<double> inverse(std::span<const double> matrix, std::size_t size) {
  const auto rows = static_cast<Eigen::Index>(size);
  const MatrixXd given = Eigen::Map<const MatrixXd>(matrix.data(), rows, rows);
  const MatrixXd result = given.llt().solve(MatrixXd::Identity(rows, rows));
  return {result.data(), result.data() + result.size()};
}

}  // namespace orrery::routing
