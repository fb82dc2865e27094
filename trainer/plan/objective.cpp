#include "plan/objective.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "plan/error.hpp"

namespace orrery::trainer {
namespace {

// Items with equal keys, in order of first appearance. An item with an empty key stays alone.
template <class Item, class Key>
std::vector<std::vector<Item>> gather_by(const std::vector<Item>& items, Key key_of) {
  std::vector<std::vector<Item>> groups;
  std::map<std::string, std::size_t> places;
  for (const auto& item : items) {
    const std::string key = key_of(item);
    const auto place =
        key.empty() ? groups.size() : places.emplace(key, groups.size()).first->second;
    if (place == groups.size()) groups.emplace_back();
    groups[place].push_back(item);
  }
  return groups;
}

// std::shuffle differs between standard libraries.
template <class Item>
void shuffle_portably(std::vector<Item>& items, std::mt19937_64& random) {
  for (auto left = items.size(); left > 1; --left)
    std::swap(items[left - 1], items[random() % left]);
}

double target_count(const Batch& members) {
  std::size_t count = 0;
  for (const auto& member : members) count += member.sample->targets.size();
  return static_cast<double>(count);
}

double return_of(const Batch& episode, const Job& job) {
  const auto& first = *episode.front().sample;
  for (const auto& turn : episode) {
    if (turn.sample->reward == first.reward) continue;
    throw refuse("{}, lines {} and {}: turns of one trajectory have different returns",
                 job.samples.string(), first.line, turn.sample->line);
  }
  return *first.reward;
}

// Gives a group's members their advantages, and weights that add up to one for each episode.
// Empty if the returns are all equal.
Batch compare_returns(const Batch& group, const Job& job) {
  const bool grpo = job.objective == Objective::Grpo;
  const auto episodes =
      gather_by(group, [&](auto& turn) { return grpo ? turn.sample->trajectory : ""; });
  const auto count = static_cast<double>(episodes.size());
  double mean = 0, variance = 0;
  for (const auto& episode : episodes) mean += return_of(episode, job) / count;
  for (const auto& episode : episodes)
    variance += std::pow(return_of(episode, job) - mean, 2) / count;
  // Normalising would blow rounding errors up to a full signal.
  if (std::sqrt(variance) <= 1e-12 * std::max(1.0, std::abs(mean))) return {};

  Batch members;
  for (const auto& episode : episodes) {
    const auto advantage = (return_of(episode, job) - mean) / (grpo ? std::sqrt(variance) : 1);
    const auto weight = 1 / std::max(target_count(episode), 1.0);
    for (const auto& turn : episode) members.push_back({turn.sample, advantage, weight});
  }
  return members;
}

Batch normalised(Batch batch, Objective objective) {
  double weight = 0, square = 0;
  for (const auto& member : batch) {
    weight += member.weight * static_cast<double>(member.sample->targets.size());
    square += std::pow(member.advantage, 2) / static_cast<double>(batch.size());
  }
  for (auto& member : batch) {
    member.weight /= weight;
    // A batch holds whole groups, so its advantages have a mean of zero already.
    if (objective == Objective::Reinforce && square > 0) member.advantage /= std::sqrt(square);
  }
  return batch;
}

std::vector<Batch> draw_steps(const std::vector<Batch>& groups, const Job& job) {
  auto trees = gather_by(groups, [](const Batch& group) { return group.front().sample->tree; });
  std::mt19937_64 random(job.seed);
  std::vector<Batch> steps;
  for (std::int64_t epoch = 0; epoch < job.epochs; ++epoch) {
    shuffle_portably(trees, random);
    Batch batch;
    const auto close = [&] {
      steps.push_back(normalised(std::exchange(batch, {}), job.objective));
    };
    for (const auto& tree : trees) {
      for (const auto& group : tree) {
        batch.insert(batch.end(), group.begin(), group.end());
        if (std::ssize(batch) >= job.batch_size) close();
      }
    }
    if (!batch.empty()) close();
  }
  return steps;
}

}  // namespace

Lessons plan_lessons(const Job& job, const Samples& samples) {
  const bool compared = job.objective != Objective::Sft;
  Lessons lessons;
  Batch scored;
  for (const auto& sample : samples.all) {
    if (sample.reward || !compared) scored.push_back({&sample});
  }
  lessons.unscored = std::ssize(samples.all) - std::ssize(scored);

  const auto all_groups = gather_by(scored, [](const Member& one) { return one.sample->group; });
  std::vector<Batch> groups;
  for (const auto& group : all_groups) {
    auto members = compared ? compare_returns(group, job) : group;
    if (members.empty()) {
      lessons.tied += std::ssize(group);
      lessons.tied_group_share += 1 / static_cast<double>(all_groups.size());
    }
    // Only now: a sample that is too long still tells how good its siblings are.
    lessons.too_long += static_cast<std::int64_t>(
        std::erase_if(members, [](const Member& one) { return one.sample->too_long(); }));
    lessons.members.insert(lessons.members.end(), members.begin(), members.end());
    if (!members.empty()) groups.push_back(std::move(members));
  }
  lessons.steps = draw_steps(groups, job);
  return lessons;
}

TokenLoss token_loss(const Job& job, double advantage, Likelihood likelihood) {
  if (job.objective == Objective::Sft) return {.loss = -likelihood.now, .slope = -1};
  const auto ratio = std::exp(likelihood.now - likelihood.old);
  const auto gain = ratio * advantage;
  const auto capped = std::clamp(ratio, 1 - job.clip, 1 + job.clip) * advantage;
  const bool clipped = capped < gain;
  // This estimate of the KL divergence is never negative, and is flat where the policies agree.
  const auto gap = job.kl > 0 ? likelihood.reference - likelihood.now : 0;
  const auto kl = std::expm1(gap) - gap;
  return {.loss = job.kl * kl - (clipped ? capped : gain),
          .slope = -job.kl * std::expm1(gap) - (clipped ? 0 : gain),
          .kl = kl,
          .clipped = clipped};
}

}  // namespace orrery::trainer
