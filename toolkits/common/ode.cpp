#include <cmath>

#include "toolkits/common/lapack.hpp"
#include "toolkits/common/numerics.hpp"

// Dormand and Prince's 5(4) pair (J. Comput. Appl. Math. 6, 19), until a stiff method takes far
// longer steps: extrapolated linearly implicit Euler (Hairer and Wanner, Solving ODEs II, IV.9).
namespace orrery::toolkits {
namespace {

constexpr double tolerance = 1e-10;
// A pulse shorter than a fraction of the longest step could be missed.
constexpr int min_steps = 200;
constexpr double max_stepping_work = 2e8;

constexpr std::array nodes{0.0, 0.2, 0.3, 0.8, 8.0 / 9, 1.0, 1.0};
constexpr std::array<std::array<double, 6>, 7> tableau{{
    {},
    {0.2},
    {3.0 / 40, 9.0 / 40},
    {44.0 / 45, -56.0 / 15, 32.0 / 9},
    {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
    {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
    {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
}};
constexpr std::array error_weights{71.0 / 57600,      0.0,        -71.0 / 16695, 71.0 / 1920,
                                   -17253.0 / 339200, 22.0 / 525, -1.0 / 40};

struct Step {
  Vector state;
  Vector slope;
  Vector error;
};

class Integrator {
 public:
  // `floors` are the shares of its peak below which each variable's error is let go.
  Integrator(const OdeProblem& problem, Eigen::ArrayXd floors)
      : problem_(problem),
        floors_(std::move(floors)),
        time_(problem.times[0]),
        longest_((problem.times[problem.times.size() - 1] - time_) / min_steps),
        length_(longest_ / 100),
        state_(problem.initial),
        slope_(slope_at(time_, state_)),
        peaks_(state_.cwiseAbs()) {
    require(state_.allFinite() && slope_.allFinite(),
            "the derivative is undefined or infinite at the start");
    if (problem.event) event_ = problem.event(time_, state_);
  }

  // False if an event stops it first, or a variable has regrown.
  bool advance_to(double target, OdeSolution& solution) {
    require((target - time_) * longest_ >= 0, "the times must not turn back");
    while (time_ != target) {
      if (!is_stiff_ && ++attempts_ % 500 == 0) try_stiff_method(target);
      const bool arrives = std::abs(length_) >= std::abs(target - time_);
      const double length = arrives ? target - time_ : length_;
      Step step = step_by(length);
      const double error = relative_error(step);
      if (!arrives || !(error <= 1)) adapt(length, error);
      if (!(error <= 1)) continue;
      if (const auto turn = problem_.event ? event_turn(step, length) : std::nullopt) {
        length_ = *turn;
        continue;
      }
      if (problem_.event && note_event(step, length, solution)) return false;
      if (note_regrowth(step, length)) return false;
      // Tiny steps lead both past a jump in the derivative and up to a pole, where it keeps
      // growing.
      if (std::abs(length_) > 1e-9 * std::min(std::abs(time_), 1e3 * std::abs(longest_)))
        steepening_ = 0;
      steepening_ += step.slope.norm() > 1.01 * slope_.norm();
      time_ = arrives ? target : time_ + length;
      state_ = std::move(step.state);
      slope_ = std::move(step.slope);
      peaks_ = peaks_.cwiseMax(state_.cwiseAbs());
    }
    return true;
  }

  const Vector& state() const { return state_; }
  // Without those that proved too high.
  const Eigen::ArrayXd& floors() const { return floors_; }

 private:
  Vector slope_at(double time, const Vector& state) {
    work_ += 20 + double(state.size());
    Vector slope = problem_.derivative(time, state);
    require(slope.size() == state.size(), "there are {} derivatives for {} variables", slope.size(),
            state.size());
    return slope;
  }

  Step step_by(double length) { return is_stiff_ ? stiff_step(length) : explicit_step(length); }

  Step explicit_step(double length) {
    std::array<Vector, 7> slopes{slope_};
    Step step{.error = length * error_weights[0] * slope_};
    for (std::size_t stage = 1; stage < slopes.size(); ++stage) {
      step.state = state_;
      for (std::size_t earlier = 0; earlier < stage; ++earlier) {
        step.state += length * tableau[stage][earlier] * slopes[earlier];
      }
      slopes[stage] = slope_at(time_ + nodes[stage] * length, step.state);
      step.error += length * error_weights[stage] * slopes[stage];
    }
    step.slope = std::move(slopes.back());
    return step;
  }

  Step stiff_step(double length) {
    const auto size = state_.size();
    Matrix slopes(size, size);
    for (Eigen::Index index = 0; index < size; ++index) {
      const double scale = std::max(std::abs(state_[index]), 1e-5 * peaks_[index]);
      const double nudge = 1e-8 * (scale > 0 ? scale : 1);
      slopes.col(index) =
          (slope_at(time_, state_ + nudge * Vector::Unit(size, index)) - slope_) / nudge;
    }
    const Vector drift = (slope_at(time_ + 1e-5 * length, state_) - slope_) / (1e-5 * length);
    if (!(length * slopes).allFinite()) return {state_, slope_, Vector::Constant(size, NAN)};
    work_ += std::pow(size, 3) / 100;
    constexpr int order = 6;
    // The change over the step, and beside it the slopes at its two ends, as the substeps see them.
    std::array<Matrix, order> table;
    for (int row = 0; row < order; ++row) {
      const int parts = row + 2;
      const double part = length / parts;
      const LuFactors<double> factors(Matrix::Identity(size, size) - part * slopes);
      table[row].setZero(size, 3);
      auto change = table[row].col(0);
      for (int index = 0; index < parts; ++index) {
        const Vector slope = index == 0 ? slope_ : slope_at(time_ + index * part, state_ + change);
        const Vector increment = factors.solve(part * (slope + part * drift));
        change += increment;
        if (index == 1) table[row].col(1) = increment / part;
        table[row].col(2) = increment / part;
      }
      for (int lower = row - 1; lower >= 0; --lower) {
        table[lower] =
            table[lower + 1] + (table[lower + 1] - table[lower]) * (lower + 2) / (row - lower);
      }
    }
    Step step{state_ + table[0].col(0)};
    step.slope = slope_at(time_ + length, step.state);
    // A jump of the derivative near either end escapes the extrapolation, and shows only here.
    const LuFactors<double> filter(Matrix::Identity(size, size) - length * slopes);
    const auto missed = [&](const Vector& mismatch) -> Vector {
      return filter.solve(1e-3 * length * mismatch).cwiseAbs();
    };
    step.error = (table[0] - table[1]).col(0).cwiseAbs() + missed(table[0].col(1) - slope_) +
                 missed(table[0].col(2) - step.slope);
    return step;
  }

  // Each variable is judged on its own scale, so that units make no difference. The floors are what
  // rounding does to it, to the time, and to a variable that begins at zero and may stay there.
  double relative_error(const Step& step) const {
    if (!step.slope.allFinite() || !step.state.allFinite() || !step.error.allFinite()) return NAN;
    const auto allowed =
        tolerance * state_.array().abs().max(step.state.array().abs()) + floors_ * peaks_.array() +
        1e-14 * std::abs(time_) * step.slope.array().abs() +
        (problem_.initial.array() == 0).cast<double>() * (1e-19 * peaks_.maxCoeff()) + 1e-290;
    return (step.error.array().abs() / allowed).maxCoeff();
  }

  void adapt(double length, double error) {
    length_ =
        length * (std::isnan(error) ? 0.2 : std::clamp(0.9 * std::pow(error, -0.2), 0.2, 5.0));
    if (std::abs(length_) > std::abs(longest_)) length_ = longest_;
    require(steepening_ < 20 && time_ + length_ != time_,
            "the solution blows up, or ceases to be defined, near {:.8g}", time_);
    require(work_ < max_stepping_work,
            "it takes too many steps to get beyond {:g}; shorten the range", time_);
  }

  void try_stiff_method(double target) {
    const double length = 10 * length_;
    if (state_.size() > 200 || std::abs(length) > std::abs(target - time_)) return;
    is_stiff_ = relative_error(stiff_step(length)) <= 1;
  }

  // A variable that sinks to its floor and comes back by itself has grown from nothing but error.
  bool note_regrowth(const Step& step, double length) {
    const auto sizes = state_.array().abs().max(step.state.array().abs());
    sunk_ = sunk_ || sizes < 1e4 * floors_ * peaks_.array();
    if (!(sunk_ && sizes > 1e-8 * peaks_.array()).any()) return false;
    const Vector driven = slope_at(time_ + length, sunk_.select(0, step.state));
    const bool by_itself =
        (!sunk_ || driven.array().abs() <= 1e-3 * step.slope.array().abs()).all() &&
        (sunk_ && step.slope.array() * step.state.array() * length > 0).any();
    if (by_itself) floors_ = sunk_.select(0, floors_);
    sunk_ = sunk_ && sizes <= 1e-8 * peaks_.array();
    return by_itself;
  }

  // How far into the step the event is furthest past zero, if it crosses twice within it.
  std::optional<double> event_turn(const Step& step, double length) {
    const auto event_at = [&](double s) {
      // Hermite's cubic
      const Vector bulge =
          (1 - 2 * s) * (step.state - state_) + length * ((s - 1) * slope_ + s * step.slope);
      return problem_.event(time_ + s * length,
                            (1 - s) * state_ + s * step.state + s * (s - 1) * bulge);
    };
    const double middle = event_at(0.5), end = event_at(1);
    const double vertex = 0.5 - (end - event_) / (4 * (end - 2 * middle + event_));
    const bool dips =
        event_ * end > 0 && vertex > 0.01 && vertex < 0.99 && event_ * event_at(vertex) < 0;
    return dips ? std::optional(vertex * length) : std::nullopt;
  }

  // True if the solution ends here.
  bool note_event(const Step& step, double length, OdeSolution& solution) {
    const double after = problem_.event(time_ + length, step.state);
    require(!std::isnan(after), "the event is undefined near {:g}", time_);
    const double before = std::exchange(event_, after);
    if (before == 0 || (after != 0 && (before > 0) == (after > 0))) return false;
    const auto event_after = [&](double by) {
      return by == 0        ? before
             : by == length ? after
                            : problem_.event(time_ + by, step_by(by).state);
    };
    const double by = sign_change(event_after, 0, length).value_or(SignChange{length}).place;
    solution.event_times.push_back(time_ + by);
    solution.event_states.push_back(step_by(by).state);
    return problem_.stops_at_event;
  }

  const OdeProblem& problem_;
  Eigen::ArrayXd floors_;
  Eigen::ArrayX<bool> sunk_ = Eigen::ArrayX<bool>::Zero(floors_.size());
  double work_ = 0;
  double time_;
  double longest_;
  double length_;
  Vector state_;
  Vector slope_;
  Vector peaks_;
  double event_ = 0;
  int attempts_ = 0;
  int steepening_ = 0;
  bool is_stiff_ = false;
};

}  // namespace

OdeSolution solve_ode(const OdeProblem& problem) {
  require(problem.times.size() > 0 && problem.initial.size() > 0, "there is nothing to solve");
  require(problem.times.allFinite(), "the times must be finite");
  Eigen::ArrayXd floors = Eigen::ArrayXd::Constant(problem.initial.size(), 1e-15);
  for (int attempt = 0;; ++attempt) {
    Integrator integrator(problem, floors);
    OdeSolution solution{Matrix(problem.times.size(), problem.initial.size())};
    Eigen::Index row = 0;
    for (; row < problem.times.size() && integrator.advance_to(problem.times[row], solution);
         ++row) {
      solution.states.row(row) = integrator.state();
    }
    solution.states.conservativeResize(row, Eigen::NoChange);
    if ((integrator.floors() == floors).all()) return solution;
    floors = integrator.floors() * (attempt < 3 ? 1 : 0);
  }
}

Matrix solve_ode(const Derivative& derivative, const Vector& initial, const Vector& times) {
  return solve_ode({derivative, initial, times}).states;
}

}  // namespace orrery::toolkits
