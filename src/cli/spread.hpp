#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/workbench.hpp"
#include "evaluation/report.hpp"
#include "scale/leader.hpp"

namespace orrery {

struct SpreadFlags {
  std::string shard;
  std::string ray;

  void add_to(const CommandLine& command);
};

// This process's part in a command: all of it, one shard, Ray's leader or one of its workers.
class Spread {
 public:
  Spread() = default;
  explicit Spread(const SpreadFlags& flags);

  bool leads() const { return !address_.empty() && !order_; }
  const std::optional<Order>& order() const { return order_; }
  // Unset where this process answers for the whole.
  std::optional<Shard> part() const { return part_; }
  // What it works on itself.
  Shard own() const { return leads() ? Shard{.number = 0} : part_.value_or(Shard{}); }

  // With the store that this process is to use.
  Options adjust(Options options) const;
  // Bad input if the shard would have none of so many questions or tasks.
  void require_share_of(std::int64_t size) const;
  // Under this process's part of the budget, which budget() then gives.
  Gateway open_gateway(Workbench& bench, Run run, std::vector<std::string> question_ids);
  Money budget() const { return budget_; }

  // Does `work`, and as a worker says how it ended.
  void account_for(const std::function<void()>& work) const;
  // As the leader: fills in the job's address and purse, and has it done.
  std::int64_t lead(RayJob job) const;
  // Does `work`, which plans a run's episodes and plays own(). The leader then has the rest played.
  void play(const std::function<void()>& work) const;
  // Says that the report is about a shard, if it is.
  void label(Report& report) const;

 private:
  std::string address_;
  std::optional<Order> order_;
  std::optional<Shard> part_;
  std::optional<Purse> purse_;
  Stops stops_;
  Money budget_;
};

}  // namespace orrery
