#include "training/planner.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "training/regression.hpp"

namespace orrery::routing {
namespace {

constexpr std::size_t width = GateFeatures().size();
constexpr GateFeatures ridge{1e-6, 0.02, 1, 1, 1, 1, 1, 1};
constexpr double gate_noise = 0.3;  // of the gain on one question
constexpr int least_to_fit_a_gate = 20;
// In right answers. Even a free call takes time, so it must gain something.
constexpr double toll = 0.0005;

}  // namespace

Planner::Planner(const Beliefs& beliefs, Router base)
    : beliefs_(beliefs),
      cases_(beliefs.book().cases),
      base_(std::move(base)),
      reserves_(reserves(base_)) {}

// A failed call is free, but a stand-in may cost as much as it would have.
double Planner::cost_of(std::size_t index, std::size_t expert) const {
  const Case& question = cases_[index];
  return holds(question.evidence.failed, expert) ? base_.experts[expert].cost_usd
                                                 : question.costs_usd[expert];
}

// Those of a plan, and the stand-ins for any that failed.
ExpertSet Planner::heard(std::size_t index, ExpertSet planned) const {
  const ExpertSet failed = cases_[index].evidence.failed;
  for (const auto absent : members(planned & failed)) {
    for (const auto expert : with_stand_ins(base_, absent)) {
      if (holds(planned | failed, expert)) continue;
      planned |= only_expert(expert);
      break;
    }
  }
  return planned;
}

Planner::Value Planner::value_of_reserves(std::size_t index, ExpertSet asked) const {
  const Evidence& evidence = cases_[index].evidence;
  Value value;
  for (const auto expert : reserves_) {
    if (std::popcount(asked & ~evidence.failed) >= base_.max_calls) break;
    if (holds(asked, expert)) continue;
    asked |= only_expert(expert);
    value.cost_usd += float(cases_[index].costs_usd[expert]);
    if (!holds(evidence.answered, expert)) continue;
    value.accuracy = float(beliefs_.hindsight(index, expert));
    break;
  }
  return value;
}

Planner::Node& Planner::node(ExpertSet asked) {
  const auto [found, is_new] = nodes_.try_emplace(asked);
  Node& made = found->second;
  if (!is_new) return made;
  if (asked != 0) made.belief = beliefs_.fit_stage(asked);
  made.spots.resize(cases_.size());
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    const Evidence& evidence = cases_[i].evidence;
    Spot& spot = made.spots[i];
    const ExpertSet set = heard(i, asked);
    const auto candidates = weigh_candidates(evidence, beliefs_.assessment(i), set,
                                             set == asked ? made.belief : base_.belief);
    spot.standing = standing_of(candidates, beliefs_.assessment(i));
    if (!candidates.empty()) {
      spot.submitting.accuracy = float(beliefs_.hindsight(i, candidates.front().speaker));
    } else if (asked != 0) {
      spot.submitting = value_of_reserves(i, set);
    } else {
      // It never submits here. A baseline takes the question's hardness out of the first gates.
      for (const auto expert : members(evidence.answered)) {
        spot.submitting.accuracy =
            std::max(spot.submitting.accuracy, float(beliefs_.hindsight(i, expert)));
      }
    }
  }
  return made;
}

const Weights& Planner::inverse_gram(ExpertSet asked, std::size_t expert) {
  Node& here = node(asked);
  Weights& cached = here.inverse_grams[expert];
  if (!cached.empty()) return cached;
  std::array<double, width * width> gram{};
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    const auto x = gate_features(here.spots[i].standing, beliefs_.assessment(i), expert);
    for (std::size_t row = 0; row < width; ++row) {
      for (std::size_t column = 0; column < width; ++column)
        gram[row * width + column] += x[row] * x[column];
    }
  }
  for (std::size_t row = 0; row < width; ++row) gram[row * width + row] += ridge[row];
  return cached = inverse(gram, width);
}

Planner::Value Planner::value_of_asking(std::size_t index, const Node& there,
                                        std::size_t expert) const {
  const Value later = there.spots[index].best;
  return {later.accuracy, later.cost_usd + float(cost_of(index, expert))};
}

