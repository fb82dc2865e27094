#pragma once

#include <atomic>
#include <map>
#include <string>

#include "models/gateway.hpp"

namespace orrery {

// One episode's way through the gateway. Thread-safe.
class Caller {
 public:
  // What holds for this episode alone.
  struct Terms {
    std::optional<Money> budget;
    Sampling sampling;
    std::stop_token stop;  // no further call begins
  };

  Caller(Gateway& gateway, std::string question_id, int epoch, const Terms& terms = {});

  // Calls that differ only in `sample` are independent draws. Throws when the run must stop: on an
  // interruption, a spent budget or quota, or a fault of the store.
  Call call(Model& model, const Request& request, int sample = 0);

  // Makes a resumed episode meet this failure again, and so retrace its steps at no cost.
  void keep_failure(const Call& call);
  // Makes the next attempt at the episode try failed calls anew.
  void forget_failures();

  // Of the calls that it used, and of any that an earlier attempt at it paid for.
  Money cost() const { return {cost_nanos_}; }

  // What sets this episode's random draws apart from those of any other.
  Json draw() const;
  Store& store() const { return gateway_.store_; }
  std::stop_token stop() const { return stopped_.get_token(); }

 private:
  struct Pending;
  void replay_or_send(Pending& pending);
  bool replay(Call& call);
  void send_with_retries(Pending& pending);
  void send_once(Pending& pending);
  void react_to_failure(const Pending& pending);

  Gateway& gateway_;
  const EpisodeId id_;
  const std::map<std::string, std::string> failures_;
  const Sampling sampling_;
  Budget own_budget_;
  Budget::Account own_account_{own_budget_};
  Budget::Account account_;
  std::atomic<std::int64_t> cost_nanos_;
  std::stop_source stopped_;
  std::stop_callback<std::function<void()>> on_halt_, on_own_stop_;
};

}  // namespace orrery
