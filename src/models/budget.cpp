#include "models/budget.hpp"

#include <algorithm>
#include <limits>

#include "base/error.hpp"

namespace orrery {
namespace {

constexpr auto new_episode_rank = std::numeric_limits<std::uint64_t>::max();
// Until an episode has ended: two delegations and three decisions.
constexpr double usual_calls = 5;

}  // namespace

bool Budget::has_room_for_new_episode(Money amount) const {
  if (active_ == 0) return true;
  const auto mean = [](double sum, std::int64_t count, double otherwise) {
    return count > 0 ? sum / static_cast<double>(count) : otherwise;
  };
  const double episode_usd = mean(billed_.usd(), billed_calls_, amount.usd()) *
                             mean(static_cast<double>(calls_of_ended_), ended_, usual_calls);
  return episode_usd * static_cast<double>(active_ + 1) <= (limit_ - used_ - amount).usd();
}

void Budget::serve_queue() {
  while (!queue_.empty()) {
    Waiter& next = *queue_.begin()->second;
    const bool is_new = !next.account.rank_;
    if (is_new && !has_room_for_new_episode(next.amount)) return;
    const bool fits = used_ + reserved_ + next.amount <= limit_;
    if (!fits && reserved_ > Money{}) return;  // calls in flight may cost less than they reserved
    if (fits) reserved_ += next.amount;
    if (fits && is_new) {
      next.account.rank_ = begun_++;
      ++active_;
    }
    next.granted = fits;
    next.decided.notify_one();
    queue_.erase(queue_.begin());
    if (!fits || !is_new) continue;
    // Its other calls no longer queue as a new episode's, or they would wait for their own end.
    for (auto other = queue_.lower_bound(new_episode_rank); other != queue_.end();) {
      const auto entry = other++;
      if (&entry->second->account != &next.account) continue;
      queue_.emplace(*next.account.rank_, entry->second);
      queue_.erase(entry);
    }
  }
}

bool Budget::Account::reserve(Money amount, const std::stop_token& stop) {
  std::unique_lock lock(budget_.mutex_);
  Waiter waiter{*this, amount};
  budget_.queue_.emplace(rank_.value_or(new_episode_rank), &waiter);
  budget_.serve_queue();
  if (waiter.decided.wait(lock, stop, [&] { return waiter.granted.has_value(); })) {
    return *waiter.granted;
  }
  std::erase_if(budget_.queue_, [&](const auto& entry) { return entry.second == &waiter; });
  budget_.serve_queue();
  throw interrupted();
}

void Budget::Account::settle(Money reserved, Money charged) {
  const std::scoped_lock lock(budget_.mutex_);
  budget_.reserved_ -= reserved;
  budget_.used_ += charged;
  if (charged > Money{}) {
    budget_.billed_ += charged;
    ++budget_.billed_calls_;
    ++calls_;
  }
  budget_.serve_queue();
}

Budget::Account::~Account() {
  const std::scoped_lock lock(budget_.mutex_);
  if (!rank_) return;
  --budget_.active_;
  if (calls_ > 0) ++budget_.ended_;
  budget_.calls_of_ended_ += calls_;
  budget_.serve_queue();
}

}  // namespace orrery
