#include "training/beliefs.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "base/error.hpp"
#include "training/regression.hpp"

namespace orrery::routing {
namespace {

constexpr std::size_t most_disciplines = 12;
constexpr int least_of_a_discipline = 8;

// The priors' precisions: 1 / variance of a weight.
struct Precisions {
  double intercept, feature, discipline;
};
constexpr Precisions shared_by_experts{0.3, 10, 4};
constexpr Precisions of_one_expert{1, 20, 8};
constexpr double general_belief = 3;
constexpr double stage_belief = 9;
constexpr double stage_backer = 4;
// The priors' means, which are zero where not given.
constexpr Cues expected_cue_weights{-0.2, -0.15, -0.2, 0.3, 0, 0.3};
constexpr Candidate::Features expected_belief{0, 0.5, 0.7, 0.05, 0.5, -0.3, 0.3};
// With this many, hindsight rests half on the grades.
constexpr double questions_to_trust_grades = 6000;

std::vector<std::string> common_disciplines(const Casebook& book) {
  std::map<std::string, int> counts;
  for (const Case& question : book.cases) ++counts[question.evidence.discipline];
  std::vector<std::string> names;
  for (const auto& [name, count] : counts) {
    if (!name.empty() && count >= least_of_a_discipline && counts.size() > 1) names.push_back(name);
  }
  std::ranges::stable_sort(names, std::greater(), [&](auto& name) { return counts[name]; });
  names.resize(std::min(names.size(), most_disciplines));
  return names;
}

template <std::size_t Size>
void update_mean(std::array<double, Size>& mean, const std::array<double, Size>& next,
                 double count) {
  for (std::size_t i = 0; i < Size; ++i) mean[i] += (next[i] - mean[i]) / count;
}

RoutedExpert measure_expert(const Casebook& book, std::size_t index) {
  RoutedExpert expert = book.experts[index];
  double replies = 0;
  double answers = 0;
  for (const Case& question : book.cases) {
    const Evidence& evidence = question.evidence;
    replies += !holds(evidence.failed, index);
    expert.accuracy += holds(question.right, index);
    expert.cost_usd += question.costs_usd[index];
    if (holds(evidence.answered, index)) {
      update_mean(expert.usual_cues, evidence.opinions[index].cues, ++answers);
    }
  }
  if (replies == 0) {
    throw bad_input("{} has no reply to any of these questions; choose the others with --expert",
                    book.names[index]);
  }
  expert.accuracy /= replies;
  expert.cost_usd /= replies;
  return expert;
}

Weights reply_precisions(const Router& router, Precisions precisions) {
  Weights all{precisions.intercept};
  all.insert(all.end(), Traits().size(), precisions.feature);
  all.insert(all.end(), router.disciplines.size(), precisions.discipline);
  all.insert(all.end(), Cues().size(), precisions.feature);
  return all;
}

// With a further feature for each of `named`: whether it backs the candidate.
void add_contests(Contests& contests, const Case& question, std::vector<Candidate> candidates,
                  std::span<const std::size_t> named) {
  std::ranges::sort(candidates, {}, [](auto& one) { return std::pair(one.contest, one.speaker); });
  std::array<double, candidate_features + max_routed_experts> row{};
  std::size_t contest = 0;
  for (const Candidate& candidate : candidates) {
    if (std::exchange(contest, candidate.contest) != candidate.contest) contests.end_contest();
    auto* end = std::ranges::copy(candidate.features, row.data()).out;
    for (const auto expert : named) *end++ = holds(candidate.backers, expert);
    contests.add_row({row.data(), end}, holds(question.right, candidate.speaker));
  }
  contests.end_contest();
}

}  // namespace

Beliefs::Beliefs(const Casebook& book)
    : book_(book), router_{.disciplines = common_disciplines(book), .tolerance = book.tolerance} {
  if (std::ranges::none_of(book.cases, &Case::right)) {
    throw bad_input(
        "no expert has a right answer to any of the {} questions, so there is nothing "
        "to fit a router on",
        book.cases.size());
  }
  double count = 0;
  for (const Case& one : book.cases)
    update_mean(router_.usual_traits, one.evidence.traits, ++count);
  for (std::size_t i = 0; i < book.experts.size(); ++i) {
    router_.experts.push_back(measure_expert(book, i));
  }
  fit_reliabilities();
  for (const Case& one : book.cases) assessments_.push_back(assess(router_, one.evidence));
  fit_general_belief();

  const ExpertSet all = only_expert(book.experts.size()) - 1;
  const Weights belief = fit_stage(all);
  const double trust_in_grades = count / (count + questions_to_trust_grades);
  for (std::size_t i = 0; i < book.cases.size(); ++i) {
    auto& chances = hindsight_.emplace_back(book.experts.size());
    for (const auto& one : weigh_candidates(book.cases[i].evidence, assessments_[i], all, belief)) {
      for (const auto backer : members(one.backers)) {
        chances[backer] =
            std::lerp(one.chance, holds(book.cases[i].right, backer), trust_in_grades);
      }
    }
  }
}

void Beliefs::fit_reliabilities() {
  const auto experts = router_.experts.size();
  Contests together;
  std::vector<Contests> apart(experts);
  for (const Case& question : book_.cases) {
    for (const auto expert : members(question.evidence.answered)) {
      Weights row = reply_features(router_, question.evidence, expert);
      apart[expert].add_row(row, holds(question.right, expert));
      apart[expert].end_contest();
      // Even together, each has an intercept of its own.
      for (std::size_t other = 0; other < experts; ++other) row.push_back(other == expert);
      together.add_row(row, holds(question.right, expert));
      together.end_contest();
    }
  }
  Weights precisions = reply_precisions(router_, shared_by_experts);
  const auto width = precisions.size();
  precisions.resize(width + experts, of_one_expert.intercept);
  Weights expected(precisions.size());
  std::ranges::copy(expected_cue_weights, &expected[width - Cues().size()]);
  const Weights shared = together.fit({expected, precisions});
  for (std::size_t expert = 0; expert < experts; ++expert) {
    Weights mean = shared;
    mean.resize(width);
    mean[0] += shared[width + expert];
    router_.experts[expert].reliability =
        apart[expert].fit({mean, reply_precisions(router_, of_one_expert)});
  }
}

// On random sets of experts, of the sizes that plans come to.
void Beliefs::fit_general_belief() {
  constexpr std::array<std::size_t, 8> sizes{1, 2, 2, 3, 3, 4, 5, max_routed_experts};
  std::mt19937 random;
  Contests contests;
  for (std::size_t i = 0; i < book_.cases.size(); ++i) {
    const Case& question = book_.cases[i];
    for (const auto size : sizes) {
      ExpertSet set = question.evidence.asked;
      for (auto left = members(set); left.size() > size; left = members(set)) {
        set &= ~only_expert(left[random() % left.size()]);
      }
      add_contests(contests, question, find_candidates(question.evidence, assessments_[i], set),
                   {});
    }
  }
  const Contests::Prior prior{{expected_belief.begin(), expected_belief.end()},
                              Weights(candidate_features, general_belief)};
  // The sets of one question are far from independent.
  router_.belief = contests.fit(prior, 1.6 / sizes.size());
}

Weights Beliefs::fit_stage(ExpertSet set) const {
  const auto named = members(set);
  Contests contests;
  for (std::size_t i = 0; i < book_.cases.size(); ++i) {
    const Case& question = book_.cases[i];
    add_contests(contests, question, find_candidates(question.evidence, assessments_[i], set),
                 named);
  }
  Contests::Prior prior{router_.belief, Weights(candidate_features, stage_belief)};
  prior.precision[0] = 1;
  prior.mean.resize(candidate_features + named.size());
  prior.precision.resize(prior.mean.size(), stage_backer);
  return contests.fit(prior);
}

}  // namespace orrery::routing
