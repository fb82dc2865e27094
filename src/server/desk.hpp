#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "episode/episode.hpp"
#include "server/http.hpp"
#include "server/metrics.hpp"

namespace orrery::server {

// What answers under one model name.
struct Offer {
  std::string method;
  Policy policy;
  Roster roster;
  bool uses_tools = false;
};

struct Query {
  std::string model;
  Question question;  // without an id, it is a new draw
  // A conversation to put to the first expert as it is, in place of playing the policy.
  std::optional<Request> relayed;
  Sampling sampling;
};

struct Answer {
  State state;
  Money cost;
  std::string run;
  std::int64_t position = 0;  // of the episode in the run
};

// Plays the episodes that clients ask for, within the caps, and stores them in one run a day (UTC).
// Thread-safe.
class Desk {
 public:
  struct Options {
    std::map<std::string, Offer> offers;
    std::map<std::string, std::string> withheld;  // why a method is not offered
    Toolbox toolbox;
    std::string address;  // servers on one store keep their days apart by it
    Money request_budget;
    Money daily_budget;
    std::int64_t seed = 0;
    std::size_t most_at_once = 0;
    Stops stops;
  };

  // A place among the episodes in flight.
  using Seat = std::shared_ptr<void>;

  Desk(Store& store, const Prompts& prompts, Options options);

  const Options& options() const { return options_; }
  Store& store() const { return store_; }
  const Prompts& prompts() const { return prompts_; }

  // These throw a Refusal.
  const Offer& offer(const std::string& model) const;
  Seat seat(const Query& query);

  // Steps are told to `on_event` on the calling thread, and "" about ten times a second. Once that
  // returns false, no further call begins. Throws a Refusal unless the episode ends without a
  // fault.
  using OnEvent = std::function<bool(std::string_view text, const Json& step)>;
  Answer answer(Query query, const OnEvent& on_event);

  // Seats nobody else. False if episodes are still in flight after `patience`.
  bool close(Seconds patience, const std::stop_token& stop);
  bool is_open() const;
  std::string metrics();

 private:
  struct Day;
  std::shared_ptr<Day> today();
  Answer play_and_store(Query& query, const Watcher& watcher, const std::stop_token& gone);

  Store& store_;
  const Prompts& prompts_;
  const Options options_;
  Metrics metrics_;
  mutable std::mutex mutex_;
  std::condition_variable_any left_;
  std::size_t seated_ = 0;
  bool open_ = true;
  std::shared_ptr<Day> day_;
};

// What a person reads as the reply: the winning expert's own words or the policy's reasons, and a
// last line "Answer: …".
std::string reply_text(const State& state);

}  // namespace orrery::server
