#pragma once

#include <map>
#include <optional>

#include "policies/router_evidence.hpp"

// A fitted router, and the arithmetic that fitting and playing share. It has three layers:
//   1. Reliability. A reply's log-odds of being right are linear in the question and its cues.
//   2. Belief. Equal answers form a candidate, whose score s is linear in who backs and opposes it.
//      Among candidates that exclude each other, P(right) = exp(s) / (1 + sum of exp(s)).
//   3. Plan. For each set of experts asked, linear gates predict what asking one more will gain in
//      accuracy, less its price. The best gate above zero is taken; otherwise it submits.
namespace orrery::routing {

using Weights = std::vector<double>;

struct RoutedExpert {
  std::string name;   // without "recorded/", so that a recording and its source are one pool
  std::string model;  // what its provider calls it; empty for a recording
  double input_price = 0;
  double output_price = 0;
  double accuracy = 0;  // of the replies that it gave
  double cost_usd = 0;  // of a mean call
  Cues usual_cues{};
  Weights reliability;  // on reply_features
};

// Doubt, its square, the runner-up's chance, and how hard the question is for this expert and for
// all of them, among others.
using GateFeatures = std::array<double, 8>;

struct Gate {
  std::size_t expert = 0;
  GateFeatures weights{};
};

// What to believe and do once a set of experts has been asked.
struct Stage {
  Weights belief;  // on a candidate's features, then one for each expert of the set that backs it
  std::vector<Gate> gates;
};

struct Router {
  std::vector<RoutedExpert> experts;
  std::vector<std::string> disciplines;  // any other counts as an average one
  Traits usual_traits{};
  double tolerance = 0;
  double max_cost_usd = 0;  // the cap that it was fitted to
  int max_calls = 0;        // failed calls are not counted
  Weights belief;           // for a set of experts without a stage
  std::map<ExpertSet, Stage> stages;
};

// 1, the traits, the disciplines, and last the cues, each against what is usual.
Weights reply_features(const Router& router, const Evidence& evidence, std::size_t expert);

// The first layer's view of one question.
struct Assessment {
  struct Expert {
    double aptitude = 0;     // how much the question raises its log-odds
    double reliability = 0;  // the log-odds of its reply
    double length = 0;       // of its reply, against the usual
    double dearness = 0;     // its rank by cost, from -1 to 1
  };
  Traits traits{};
  double ease = 0;  // the mean aptitude
  std::vector<Expert> experts;
};
Assessment assess(const Router& router, const Evidence& evidence);

struct Candidate {
  using Features = std::array<double, 14>;
  std::size_t speaker = 0;  // the most reliable of its backers
  ExpertSet backers = 0;
  std::size_t contest = 0;  // shared by candidates that exclude each other
  Features features{};
  double chance = 0;
};
inline constexpr std::size_t candidate_features = std::tuple_size_v<Candidate::Features>;

// The different answers that the experts of `set` gave.
std::vector<Candidate> find_candidates(const Evidence& evidence, const Assessment& assessment,
                                       ExpertSet set);
// The same with their chances, the likeliest first.
std::vector<Candidate> weigh_candidates(const Evidence& evidence, const Assessment& assessment,
                                        ExpertSet set, const Weights& belief);

// What gates need to know of the candidates.
struct Standing {
  float doubt = 1;
  float runner_up = 0;
  float length = 0;
};
Standing standing_of(std::span<const Candidate> weighed, const Assessment& assessment);

inline GateFeatures gate_features(Standing standing, const Assessment& assessment,
                                  std::size_t next) {
  const double doubt = standing.doubt;
  return {1,
          doubt,
          doubt * doubt,
          standing.runner_up,
          doubt * (assessment.experts[next].aptitude - assessment.ease) / 2,
          doubt * assessment.ease / 2,
          assessment.traits[0] / 10,
          standing.length / 10};
}

inline double dot(std::span<const double> features, std::span<const double> weights) {
  double sum = 0;
  for (std::size_t i = 0; i < features.size(); ++i) sum += features[i] * weights[i];
  return sum;
}

// Whom to try when the plan ends without an answer: cheapest first, and under a cap of zero only
// those that are free.
std::vector<std::size_t> reserves(const Router& router);

// The expert itself, and then those that may take its place.
std::vector<std::size_t> with_stand_ins(const Router& router, std::size_t wanted);

struct Move {
  std::optional<std::size_t> ask;     // if unset, the episode ends
  ExpertSet asked = 0;                // on the way here
  std::vector<Candidate> candidates;  // the likeliest first
};

// Follows the plan through what `evidence` has, to its end or to an expert that is yet to be asked.
// The place of one that failed goes to the most accurate that costs no more.
Move next_move(const Router& router, const Evidence& evidence);

}  // namespace orrery::routing
