#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>

#include "base/money.hpp"

namespace orrery {

// A hard cap at any concurrency: each call reserves the most that it can cost, then settles.
// Episodes already begun come first, oldest first, and a new one begins only if what is left should
// also see those to their end. Thread-safe.
class Budget {
 public:
  // One episode's place in the queue.
  class Account {
   public:
    explicit Account(Budget& budget) : budget_(budget) {}
    Account(const Account&) = delete;
    Account& operator=(const Account&) = delete;
    ~Account();

    // Waits until `amount` fits. False if it never will. Throws interrupted() on a stop.
    [[nodiscard]] bool reserve(Money amount, const std::stop_token& stop);
    void settle(Money reserved, Money charged);

   private:
    friend Budget;
    Budget& budget_;
    std::optional<std::uint64_t> rank_;  // set once it has been funded
    std::int64_t calls_ = 0;
  };

  Budget(Money limit, Money used) : limit_(limit), used_(used) {}
  Money limit() const { return limit_; }

 private:
  struct Waiter {
    Account& account;
    Money amount;
    std::optional<bool> granted;
    std::condition_variable_any decided;
  };

  void serve_queue();
  bool has_room_for_new_episode(Money amount) const;

  const Money limit_;
  std::mutex mutex_;
  Money used_;
  Money reserved_;
  std::multimap<std::uint64_t, Waiter*> queue_;
  std::uint64_t begun_ = 0;
  std::int64_t active_ = 0;
  // What episodes have cost so far, to foresee the next.
  Money billed_;
  std::int64_t billed_calls_ = 0;
  std::int64_t ended_ = 0;
  std::int64_t calls_of_ended_ = 0;
};

}  // namespace orrery
