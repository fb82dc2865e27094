#include "search/funding.hpp"

#include <algorithm>

namespace orrery {
namespace {

double most_for_a_call_usd(const ModelPointer& model) {
  constexpr std::int64_t long_prompt_tokens = 4000;
  if (!model || model->spec().is_recorded()) return 0;
  return model->spec().price.ceiling(long_prompt_tokens, model->spec().max_output_tokens).usd();
}

double most_for_a_tree_usd(const Roster& roster, const Strategy& strategy) {
  constexpr int turns_of_a_rollout = 4;
  const bool is_rollouts = strategy.kind == Strategy::Kind::Rollouts;
  const int draws = strategy.leaves * (is_rollouts ? turns_of_a_rollout : 2 * strategy.candidates);
  const int replies = strategy.kind == Strategy::Kind::Thrifty
                          ? strategy.purchases
                          : strategy.leaves * (is_rollouts ? turns_of_a_rollout : 2);
  double reply_usd = 0;
  for (const auto& expert : roster.experts) {
    reply_usd = std::max(reply_usd, most_for_a_call_usd(expert));
  }
  return draws * most_for_a_call_usd(roster.orchestrator) + replies * reply_usd;
}

}  // namespace

Funding::Funding(Gateway& gateway, Money budget, const Roster& roster, const Strategy& strategy)
    : gateway_(gateway),
      left_at_start_(budget - paid_by_run(gateway.store(), gateway.run().id) -
                     held_by_run(gateway.store(), gateway.run().id) + gateway.spent()),
      most_for_a_tree_usd_(most_for_a_tree_usd(roster, strategy)) {}

bool Funding::has_room() const {
  // The first to end are the easy questions, whose trees may cost a quarter of a hard one's.
  const double tree_usd =
      paid_trees_ == 0 ? most_for_a_tree_usd_ : dearest_tree_.usd() * (1 + 3 / double(paid_trees_));
  const Money left = std::max(left_at_start_ - gateway_.spent(), Money{});
  return growing_ == 0 || tree_usd * double(growing_ + 1) <= left.usd();
}

bool Funding::begin(std::size_t turn) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return closed_ || (turn == begun_ && has_room()); });
  if (closed_) return false;
  ++begun_;
  ++growing_;
  changed_.notify_all();
  return true;
}

void Funding::end(Money paid) {
  const std::scoped_lock lock(mutex_);
  --growing_;
  paid_trees_ += paid > Money{};
  dearest_tree_ = std::max(dearest_tree_, paid);
  changed_.notify_all();
}

void Funding::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

}  // namespace orrery
