#include "training/planner.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "training/regression.hpp"

namespace orrery::routing {
namespace {

constexpr std::size_t width = GateFeatures().size();
constexpr GateFeatures ridge{1e-6, 0.02, 1, 1, 1, 1, 1, 1};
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
  return holds(question.evidence.asked & ~question.evidence.failed, expert)
             ? question.costs_usd[expert]
             : base_.experts[expert].cost_usd;
}

Planner::Value Planner::value_of_reserves(std::size_t index, ExpertSet asked) const {
  const Evidence& evidence = cases_[index].evidence;
  Value value;
  for (const auto expert : reserves_) {
    if (std::popcount(asked & ~evidence.failed) >= base_.max_calls) break;
    if (holds(asked, expert)) continue;
    asked |= only_expert(expert);
    value.cost_usd += float(cost_of(index, expert));
    const bool is_known = holds(evidence.asked, expert);
    if (is_known && !holds(evidence.answered, expert)) continue;
    value.accuracy =
        float(is_known ? beliefs_.hindsight(index, expert) : base_.experts[expert].accuracy);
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
    spot.known = (evidence.asked & asked) == asked;
    if (!spot.known) continue;
    ++made.known;
    const auto candidates = weigh_candidates(evidence, beliefs_.assessment(i), asked, made.belief);
    spot.standing = standing_of(candidates, beliefs_.assessment(i));
    if (!candidates.empty()) {
      spot.submitting.accuracy = float(beliefs_.hindsight(i, candidates.front().speaker));
    } else if (asked != 0) {
      spot.submitting = value_of_reserves(i, asked);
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
  const Node& there = node(asked | only_expert(expert));
  std::array<double, width * width> gram{};
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    if (!there.spots[i].known) continue;
    const auto x = gate_features(here.spots[i].standing, beliefs_.assessment(i), expert);
    for (std::size_t row = 0; row < width; ++row) {
      for (std::size_t column = 0; column < width; ++column)
        gram[row * width + column] += x[row] * x[column];
    }
  }
  for (std::size_t row = 0; row < width; ++row) gram[row * width + row] += ridge[row];
  return cached = inverse(gram, width);
}

// Also sends each question through the gate if it promises more than `best_gains` has.
Gate Planner::fit_gate(ExpertSet asked, std::size_t expert, double rate,
                       std::vector<double>& best_gains) {
  Node& here = node(asked);
  const Node& there = node(asked | only_expert(expert));
  const auto features = [&](std::size_t i) {
    return gate_features(here.spots[i].standing, beliefs_.assessment(i), expert);
  };
  const auto onward = [&](std::size_t i) {
    const Value later = there.spots[i].best;
    return Value{later.accuracy, later.cost_usd + float(cost_of(i, expert))};
  };
  const auto worth = [&](Value value) { return value.accuracy - rate * value.cost_usd; };

  GateFeatures moments{};
  double usual_cost = 0;
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    if (!there.spots[i].known) continue;
    const Value value = onward(i);
    const double gain = worth(value) - worth(here.spots[i].submitting) - toll;
    const auto x = features(i);
    for (std::size_t k = 0; k < width; ++k) moments[k] += x[k] * gain;
    usual_cost += value.cost_usd;
  }
  usual_cost /= there.known;
  Gate gate{expert};
  const std::span solver = inverse_gram(asked, expert);
  for (std::size_t k = 0; k < width; ++k) gate.weights[k] = dot(moments, solver.subspan(k * width));

  for (std::size_t i = 0; i < cases_.size(); ++i) {
    Spot& spot = here.spots[i];
    const double gain = dot(features(i), gate.weights);
    if (!spot.known || gain <= best_gains[i]) continue;
    best_gains[i] = gain;
    spot.next = std::int8_t(expert);
    // Where the reply was never bought, the prediction stands for it.
    spot.best = there.spots[i].known
                    ? onward(i)
                    : Value{float(worth(spot.submitting) + gain + toll + rate * usual_cost),
                            float(usual_cost)};
  }
  return gate;
}

Plan Planner::solve(const Graph& graph, double rate) {
  Graph whole = graph;
  for (const auto& [asked, nexts] : graph) {
    for (const auto expert : members(nexts)) whole.try_emplace(asked | only_expert(expert), 0);
  }
  Plan plan;
  // A superset is a larger number, so it comes first.
  for (auto entry = whole.rbegin(); entry != whole.rend(); ++entry) {
    const auto [asked, nexts] = *entry;
    Node& here = node(asked);
    Stage& stage = plan.stages[asked] = {here.belief};
    for (Spot& spot : here.spots) {
      spot.next = -1;
      spot.best = spot.submitting;
    }
    std::vector best_gains(cases_.size(), asked == 0 ? std::numeric_limits<double>::lowest() : 0);
    for (const auto expert : members(nexts)) {
      if (asked != 0 && node(asked | only_expert(expert)).known < least_to_fit_a_gate) continue;
      stage.gates.push_back(fit_gate(asked, expert, rate, best_gains));
    }
  }
  measure(plan);
  return plan;
}

void Planner::measure(Plan& plan) {
  constexpr double z = 1.645;
  constexpr double new_questions = 1000;
  const auto count = double(cases_.size());
  double squares = 0;
  double seen = 0;
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    const Spot* spot = &node(0).spots[i];
    const double cost = spot->best.cost_usd;
    plan.accuracy += spot->best.accuracy / count;
    plan.cost_usd += cost / count;
    squares += cost * cost / count;
    for (ExpertSet asked = 0; spot->known && spot->next >= 0; spot = &node(asked).spots[i]) {
      ++plan.traffic[{asked, spot->next}];
      asked |= only_expert(spot->next);
    }
    seen += spot->known;
  }
  const double variance = std::max(0.0, squares - plan.cost_usd * plan.cost_usd);
  plan.cost_bound_usd =
      plan.cost_usd + z * std::sqrt(variance * (1 / std::max(seen, 1.0) + 1 / new_questions));
}

}  // namespace orrery::routing
