#include "scale/leader.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/clock.hpp"
#include "base/console.hpp"
#include "base/text.hpp"
#include "scale/driver.hpp"
#include "store/merge.hpp"

namespace orrery {
namespace {

// More even out the workers' loads and lose less with one of them, but each pays for a start.
constexpr std::int64_t shards_of_a_worker = 4;
constexpr int most_crashes_of_a_shard = 3;
constexpr Seconds longest_wait_after_abort{10};

class Leader {
 public:
  explicit Leader(const RayJob& job) : job_(job), driver_(job.address, folder_.path()) {}

  std::int64_t lead() {
    const auto workers = connect();
    count_ = std::min(job_.size, shards_of_a_worker * workers);
    for (std::int64_t number = 1; number <= count_; ++number) {
      if (job_.is_open({number, count_})) open_.insert(number);
    }
    notice(fmt::format("shards to do: {}; Ray runs {} at once", open_.size(), workers));
    // Shards that use their grant up go again on what the others left. When the shares are too
    // small for any call, fewer shards get larger ones.
    for (auto shares = count_; !open_.empty();) {
      const auto before = progress();
      run_round(shares);
      if (halt_) throw Error(halt_->kind(), halt_->what());
      const bool is_stuck = progress() == before && !unfunded_call_.empty();
      if (is_stuck && shares == 1) throw out_of_budget();
      shares = std::min<std::int64_t>(is_stuck ? shares / 2 : shares, std::ssize(open_));
    }
    return count_;
  }

 private:
  struct Attempt {
    Order order;
    Hold hold = no_hold;
  };

  Money left() const { return job_.purse ? job_.purse->left() : Money{}; }
  std::pair<std::size_t, Money> progress() const { return {open_.size(), left()}; }

  std::int64_t connect() {
    while (!job_.stops.drain.stop_requested()) {
      if (const auto workers = integer_at(driver_.receive(), "/workers")) return workers;
    }
    throw interrupted();
  }

  void run_round(std::int64_t shares) {
    share_ = {left().nanos / shares};
    unfunded_call_.clear();
    std::int64_t running = 0;
    for (auto shard = open_.begin(); shard != open_.end() && running < shares; ++running) {
      driver_.send({{"submit", *shard++}});
    }
    // After a halt, only those who may have paid for something are worth waiting for.
    while (halt_ ? !attempts_.empty() : running > 0) {
      pass_on_stops();
      const Json message = driver_.receive();
      const auto shard = integer_at(message, "/shard");
      const auto event = text_at(message, "/event");
      if (event == "asked") fund(shard, text_at(message, "/ticket"));
      if (event == "ended") settle(shard, message);
      if (event == "lost") {
        write_off(shard);
        halt(
            stopped("Ray gave up on shard {}: {}", Shard{shard, count_}, text_at(message, "/log")));
      }
      if (event == "ended" || event == "lost") --running;
    }
  }

  void halt(const Error& reason) {
    if (halt_) return;
    halt_ = reason;
    driver_.send({{"signals", 1}});
  }

  void pass_on_stops() {
    if (job_.stops.drain.stop_requested()) halt(interrupted());
    if (!job_.stops.abort.stop_requested()) return;
    if (!aborted_) {
      aborted_ = Clock::now();
      driver_.send({{"signals", 2}});
    }
    if (Clock::now() - *aborted_ > longest_wait_after_abort) throw interrupted();
  }

  void fund(std::int64_t shard, std::string_view ticket) {
    write_off(shard);
    if (!halt_) {
      Attempt attempt{{folder_.path() / ticket, {shard, count_}}};
      Order& order = attempt.order;
      if (const Purse* purse = job_.purse) {
        purse->store.require_room();
        order.run = purse->run.id;
        order.grant = std::min(share_, left());
        const std::string gate(text_at(purse->run.settings, "/gate/profile"));
        write_excerpt(purse->store, {order.run, purse->ids_of(order.shard), gate}, order.store());
        if (order.grant > Money{}) attempt.hold = add_hold(purse->store, order.run, order.grant);
      }
      order.write();
      attempts_.emplace(shard, std::move(attempt));
    }
    driver_.send({{"answer", ticket}});
  }

  // Of an attempt that will never come back. Nobody knows what it spent, so its hold stays.
  void write_off(std::int64_t shard) {
    const auto lost = attempts_.extract(shard);
    if (!lost) return;
    const Order& order = lost.mapped().order;
    notice(fmt::format("the worker of shard {} was lost{}", order.shard,
                       order.grant > Money{}
                           ? fmt::format("; its {} of the budget stays held", order.grant)
                           : ""));
  }

  void settle(std::int64_t shard, const Json& message) {
    const auto attempt = attempts_.extract(shard);
    if (!attempt) return;  // It was refused, after a halt.
    const auto& [order, hold] = attempt.mapped();
    if (job_.purse) {
      merge_excerpt(job_.purse->store, order.store());
      drop_hold(job_.purse->store, hold);
    }
    const auto receipt = order.read_receipt();
    const auto status = integer_at(message, "/status");
    const auto said = fmt::format("shard {} on {}: {}", order.shard, text_at(message, "/node"),
                                  replace_all(trim(text_at(message, "/log")), "orrery: ", ""));
    if (receipt && receipt->empty()) {
      if (job_.collect) job_.collect(order);
      open_.erase(shard);
      notice(fmt::format("shard {} is back; {} to go", order.shard, open_.size()));
    } else if (receipt) {
      unfunded_call_ = *receipt;
    } else if (status >= 0) {
      const bool is_ours = status == 2 || status == 3;
      halt({is_ours ? static_cast<Error::Kind>(status) : Error::Kind::Failed, said});
    } else if (++crashes_[shard] == most_crashes_of_a_shard) {
      halt(failed("{} (ended by signal {}, {} times)", said, -status, most_crashes_of_a_shard));
    }
    remove_all(order.folder);
  }

  Error out_of_budget() const {
    const Purse& purse = *job_.purse;
    return stopped(
        "the budget of {} is used up: {} is spent, {} is held for lost workers and replies, and "
        "{}. Repeat the command with a higher --budget to go on",
        purse.budget, paid_by_run(purse.store, purse.run.id),
        held_by_run(purse.store, purse.run.id), unfunded_call_);
  }

  const RayJob& job_;
  const TemporaryFolder folder_;
  RayDriver driver_;
  std::int64_t count_ = 0;
  std::set<std::int64_t> open_;
  std::map<std::int64_t, Attempt> attempts_;  // those under way, by shard
  std::map<std::int64_t, int> crashes_;
  Money share_;                // of this round
  std::string unfunded_call_;  // in this round
  std::optional<Error> halt_;
  std::optional<Clock::time_point> aborted_;
};

}  // namespace

std::int64_t lead(const RayJob& job) { return Leader(job).lead(); }

}  // namespace orrery
