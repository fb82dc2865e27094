#include "models/caller.hpp"

#include <algorithm>
#include <cmath>

#include "base/console.hpp"
#include "base/hash.hpp"

namespace orrery {
namespace {

using Kind = Failure::Kind;

// Rate limits are expected in a large run, so they get more attempts than faults do.
constexpr int max_rate_limited_attempts = 12;
constexpr double longest_wait_seconds = 120;

std::vector<Blob> figures_of(const Request& request) {
  std::vector<Blob> blobs;
  for (const auto& message : request.messages) {
    for (const auto& part : message.parts) {
      if (part.image)
        blobs.push_back({part.image->hash, part.image->media_type, part.image->bytes});
    }
  }
  return blobs;
}

// 0.5 s, doubling to 30 s, less up to a quarter so that calls which failed together part ways.
Seconds backoff(int attempt, std::uint32_t seed) {
  return Seconds(std::min(std::ldexp(0.5, attempt - 1), 30.0) * (1 - (seed % 100) / 400.0));
}

// Settles on every way out. Until told otherwise, nothing was charged.
class Reservation {
 public:
  Reservation(Budget::Account& account, Money amount) : account_(account), amount_(amount) {}
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() {
    if (amount_ > Money{}) account_.settle(amount_, charged_);
  }
  void charge(Money amount) { charged_ = amount; }

 private:
  Budget::Account& account_;
  Money amount_;
  Money charged_;
};

}  // namespace

struct Caller::Pending {
  Model& model;
  const Request& request;
  Call call;
  Json stored_request;
  int attempt = 0;

