#include "cli/spread.hpp"

#include <algorithm>

#include "base/console.hpp"
#include "base/parse_number.hpp"

namespace orrery {
namespace {

Shard read_shard(std::string_view text) {
  const auto number = [](std::string_view digits) {
    return parse_number<std::int64_t>(digits).value_or(0);
  };
  const auto slash = text.find('/');
  const Shard shard{number(text.substr(0, slash)), number(text.substr(slash + 1))};
  if (text.contains('/') && shard.number >= 1 && shard.number <= shard.count) return shard;
  throw bad_input("--shard takes I/N with I from 1 to N, such as 1/4; not \"{}\"", text);
}

}  // namespace

void SpreadFlags::add_to(const CommandLine& command) {
  const auto machines = command.group("MACHINES");
  machines.add("--shard I/N", shard, "Do only the I-th of N parts, with 1/N of the budget");
  machines.add("--ray ADDRESS", ray, "Spread the work over this Ray cluster: HOST:PORT, or auto");
}

Spread::Spread(const SpreadFlags& flags) : address_(flags.ray) {
  if (!flags.shard.empty() && !address_.empty()) {
    throw bad_input("--ray makes its own shards; leave --shard out");
  }
  if (!flags.shard.empty()) part_ = read_shard(flags.shard);
  if (!address_.empty()) order_ = take_order();
  if (order_) part_ = order_->shard;
}

Options Spread::adjust(Options options) const {
  if (order_) {
    options.store = order_->store();
    options.fresh = false;  // The leader has begun the run.
  } else if (part_) {
    if (options.fresh) {
      throw bad_input("--fresh would give each shard a run of its own; give all a new --seed");
    }
    if (!options.store.empty()) return options;
    // A cluster's nodes share a home folder, and a store cannot be shared between machines.
    Options configured = options;
    configured.read_configuration();
    options.store =
        configured.store_folder() / fmt::format("shards/{}-of-{}", part_->number, part_->count);
  }
  return options;
}

void Spread::require_share_of(std::int64_t size) const {
  if (part_ && part_->number > size) {
    throw bad_input("shard {} would be empty: there are only {} to share out", *part_, size);
  }
}

Gateway Spread::open_gateway(Workbench& bench, Run run, std::vector<std::string> question_ids) {
  auto options = bench.call_options(true);
  stops_ = options.stops;
  purse_.emplace(bench.store, run, options.budget, std::move(question_ids));
  if (order_) {
    if (run.id != order_->run) {
      throw bad_input(
          "this node would make run {}, not {}: its data, configuration, prompts, tools or models "
          "differ from those where the command was given",
          run.id, order_->run);
    }
    options.budget = paid_by_run(bench.store, run.id) + order_->grant;
  } else if (part_) {
    notice(fmt::format("shard {} may spend {} of the budget of {}; its store is {}", *part_,
                       Money{options.budget.nanos / part_->count}, options.budget,
                       bench.options.store_folder().string()));
    options.budget = purse_->cap_for(*part_);
  }
  budget_ = options.budget;
  return {bench.store, std::move(run), options};
}

void Spread::account_for(const std::function<void()>& work) const {
  try {
    work();
  } catch (const OverBudget& over) {
    if (order_) order_->write_receipt(over.next_call);
    throw;
  }
  if (order_) order_->write_receipt("");
}

std::int64_t Spread::lead(RayJob job) const {
  job.address = address_;
  job.purse = purse_ ? &*purse_ : nullptr;
  return orrery::lead(job);
}

void Spread::play(const std::function<void()>& work) const {
  account_for(work);
  if (!leads()) return;
  const auto size = std::ssize(purse_->question_ids);
  auto open = list_episodes(purse_->store, purse_->run.id);
  std::erase_if(
      open, [&](const EpisodeRow& row) { return !is_open(row.outcome) || row.position >= size; });
  const auto has_open = [&](Shard shard) {
    return std::ranges::any_of(open, [&](const auto& row) { return shard.has(row.position); });
  };
  if (!open.empty()) lead({.stops = stops_, .size = size, .is_open = has_open});
}

void Spread::label(Report& report) const {
  if (!part_) return;
  report.json["shard"] = format_as(*part_);
  auto& rows = report.tables.front().rows;
  rows.insert(rows.begin(),
              {"Shard", fmt::format("{}, its own questions only; `orrery runs merge` joins shards",
                                    *part_)});
}

}  // namespace orrery
