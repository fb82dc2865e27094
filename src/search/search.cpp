#include "search/search.hpp"

#include <algorithm>
#include <atomic>

#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "evaluation/progress.hpp"
#include "search/episode_problem.hpp"
#include "search/funding.hpp"
#include "search/signal.hpp"

namespace orrery {
namespace {

constexpr std::size_t most_calls_of_a_tree = 64;
// So many in a row mean an outage, and each further tree would wait it out.
constexpr int setbacks_of_an_outage = 50;

std::size_t threads_of_a_tree(const Roster& roster) {
  const bool waits = roster.orchestrator || !std::ranges::all_of(roster.experts, is_recorded);
  return waits ? most_calls_of_a_tree : 1;
}

std::vector<EpisodeRow> plan(Gateway& gateway, std::span<const Item> items) {
  std::vector<EpisodeRow> rows;
  rows.reserve(items.size());
  for (const auto& item : items) {
    rows.push_back(
        {item.question.id, &item - items.data(), 0, item.source, item.question.discipline});
  }
  plan_episodes(gateway.store(), gateway.run().id, rows);
  rows = list_episodes(gateway.store(), gateway.run().id);
  rows.resize(items.size());
  return rows;
}

struct Forest {
  const Evaluation& evaluation;
  const Player& player;
  const SearchOptions& options;
  Embedder embedder{options.embedder};
  std::atomic<int> setbacks = 0;

  // Stores the tree however it ends. Growing it again retraces the journal, at no cost.
  Outcome grow_tree(const Item& item, EpisodeRow row) {
    Gateway& gateway = evaluation.gateway;
    const EpisodeId id{gateway.run().id, item.question.id};
    drop_failures(gateway.store(), id);
    Caller caller(gateway, item.question.id, 0);
    EpisodeProblem problem(evaluation, player, item, caller, embedder, options.cost_weight);
    Tree nodes;
    const auto save = [&](Outcome outcome) {
      const SearchTree tree = problem.take_tree(std::move(nodes));
      row.outcome = outcome;
      row.cost = std::max(problem.bill().cost, paid_by_episode(gateway.store(), id));
      row.grading = dump_json(measure_signal(tree, problem.bill()));
      save_tree(gateway.store(), id.run, row, tree);
      return outcome;
    };
    try {
      grow(nodes, problem, options.strategy, digest_prefix(sha256(dump_json(caller.draw()))),
           threads_of_a_tree(player.roster));
    } catch (const TreeSetback& setback) {
      if (++setbacks == setbacks_of_an_outage) {
        gateway.halt(stopped("{} trees in a row have failed, the last with: {}",
                             setbacks_of_an_outage, setback.what()));
      }
      return save(Outcome::Failed);
    } catch (const Error&) {
      save(Outcome::Unfinished);
      throw;
    }
    setbacks = 0;
    const bool is_barren = !nodes.front().value && !problem.bill().failure.empty();
    return save(is_barren ? Outcome::Failed : Outcome::Answered);
  }
};

}  // namespace

JsonObject SearchOptions::settings() const {
  JsonObject json = strategy.settings();
  json["cost_weight"] = cost_weight;
  if (strategy.kind == Strategy::Kind::Paper) json["embedder"] = embedder;
  return json;
}

void search(const Evaluation& evaluation, std::span<const Item> items, const Player& player,
            const SearchOptions& options) {
  Gateway& gateway = evaluation.gateway;
  auto rows = plan(gateway, items);
  std::erase_if(rows, [&](const EpisodeRow& row) { return !evaluation.shard.has(row.position); });
  if (rows.empty()) return;
  const auto total = rows.size();
  std::erase_if(rows, [](const EpisodeRow& row) { return !is_open(row.outcome); });
  // What has been paid for in part comes first, and what failed before comes last. The rest are
  // scattered, so that a budget which ends early leaves a fair sample of a sorted file.
  std::ranges::sort(rows, {}, [](const EpisodeRow& row) {
    return std::tuple(row.outcome == Outcome::Failed, row.cost == Money{},
                      std::uint64_t(row.position) * 0x9E3779B97F4A7C15);
  });
  Progress progress(gateway, total, total - rows.size(), std::nullopt);
  Forest forest{evaluation, player, options};
  Funding funding(gateway, options.budget, player.roster, options.strategy);
  parallel_for(rows.size(), evaluation.threads, [&](std::size_t index) {
    if (!funding.begin(index)) return;
    try {
      gateway.throw_if_halted();
      const EpisodeRow& row = rows[index];
      const Outcome outcome = forest.grow_tree(items[row.position], row);
      progress.add(outcome);
      const EpisodeId id{gateway.run().id, row.question_id};
      funding.end(is_open(outcome) ? Money{} : paid_by_episode(gateway.store(), id));
    } catch (...) {
      funding.close();
      throw;
    }
  });
}

}  // namespace orrery
