#include "models/gateway.hpp"

#include "base/console.hpp"

namespace orrery {
namespace {

Claims::Claim claim_run(Store& store, const Run& run, const std::stop_token& stop) {
  if (auto claim = store.claims().try_claim(run.id)) return claim;
  notice(fmt::format("another process is working on run {}; waiting for it", run.id));
  return store.claims().claim(run.id, stop);
}

}  // namespace

Gateway::Gateway(Store& store, Run run, const Options& options)
    : store_(store),
      run_(std::move(run)),
      options_(options),
      claim_(claim_run(store, run_, options.stops.drain)),
      budget_(options.budget, paid_by_run(store, run_.id) + held_by_run(store, run_.id)),
      on_drain_(options.stops.drain, [this] { halt(interrupted()); }) {}

void Gateway::halt(const Error& reason) {
  {
    const std::scoped_lock lock(mutex_);
    if (!halt_reason_) halt_reason_ = reason;
  }
  halted_.request_stop();
}

void Gateway::throw_if_halted() {
  if (!halted_.stop_requested()) return;
  const std::scoped_lock lock(mutex_);
  throw Error(halt_reason_->kind(), halt_reason_->what());
}

Gateway::Endpoint& Gateway::endpoint(const ModelSpec& spec) {
  const std::scoped_lock lock(mutex_);
  return endpoints_[spec.base_url + ' ' + spec.api_key_env];
}

std::optional<Failure> Gateway::known_failure(const ModelSpec& spec) {
  const auto& unusable = endpoint(spec).unusable;
  const std::scoped_lock lock(mutex_);
  const auto found = unusable.find(spec.name);
  return found == unusable.end() ? std::nullopt : std::optional(found->second);
}

void Gateway::remember_failure(const ModelSpec& spec, const Failure& failure) {
  auto& unusable = endpoint(spec).unusable;
  const std::scoped_lock lock(mutex_);
  unusable.emplace(spec.name, failure);
}

Error Gateway::out_of_budget(std::string_view next_call) {
  const Money held = held_by_run(store_, run_.id);
  return stopped(
      "the budget of {} is used up: {} is spent{}, and {}. Repeat the command with a higher "
      "--budget to go on",
      budget_.limit(), paid_by_run(store_, run_.id),
      held > Money{} ? fmt::format(", {} is held for calls whose replies were lost", held) : "",
      next_call);
}

}  // namespace orrery
