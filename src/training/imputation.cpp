#include "training/imputation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace orrery::routing {
namespace {

// The values of z that are summed over.
constexpr std::array levels{-2.5, -2.0, -1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0, 2.5};
using LevelChances = std::array<double, levels.size()>;

struct Rasch {
  std::vector<double> skills;
  double spread = 1.5;

  double chance(std::size_t expert, double level) const {
    return 1 / (1 + std::exp(-skills[expert] - spread * level));
  }

  LevelChances posterior(const Case& question) const {
    LevelChances chances{};
    const auto asked = members(question.replied());
    for (std::size_t k = 0; k < levels.size(); ++k) {
      chances[k] = std::exp(-levels[k] * levels[k] / 2);
      for (const auto expert : asked) {
        const double right = chance(expert, levels[k]);
        chances[k] *= holds(question.right, expert) ? right : 1 - right;
      }
    }
    const double total = std::reduce(chances.begin(), chances.end());
    for (double& share : chances) share /= total;
    return chances;
  }
};

// Expectation-maximisation, with one damped Newton step for each parameter in a round.
Rasch fit_rasch(const Casebook& book) {
  constexpr int rounds = 60;
  const auto experts = book.experts.size();
  Rasch model{std::vector<double>(experts)};
  for (int round = 0; round < rounds; ++round) {
    // By expert, and last for the spread.
    std::vector<double> slope(experts + 1);
    std::vector<double> curvature(experts + 1, 1);
    for (const Case& question : book.cases) {
      const LevelChances shares = model.posterior(question);
      for (const auto expert : members(question.replied())) {
        for (std::size_t k = 0; k < levels.size(); ++k) {
          const double chance = model.chance(expert, levels[k]);
          const double error = shares[k] * (holds(question.right, expert) - chance);
          const double variance = shares[k] * chance * (1 - chance);
          slope[expert] += error;
          curvature[expert] += variance;
          slope[experts] += error * levels[k];
          curvature[experts] += variance * levels[k] * levels[k];
        }
      }
    }
    for (std::size_t i = 0; i < experts; ++i) model.skills[i] += slope[i] / curvature[i];
    model.spread = std::clamp(model.spread + slope[experts] / curvature[experts], 0.0, 5.0);
  }
  return model;
}

// How often two wrong answers to a question are the same.
double share_of_shared_errors(const Casebook& book) {
  double same = 0;
  double pairs = 1;
  for (const Case& question : book.cases) {
    const ExpertSet wrong = question.evidence.answered & ~question.right;
    for (const auto expert : members(wrong)) {
      same += std::popcount(question.evidence.opinions[expert].same & wrong) - 1;
      pairs += std::popcount(wrong) - 1;
    }
  }
  return same / pairs;
}

// Gives `question` the reply that `expert` gave to `donor`, in agreement with the experts of
// `same`.
void borrow(Case& question, const Case& donor, std::size_t expert, ExpertSet same) {
  const ExpertSet self = only_expert(expert);
  Evidence& evidence = question.evidence;
  question.imputed |= self;
  evidence.asked |= self;
  question.right |= donor.right & self;
  question.costs_usd[expert] = donor.costs_usd[expert];
  if (!holds(donor.evidence.answered, expert)) return;
  evidence.opinions[expert] = {0, donor.evidence.opinions[expert].cues, same | self,
                               evidence.answered & ~same};
  for (const auto other : members(evidence.answered)) {
    (holds(same, other) ? evidence.opinions[other].same : evidence.opinions[other].different) |=
        self;
  }
  evidence.answered |= self;
}

}  // namespace

void impute_replies(Casebook& book) {
  const Rasch model = fit_rasch(book);
  const double shared_errors = share_of_shared_errors(book);
  const std::vector<Case> bought = book.cases;
  std::vector<std::array<std::vector<const Case*>, 2>> donors(book.experts.size());  // wrong, right
  for (const Case& question : bought) {
    for (const auto expert : members(question.replied())) {
      donors[expert][holds(question.right, expert)].push_back(&question);
    }
  }
  std::mt19937 random;
  const auto happens = [&](double chance) { return std::bernoulli_distribution(chance)(random); };
  for (Case& question : book.cases) {
    const LevelChances shares = model.posterior(question);
    const double level = levels[std::discrete_distribution(shares.begin(), shares.end())(random)];
    for (std::size_t expert = 0; expert < book.experts.size(); ++expert) {
      if (holds(question.evidence.asked, expert)) continue;
      const bool drawn = happens(model.chance(expert, level));
      const bool is_right = donors[expert][drawn].empty() ? !drawn : drawn;
      const auto& alike = donors[expert][is_right];
      // A wrong answer may repeat another. More of them make that likelier, but they overlap.
      const auto wrong = members(question.evidence.answered & ~question.right);
      ExpertSet same = is_right ? question.right : 0;
      if (!is_right && happens(1 - std::pow(1 - shared_errors, std::sqrt(wrong.size())))) {
        same = question.evidence.opinions[wrong[random() % wrong.size()]].same;
      }
      borrow(question, *alike[random() % alike.size()], expert, same);
    }
  }
}

}  // namespace orrery::routing
