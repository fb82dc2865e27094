#include "policies/router_model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace orrery::routing {
namespace {

// So that a question or reply unlike any in training cannot make the router sure.
double bounded(double value) { return std::clamp(value, -4.0, 4.0); }

double dearness(const Router& router, std::size_t expert) {
  const double cost = router.experts[expert].cost_usd;
  double rank = 0;
  for (const auto& other : router.experts)
    rank += (cost > other.cost_usd) - (cost < other.cost_usd);
  return rank / double(router.experts.size());
}

void describe(Candidate& candidate, const Assessment& assessment, ExpertSet answered,
              std::size_t candidates) {
  double backing = 0;
  double opposition = 0;
  for (ExpertSet rest = answered; rest != 0; rest &= rest - 1) {
    const std::size_t expert = std::countr_zero(rest);
    (holds(candidate.backers, expert) ? backing : opposition) +=
        assessment.experts[expert].reliability;
  }
  const double backers = std::popcount(candidate.backers);
  const double voters = std::popcount(answered);
  const double accord = std::log(backers);
  const auto [length, numeric, breadth] = assessment.traits;
  candidate.features = {1,
                        backing / backers,
                        accord,
                        backing,
                        assessment.experts[candidate.speaker].reliability,
                        opposition / voters,
                        assessment.experts[candidate.speaker].dearness,
                        backers / voters,
                        std::log(voters),
                        std::log(double(candidates)),
                        numeric / 2,
                        numeric / 2 * accord,
                        breadth / 2,
                        breadth / 2 * accord};
}

std::optional<std::size_t> best_gate(const Stage& stage, const Move& move,
                                     const Assessment& assessment) {
  const Standing standing = standing_of(move.candidates, assessment);
  std::optional<std::size_t> best;
  double best_gain = move.asked == 0 ? -std::numeric_limits<double>::infinity() : 0;
  for (const Gate& gate : stage.gates) {
    const double gain = dot(gate_features(standing, assessment, gate.expert), gate.weights);
    if (gain <= best_gain) continue;
    best = gate.expert;
    best_gain = gain;
  }
  return best;
}

}  // namespace

Weights reply_features(const Router& router, const Evidence& evidence, std::size_t expert) {
  Weights features{1};
  for (std::size_t i = 0; i < evidence.traits.size(); ++i) {
    features.push_back(bounded(evidence.traits[i] - router.usual_traits[i]));
  }
  for (const auto& name : router.disciplines) features.push_back(name == evidence.discipline);
  const Cues& cues = evidence.opinions[expert].cues;
  for (std::size_t i = 0; i < cues.size(); ++i) {
    features.push_back(bounded(cues[i] - router.experts[expert].usual_cues[i]));
  }
  return features;
}

Assessment assess(const Router& router, const Evidence& evidence) {
  Assessment assessment;
  for (std::size_t expert = 0; expert < router.experts.size(); ++expert) {
    const Weights features = reply_features(router, evidence, expert);
    const Weights& weights = router.experts[expert].reliability;
    const auto first_cue = features.size() - Cues().size();
    const double aptitude = dot(std::span(features).first(first_cue), weights) - weights[0];
    assessment.experts.push_back(
        {aptitude, bounded(dot(features, weights)), features[first_cue], dearness(router, expert)});
    assessment.ease += aptitude / double(router.experts.size());
    std::copy_n(features.begin() + 1, assessment.traits.size(), assessment.traits.begin());
  }
  return assessment;
}

std::vector<Candidate> find_candidates(const Evidence& evidence, const Assessment& assessment,
                                       ExpertSet set) {
  const ExpertSet answered = set & evidence.answered;
  std::vector<Candidate> candidates;
  for (ExpertSet left = answered; left != 0; left &= ~candidates.back().backers) {
    const auto speaker = std::ranges::max(members(left), {}, [&](std::size_t expert) {
      return assessment.experts[expert].reliability;
    });
    const Opinion& opinion = evidence.opinions[speaker];
    const auto rival = std::ranges::find_if(candidates, [&](const Candidate& other) {
      return holds(opinion.different, other.speaker);
    });
    const auto contest = rival == candidates.end() ? candidates.size() : rival->contest;
    candidates.push_back({speaker, opinion.same & left, contest});
  }
  for (auto& candidate : candidates) describe(candidate, assessment, answered, candidates.size());
  return candidates;
}

