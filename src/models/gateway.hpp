#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "base/error.hpp"
#include "models/budget.hpp"
#include "models/call.hpp"
#include "models/throttle.hpp"
#include "store/calls.hpp"
#include "store/runs.hpp"

namespace orrery {

struct Stops {
  std::stop_token drain;  // no call begins; paid calls in flight are awaited and stored
  std::stop_token abort;  // they are abandoned too
};

// A call was not made, since it might have cost more than is left.
struct OverBudget : Error {
  OverBudget(const Error& error, std::string call, bool own)
      : Error(error), next_call(std::move(call)), is_episodes_own(own) {}

  std::string next_call;  // what it might have cost, in words
  bool is_episodes_own;   // the cap, as against the run's
};

// The one door to every model, for one run: journal, budget, throttle and retry, then the provider.
// A reply is stored before it is used. One process at a time has a run's gateway, so that the
// budget holds; a second waits. Thread-safe.
class Gateway {
 public:
  // What a spent quota, a bad key or an unknown model does.
  enum class OnTrouble {
    FailCall,     // others go on, as a server's must
    StopOnQuota,  // a bad key or model only fails its calls
    StopRun,      // which would otherwise measure a smaller pool
  };

  struct Options {
    Money budget;
    std::int64_t seed = 0;
    Stops stops;
    OnTrouble on_trouble = OnTrouble::StopOnQuota;
  };

  Gateway(Store& store, Run run, const Options& options);

  Store& store() const { return store_; }
  const Run& run() const { return run_; }
  // What this process has paid.
  Money spent() const { return {spent_nanos_}; }
  // Makes every call that has not begun throw `reason`. The first reason stands.
  void halt(const Error& reason);
  void throw_if_halted();

 private:
  friend class Caller;

  struct Endpoint {
    Throttle throttle;
    std::map<std::string, Failure> unusable;  // by model name; guarded by mutex_
  };
  Endpoint& endpoint(const ModelSpec& spec);
  std::optional<Failure> known_failure(const ModelSpec& spec);
  void remember_failure(const ModelSpec& spec, const Failure& failure);
  Error out_of_budget(std::string_view next_call);

  Store& store_;
  const Run run_;
  const Options options_;
  const Claims::Claim claim_;
  Budget budget_;
  std::atomic<std::int64_t> spent_nanos_ = 0;
  std::mutex mutex_;
  std::map<std::string, Endpoint> endpoints_;
  std::optional<Error> halt_reason_;
  std::stop_source halted_;
  std::stop_callback<std::function<void()>> on_drain_;
};

}  // namespace orrery
