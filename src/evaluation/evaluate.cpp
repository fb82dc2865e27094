#include "evaluation/evaluate.hpp"

#include <algorithm>
#include <atomic>
#include <set>

#include "base/parallel.hpp"
#include "evaluation/progress.hpp"

namespace orrery {
namespace {

// So many transient failures in a row mean an outage, and each further question would wait it out.
constexpr int failures_of_an_outage = 100;

// What reports need to know of a task whatever becomes of it. It lives in the row's grading.
void note_task(EpisodeRow& row, const Json& task) {
  if (object_at(task, "").empty()) return;
  Json grading = parse_json(row.grading).value();
  grading.as_object()["task"] = task;
  row.grading = dump_json(grading);
}

Json task_of(const Item& item, const std::string& lacking = "") {
  JsonObject task;
  if (item.reference_calls > 0) task["reference_calls"] = item.reference_calls;
  if (!lacking.empty()) task["lacking"] = lacking;
  return task;
}

Json task_of(const EpisodeRow& row) { return json_at(parse_json(row.grading).value(), "/task"); }

void place(EpisodeRow& row, const EpisodeRow& planned) {
  row.position = planned.position;
  row.epoch = planned.epoch;
  row.source = planned.source;
}

std::vector<EpisodeRow> plan(Gateway& gateway, std::span<const Item> items, int epochs) {
  std::vector<EpisodeRow> rows;
  rows.reserve(items.size() * epochs);
  for (const auto& item : items) {
    for (int epoch = 0; epoch < epochs; ++epoch) {
      rows.push_back(
          {item.question.id, &item - items.data(), epoch, item.source, item.question.discipline});
      note_task(rows.back(), task_of(item));
    }
  }
  plan_episodes(gateway.store(), gateway.run().id, rows);
  rows = {};
  rows = list_episodes(gateway.store(), gateway.run().id);
  std::erase_if(rows, [&](const EpisodeRow& row) {
    return row.position >= std::ssize(items) || row.epoch >= epochs;
  });
  return rows;
}

// Also one that the policy routed around: it would else measure a smaller pool to the end.
const Failure* passing_failure(const State& state) {
  for (const Call* call : calls_of(state)) {
    if (!call->reply && call->reply.error().kind != Failure::Kind::Rejected)
      return &call->reply.error();
  }
  return nullptr;
}

// Stores the episode however it ends, since an unfinished one has a cost too.
EpisodeRow play_and_grade(const Evaluation& evaluation, const Item& item, const EpisodeRow& planned,
                          const Player& player, std::atomic<int>& outage) {
  Gateway& gateway = evaluation.gateway;
  State state{.question = item.with_figures()};
  Caller caller(gateway, item.question.id, planned.epoch);
  EpisodeRow row = planned;
  const auto save = [&] {
    row.cost = caller.cost();
    save_episode(gateway.store(), gateway.run().id, row);
  };
  TaskTools given;
  try {
    given = player.tools(item);
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::Stopped) throw;
    // To play on without them would pay for a result that says nothing.
    row.outcome = Outcome::Failed;
    row.grading = dump_json(JsonObject{{"reason", error.what()}, {"task", task_of(item)}});
    save_episode(gateway.store(), gateway.run().id, row);
    return row;
  }
  try {
    Instance tools = open_instance(given.toolbox, caller);
    play(state, player.policy,
         {player.roster, evaluation.prompts, caller, tools, player.repeats_failed_calls});
    row = evaluation.grader.row(state, {}, item.gold, evaluation.prompts, caller);
  } catch (const Error&) {
    if (caller.cost() > planned.cost) save();
    throw;
  }
  place(row, planned);
  note_task(row, task_of(item, given.lacking));
  save();
  const Failure* failure = passing_failure(state);
  if (!failure) {
    outage = 0;
  } else if (++outage == failures_of_an_outage) {
    gateway.halt(stopped("{} questions in a row have had a call fail, the last with: {}",
                         failures_of_an_outage, failure->message));
  }
  return row;
}

}  // namespace

void evaluate(const Evaluation& evaluation, std::span<const Item> items, int epochs,
              const Player& player) {
  Gateway& gateway = evaluation.gateway;
  auto rows = plan(gateway, items, epochs);
  std::erase_if(rows, [&](const EpisodeRow& row) { return !evaluation.shard.has(row.position); });
  if (rows.empty()) return;
  const auto total = rows.size();
  const auto correct = std::ranges::count(rows, Outcome::Correct, &EpisodeRow::outcome);
  std::erase_if(rows, [](const EpisodeRow& row) { return !is_open(row.outcome); });
  // What has been paid for in part comes first, and what failed before comes last.
  std::ranges::stable_sort(rows, {}, [](const EpisodeRow& row) {
    return std::pair(row.outcome == Outcome::Failed, row.cost == Money{});
  });

  Progress progress(gateway, total, total - rows.size(), correct);
  std::atomic<int> outage = 0;
  parallel_for(rows.size(), evaluation.threads, [&](std::size_t index) {
    gateway.throw_if_halted();
    const Item& item = items[rows[index].position];
    progress.add(play_and_grade(evaluation, item, rows[index], player, outage).outcome);
  });
}

void regrade(const Evaluation& evaluation, const Run& original) {
  Gateway& gateway = evaluation.gateway;
  Store& store = gateway.store();
  auto rows = list_episodes(store, original.id);
  auto planned = rows;
  for (auto& row : planned) {
    const Json task = task_of(row);
    row = {row.question_id, row.position, row.epoch, row.source, row.discipline};
    note_task(row, task);
  }
  plan_episodes(store, gateway.run().id, planned);
  // The run that these settings name may exist, and have finished what the original has not.
  std::set<std::pair<std::int64_t, int>> closed;
  for (const auto& row : list_episodes(store, gateway.run().id)) {
    if (!is_open(row.outcome)) closed.emplace(row.position, row.epoch);
  }
  std::erase_if(rows, [&](const EpisodeRow& row) {
    return row.outcome == Outcome::Unfinished ||
           (is_open(row.outcome) && closed.contains({row.position, row.epoch}));
  });

  Progress progress(gateway, std::max<std::size_t>(rows.size(), 1), 0, 0);
  parallel_for(rows.size(), evaluation.threads, [&](std::size_t index) {
    gateway.throw_if_halted();
    const EpisodeRow& old = rows[index];
    const Json episode = parse_json(episode_text(store, original.id, old)).value();
    Caller caller(gateway, old.question_id, old.epoch);
    const Money played = old.cost - judge_cost(parse_json(old.grading).value());
    EpisodeRow row = evaluation.grader.row(state_from_json(episode), played,
                                           gold_from_json(json_at(episode, "/gold")),
                                           evaluation.prompts, caller);
    place(row, old);
    note_task(row, task_of(old));
    save_episode(store, gateway.run().id, row);
    progress.add(row.outcome);
  });
}

}  // namespace orrery