  std::uint32_t seed() const { return digest_prefix(call.key) & 0x7FFFFFFF; }
  Seconds wait() const {
    const auto told = call.reply.error().retry_after_seconds;
    return told ? Seconds(*told) : backoff(attempt, seed());
  }
};

Caller::Caller(Gateway& gateway, std::string question_id, int epoch, const Terms& terms)
    : gateway_(gateway),
      id_{gateway.run_.id, std::move(question_id), epoch},
      failures_(find_failures(gateway.store_, id_)),
      sampling_(terms.sampling),
      own_budget_(terms.budget.value_or(Money::from_usd(HUGE_VAL)), {}),
      account_(gateway.budget_),
      cost_nanos_(paid_by_episode(gateway.store_, id_).nanos),
      on_halt_(gateway.halted_.get_token(), [this] { stopped_.request_stop(); }),
      on_own_stop_(terms.stop, [this] { stopped_.request_stop(); }) {}

Json Caller::draw() const {
  return JsonArray{id_.question_id, gateway_.run_.salt, gateway_.options_.seed, id_.epoch};
}

Call Caller::call(Model& model, const Request& request, int sample) {
  gateway_.throw_if_halted();
  if (stopped_.stop_requested()) throw interrupted();
  const ModelSpec& spec = model.spec();
  Pending pending{model, request, {.model = spec.name}};
  Call& call = pending.call;
  if (spec.is_recorded()) {
    call.reply = model.send(request, {.question_id = id_.question_id});
    if (call.reply) call.cost = call.reply->charged.value();
    cost_nanos_ += call.cost.nanos;
    return std::move(call);
  }
  JsonArray which{reply_settings(model), draw(), sample};
  if (sampling_.is_set())
    which.push_back(JsonArray{sampling_.temperature.value_or(-1), sampling_.output_limit(spec)});
  pending.stored_request = to_json(request);
  call.key = sha256(dump_json(which) + dump_json(pending.stored_request)).substr(0, 32);
  try {
    replay_or_send(pending);
  } catch (const Error&) {
    gateway_.throw_if_halted();  // A halt interrupts waits, and its reason is the one to tell.
    throw;
  }
  return std::move(call);
}

void Caller::replay_or_send(Pending& pending) {
  Call& call = pending.call;
  if (const auto failure = failures_.find(call.key); failure != failures_.end()) {
    call.reply = std::unexpected(failure_from_json(parse_json(failure->second).value()));
    return;
  }
  if (replay(call)) return;
  if (const auto failure = gateway_.known_failure(pending.model.spec())) {
    call.reply = std::unexpected(*failure);
  } else {
    send_with_retries(pending);
  }
}

bool Caller::replay(Call& call) {
  const auto stored = find_call(gateway_.store_, call.key);
  if (!stored) return false;
  call.reply = reply_from_json(parse_json(stored->reply).value());
  call.cost = stored->cost;
  if (stored->paying_run != id_.run) cost_nanos_ += call.cost.nanos;
  return true;
}

void Caller::send_with_retries(Pending& pending) {
  const ModelSpec& spec = pending.model.spec();
  for (int faults = 0;;) {
    ++pending.attempt;
    send_once(pending);
    if (pending.call.reply) return;
    const Failure& failure = pending.call.reply.error();
    // A server outlives the cause, which may also be one client's flagged prompt.
    const bool is_serving = gateway_.options_.on_trouble == Gateway::OnTrouble::FailCall;
    if (failure.kind == Kind::Unusable && !is_serving) gateway_.remember_failure(spec, failure);
    const bool again = failure.kind == Kind::RateLimited
                           ? pending.attempt < max_rate_limited_attempts
                           : failure.kind == Kind::Transient && ++faults < spec.max_attempts;
    if (!again || pending.wait().count() > longest_wait_seconds) return;
    if (pending.wait() >= Seconds(5)) {
      notice(fmt::format("{}: {}; trying again in {:.0f} s", spec.name, failure.message,
                         pending.wait().count()));
    }
    sleep_for(pending.wait(), stop());
  }
}

void Caller::send_once(Pending& pending) {
  const ModelSpec& spec = pending.model.spec();
  Store& store = gateway_.store_;
  Call& call = pending.call;
  const auto halted = stop();
  const auto output_limit = sampling_.output_limit(spec);
  const Money ceiling =
      spec.price.is_free()
          ? Money{}
          : spec.price.ceiling(prompt_token_bound(pending.request, spec), output_limit);
  const bool paid = ceiling > Money{};

  const auto reserve = [&](Budget::Account& account) {
    if (!paid || account.reserve(ceiling, halted)) return Reservation(account, ceiling);
    auto next = fmt::format("the next call to {} may cost {} with max_output_tokens = {}",
                            spec.name, ceiling, output_limit);
    throw OverBudget(gateway_.out_of_budget(next), next, &account == &own_account_);
  };
  std::array reservations{reserve(own_account_), reserve(account_)};
  const auto charge = [&](Money amount) {
    for (auto& reservation : reservations) reservation.charge(amount);
  };
  // Whoever else is making this very call stores its reply before letting go. Claims come after
  // the budget, or two processes could each wait for money while holding what the other needs.
  const auto claim = store.claims().claim(call.key, halted);
  if (replay(call)) return;
  Throttle::Slot slot(gateway_.endpoint(spec).throttle, halted);
  store.require_room();
  const Hold hold = paid ? add_hold(store, id_.run, ceiling) : no_hold;
  charge(ceiling);
  call.reply = pending.model.send(
      pending.request,
      {id_.question_id, pending.seed(), paid ? gateway_.options_.stops.abort : halted, sampling_});

  if (call.reply) {
    const auto& usage = call.reply->usage;
    call.cost = call.reply->charged.value_or(usage ? spec.price.cost(*usage) : ceiling);
    charge(call.cost);
    gateway_.spent_nanos_ += call.cost.nanos;
    cost_nanos_ += call.cost.nanos;
    const auto reply = dump_json(to_json(*call.reply));
    add_call(store, id_, {call.key, spec.name, std::move(pending.stored_request), reply, call.cost},
             figures_of(pending.request), hold);
    if (!paid && call.cost > Money{}) {
      gateway_.halt(bad_input("{} has a price of 0, but its provider charged {}; set its price",
                              spec.name, call.cost));
    }
    return;
  }

  const Failure& failure = call.reply.error();
  react_to_failure(pending);
  if (failure.kind == Kind::RateLimited && pending.wait().count() <= longest_wait_seconds)
    slot.back_off(pending.wait());
  if (paid && !failure.maybe_billed) {
    drop_hold(store, hold);
    charge({});
  }
  gateway_.throw_if_halted();
}

void Caller::react_to_failure(const Pending& pending) {
  const auto on_trouble = gateway_.options_.on_trouble;
  if (on_trouble == Gateway::OnTrouble::FailCall) return;
  const std::string& name = pending.model.spec().name;
  const Failure& failure = pending.call.reply.error();
  const bool may_retry = failure.kind == Kind::Transient || failure.kind == Kind::RateLimited;
  if (failure.kind == Kind::Quota) {
    gateway_.halt(
        stopped("{}: its quota or credit is spent ({}). Repeat the command to go on once "
                "it is renewed",
                name, failure.message));
  } else if (may_retry && pending.wait().count() > longest_wait_seconds) {
    gateway_.halt(stopped("{} asks to wait {:.0f} s ({}). Repeat the command after that to go on",
                          name, pending.wait().count(), failure.message));
  } else if (failure.kind == Kind::Unusable && on_trouble == Gateway::OnTrouble::StopRun) {
    gateway_.halt(bad_input("{}: {}", name, failure.message));
  }
}

void Caller::keep_failure(const Call& call) {
  if (call.key.empty() || failures_.contains(call.key)) return;
  add_failure(gateway_.store_, id_, call.key, dump_json(to_json(call.reply.error())));
}

void Caller::forget_failures() { drop_failures(gateway_.store_, id_); }

}  // namespace orrery
