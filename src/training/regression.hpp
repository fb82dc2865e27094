#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace orrery::routing {

// Contests, in each of which one row is right, or none is. A row with features x is right with
// probability exp(w.x) / (1 + the contest's sum of exp(w.x)): McFadden's conditional logit. With
// one row to a contest it is logistic regression.
class Contests {
 public:
  void add_row(std::span<const double> features, bool is_right);
  // Rows that are all right share the win.
  void end_contest();

  // Independent normal beliefs about the weights. Every precision is above zero.
  struct Prior {
    std::vector<double> mean;
    std::vector<double> precision;
  };
  // The most probable weights, where a contest counts as `weight` observations.
  std::vector<double> fit(const Prior& prior, double weight = 1) const;

 private:
  std::vector<double> features_;
  std::vector<double> wins_;
  std::vector<std::ptrdiff_t> starts_{0};
};

// Of a symmetric positive definite matrix of `size` rows.
std::vector<double> inverse(std::span<const double> matrix, std::size_t size);

}  // namespace orrery::routing