std::vector<Candidate> weigh_candidates(const Evidence& evidence, const Assessment& assessment,
                                        ExpertSet set, const Weights& belief) {
  auto candidates = find_candidates(evidence, assessment, set);
  std::array<double, max_routed_experts> odds_in_contest{};
  for (auto& candidate : candidates) {
    double score = dot(candidate.features, belief);
    ExpertSet rest = set;
    for (std::size_t i = candidate_features; i < belief.size(); ++i, rest &= rest - 1) {
      if (holds(candidate.backers, std::countr_zero(rest))) score += belief[i];
    }
    candidate.chance = std::exp(std::clamp(score, -50.0, 50.0));
    odds_in_contest[candidate.contest] += candidate.chance;
  }
  for (auto& candidate : candidates) candidate.chance /= 1 + odds_in_contest[candidate.contest];
  std::ranges::sort(candidates, {}, [](auto& one) { return std::pair(-one.chance, one.speaker); });
  return candidates;
}

Standing standing_of(std::span<const Candidate> weighed, const Assessment& assessment) {
  if (weighed.empty()) return {};
  return {float(1 - weighed[0].chance), weighed.size() > 1 ? float(weighed[1].chance) : 0,
          float(assessment.experts[weighed[0].speaker].length)};
}

std::vector<std::size_t> reserves(const Router& router) {
  const auto cost = [&](std::size_t expert) { return router.experts[expert].cost_usd; };
  auto experts = members(only_expert(router.experts.size()) - 1);
  std::erase_if(experts, [&](auto expert) { return router.max_cost_usd == 0 && cost(expert) > 0; });
  std::ranges::stable_sort(experts, {}, [&](std::size_t expert) {
    return std::pair(cost(expert), -router.experts[expert].accuracy);
  });
  return experts;
}

std::vector<std::size_t> with_stand_ins(const Router& router, std::size_t wanted) {
  auto experts = reserves(router);
  std::erase_if(experts, [&](std::size_t expert) {
    return expert == wanted || router.experts[expert].cost_usd > router.experts[wanted].cost_usd;
  });
  std::ranges::stable_sort(experts, std::greater(),
                           [&](std::size_t expert) { return router.experts[expert].accuracy; });
  experts.insert(experts.begin(), wanted);
  return experts;
}

Move next_move(const Router& router, const Evidence& evidence) {
  const Assessment assessment = assess(router, evidence);
  Move move;
  // Hears the first of `experts` that is new and does not fail. False if there is none.
  const auto hear = [&](const std::vector<std::size_t>& experts) {
    if (std::popcount(move.asked & ~evidence.failed) >= router.max_calls) return false;
    for (const auto expert : experts) {
      if (holds(move.asked, expert)) continue;
      if (!holds(evidence.asked, expert)) {
        move.ask = expert;
        return false;
      }
      move.asked |= only_expert(expert);
      if (holds(evidence.failed, expert)) continue;
      const auto stage = router.stages.find(move.asked);
      move.candidates =
          weigh_candidates(evidence, assessment, move.asked,
                           stage == router.stages.end() ? router.belief : stage->second.belief);
      return true;
    }
    return false;
  };
  ExpertSet place = 0;  // in the plan, which knows nothing of stand-ins
  while (const auto wanted = best_gate(router.stages.at(place), move, assessment)) {
    place |= only_expert(*wanted);
    hear(with_stand_ins(router, *wanted));
    if (move.ask) return move;
  }
  while (move.candidates.empty() && hear(reserves(router))) {
  }
  return move;
}

}  // namespace orrery::routing