Planner::Option Planner::fit_gate(ExpertSet asked, std::size_t expert, double rate) {
  const Node& here = node(asked);
  const Node& there = node(asked | only_expert(expert));
  const auto features = [&](std::size_t i) {
    return gate_features(here.spots[i].standing, beliefs_.assessment(i), expert);
  };
  Option option{{expert}, &there};
  GateFeatures moments{};
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    const Value value = value_of_asking(i, there, expert);
    const double gain = value.worth(rate) - here.spots[i].submitting.worth(rate) - toll;
    const auto x = features(i);
    for (std::size_t k = 0; k < width; ++k) moments[k] += x[k] * gain;
  }
  const std::span solver = inverse_gram(asked, expert);
  auto& weights = option.gate.weights;
  for (std::size_t k = 0; k < width; ++k) weights[k] = dot(moments, solver.subspan(k * width));
  option.gains.resize(cases_.size());
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    option.gains[i] = dot(features(i), weights);
    option.promise += asked == 0 ? option.gains[i] : std::max(0.0, option.gains[i]);
  }
  return option;
}

// The gate that promises most overall gets a head start the size of the estimates' noise. Otherwise
// questions would scatter among experts that are as good as each other.
std::vector<Gate> Planner::choose(ExpertSet asked, std::vector<Option> options) {
  Node& here = node(asked);
  const auto favourite = std::ranges::max_element(options, {}, &Option::promise);
  std::vector<Gate> gates;
  for (Option& option : options) {
    const double handicap = &option == &*favourite ? 0 : gate_noise / std::sqrt(cases_.size());
    for (double& gain : option.gains) gain -= handicap;
    option.gate.weights[0] -= handicap;
    gates.push_back(option.gate);
  }
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    Spot& spot = here.spots[i];
    spot.next = -1;
    spot.best = spot.submitting;
    if (options.empty()) continue;
    const Option& best =
        *std::ranges::max_element(options, {}, [&](auto& one) { return one.gains[i]; });
    if (asked != 0 && best.gains[i] <= 0) continue;
    spot.next = std::int8_t(best.gate.expert);
    spot.best = value_of_asking(i, *best.there, best.gate.expert);
  }
  return gates;
}

Plan Planner::solve(const Graph& graph, double rate) {
  Graph whole = graph;
  for (const auto& [asked, nexts] : graph) {
    for (const auto expert : members(nexts)) whole.try_emplace(asked | only_expert(expert), 0);
  }
  Plan plan;
  // A superset is a larger number, so it comes first.
  for (const auto& [asked, nexts] : std::views::reverse(whole)) {
    std::vector<Option> options;
    for (const auto expert : members(nexts)) {
      if (asked != 0 && std::ssize(cases_) < least_to_fit_a_gate) break;
      options.push_back(fit_gate(asked, expert, rate));
    }
    plan.stages[asked] = {node(asked).belief, choose(asked, std::move(options))};
  }
  measure(plan);
  return plan;
}

void Planner::measure(Plan& plan) {
  constexpr double z = 1.645;
  constexpr double new_questions = 1000;
  const auto count = double(cases_.size());
  double squares = 0;
  // Only a question whose whole path was really bought shows what the plan costs.
  double witnessed = 0;
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    const Spot* spot = &node(0).spots[i];
    const double cost = spot->best.cost_usd;
    plan.accuracy += spot->best.accuracy / count;
    plan.cost_usd += cost / count;
    squares += cost * cost / count;
    ExpertSet asked = 0;
    for (; spot->next >= 0; spot = &node(asked).spots[i]) {
      ++plan.traffic[{asked, spot->next}];
      asked |= only_expert(spot->next);
    }
    witnessed += (asked & cases_[i].imputed) == 0;
  }
  const double variance = std::max(0.0, squares - plan.cost_usd * plan.cost_usd);
  plan.cost_bound_usd =
      plan.cost_usd + z * std::sqrt(variance * (1 / std::max(1.0, witnessed) + 1 / new_questions));
}

}  // namespace orrery::routing
