#pragma once

#include "episode/episode.hpp"
#include "evaluation/report.hpp"
#include "training/fit_router.hpp"

// Accuracy against cost, for every method that a pool's replies can be replayed through.
namespace orrery::routing {

struct CurvePoint {
  enum class Kind { Router, OneShot, Single, Vote, Cascade, Oracle };
  Kind kind = Kind::Single;
  std::string label;  // short
  std::vector<std::string> experts;
  std::optional<double> max_cost_usd;
  Score score;
  PairedDifference gain;  // over the best expert
};
constexpr auto names(CurvePoint::Kind) {
  return std::array{"router", "one-shot", "single", "vote", "cascade", "oracle"};
}

struct Curve {
  std::string dataset;
  std::size_t training_questions = 0;
  std::size_t test_questions = 0;
  std::size_t left_out = 0;  // further test questions, which lack a reply
  std::string best_expert;   // on the training questions
  std::vector<CurvePoint> points;
};

// Every choice is made on `train`, and every score is on `test`. `profiled` has the episode behind
// each test case by its id, and `context` the roster; no model is called. A missing reply is no
// wrong answer, so a test case that lacks one is left out, for every method alike.
Curve trace_curve(const Casebook& train, const Casebook& test,
                  const std::map<std::string, State>& profiled, const Context& context);

Report report_curve(const Curve& curve);

// A picture that follows the reader's light or dark theme.
std::string to_svg(const Curve& curve);

}  // namespace orrery::routing
