#include "training/loop.hpp"

#include <algorithm>

#include "base/console.hpp"
#include "base/hash.hpp"
#include "evaluation/selection.hpp"
#include "training/demonstration.hpp"
#include "training/examples.hpp"

namespace orrery {
namespace {

constexpr std::int64_t most_held_out_by_default = 200;
// A question that always fails must not hold up the run, and an outage must not pass for a round.
constexpr std::size_t questions_for_each_failure = 10;

// `count` of the questions from `first` on, and around to the start again.
Dataset some_of(const Dataset& all, std::size_t first, std::size_t count) {
  Dataset some{.hash = all.hash};
  for (std::size_t i = 0; i < std::min(count, all.items.size()); ++i) {
    some.items.push_back(all.items[(first + i) % all.items.size()]);
  }
  return some;
}

// A search, a validation or the warm-up's episodes.
struct Stage {
  int round = 0;
  std::string name;
  const Dataset& questions;
  ModelPointer orchestrator;
  bool searches = false;
  Policy policy;  // if it is not the method's
};

class Loop {
 public:
  Loop(Training& training, const Surroundings& around, const QuestionSplit& questions,
       const LoopOptions& options, Money& spent)
      : training_(training),
        log_(training.log()),
        around_(around),
        questions_(questions),
        options_(options),
        spent_(spent) {}

  void play_round(int round) {
    if (flag_at(log_.round(round), "/finished")) return;
    const auto* kind = round > 0 ? "search" : options_.warm_up > 0 ? "warm-up" : "initial";
    log_.update(round, {{"kind", kind}});
    if (round > 0) {
      const auto write = [&](SampleFile& samples) { search_for(round, samples); };
      if (!training_.teach(round, options_.objective, write)) {
        notice(fmt::format("round {}: there is nothing to learn from its samples", round));
      }
    } else if (options_.warm_up > 0) {
      const auto write = [&](SampleFile& samples) { demonstrate(samples); };
      if (!training_.teach(0, Objective::Sft, write)) {
        throw bad_input("the warm-up has no episode to show; `orrery runs show {}` says why",
                        text_at(log_.round(0), "/runs/demonstration"));
      }
    }
    training_.finish_round(round, validate(round));
  }

 private:
  Run open_stage(const Stage& stage, const Roster& roster) const {
    const Run& whole = log_.run();
    JsonObject settings = around_.method.settings(roster, around_.prompts);
    settings["tools"] = around_.toolbox.identity();
    settings["dataset"] = describe(stage.questions);
    settings["grading"] = around_.grader.settings(around_.prompts);
    if (stage.searches) settings["search"] = options_.search.settings();
    settings["seed"] = around_.calls.seed;
    settings["part_of"] =
        JsonObject{{"run", whole.id}, {"round", stage.round}, {"stage", stage.name}};
    return open_run(around_.store, stage.searches ? "search" : "eval",
                    fmt::format("{} {} of {}", stage.name, stage.round, whole.id), settings,
                    whole.salt);
  }

  Money used_by_other_stages(const Run& stage) const {
    Money used;
    for (const Run& run : list_runs(around_.store, -1)) {
      if (run.id == stage.id || text_at(run.settings, "/part_of/run") != log_.run().id) continue;
      used += paid_by_run(around_.store, run.id) + held_by_run(around_.store, run.id);
    }
    return used;
  }

  void note_cost(const Stage& stage, const Gateway& gateway) {
    spent_ += gateway.spent();
    JsonObject runs = object_at(log_.round(stage.round), "/runs");
    runs[stage.name] = gateway.run().id;
    Money cost;
    for (const auto& run : runs) cost += run_totals(around_.store, as_text(run.value())).cost;
    log_.update(stage.round, {{"runs", runs}, {"cost_usd", cost.usd()}});
  }

  // Returns its run.
  std::string play(const Stage& stage) {
    const auto& items = stage.questions.items;
    notice(fmt::format("round {}: {} on {} questions", stage.round, stage.name, items.size()));
    const Roster roster{stage.orchestrator, around_.experts};
    const Policy policy = stage.policy ? stage.policy : around_.method.policy(roster);
    const Player player{policy, roster, [&](const Item&) { return TaskTools{around_.toolbox}; }};
    Run run = open_stage(stage, roster);
    const Money used = used_by_other_stages(run);
    Gateway::Options calls = around_.calls;
    calls.budget = std::max(calls.budget - used, Money{});
    Gateway gateway(around_.store, std::move(run), calls);
    const Evaluation evaluation{gateway, around_.prompts, around_.grader, around_.threads};
    SearchOptions searching = options_.search;
    searching.budget = calls.budget;
    try {
      stage.searches ? search(evaluation, items, player, searching)
                     : evaluate(evaluation, items, 1, player);
    } catch (const Error& error) {
      note_cost(stage, gateway);
      throw Error(error.kind(),
                  fmt::format("the {} of round {}, which had {} left of {}: {}", stage.name,
                              stage.round, calls.budget, around_.calls.budget, error.what()));
    }
    note_cost(stage, gateway);
    const std::string& id = gateway.run().id;
    if (const std::size_t open = run_totals(around_.store, id).open) {
      const auto what =
          fmt::format("round {}: {} of {} questions failed; `orrery runs show {}` says why",
                      stage.round, open, items.size(), id);
      if (open * questions_for_each_failure > items.size()) {
        throw stopped("{}. Repeat the command to retry them", what);
      }
      notice(what);
    }
    return id;
  }

  // On the last training questions, which the searches come to last.
  void demonstrate(SampleFile& samples) {
    const auto all = questions_.training.items.size();
    const auto count = std::min<std::size_t>(options_.warm_up, all);
    const auto run = play({0, "demonstration", some_of(questions_.training, all - count, count),
                           training_.policy_before(0).model, false,
                           demonstration_policy(around_.method.max_steps)});
    for (const EpisodeRow& row : list_episodes(around_.store, run)) {
      const State episode =
          state_from_json(parse_json(episode_text(around_.store, run, row)).value());
      samples.add({example_of(around_.store, episode)});
    }
  }

  void search_for(int round, SampleFile& samples) {
    const std::size_t count = options_.questions;
    const auto run =
        play({round, "search", some_of(questions_.training, (round - 1) * count, count),
              training_.policy_before(round).sampler, true});
    for_each_tree(around_.store, run, [&](const SearchTree& tree) {
      samples.add(examples_of(around_.store, tree, options_.objective));
    });
  }

  JsonObject validate(int round) {
    if (questions_.validation.items.empty()) return {};
    const auto run = play(
        {round, "validation", questions_.validation, training_.policy_before(round + 1).model});
    const auto rows = list_episodes(around_.store, run);
    const auto count = static_cast<double>(rows.size());
    double accuracy = 0, cost_usd = 0;
    for (const QuestionScore& score : score_questions(rows)) {
      accuracy += score.accuracy();
      cost_usd += score.mean_cost_usd();
    }
    accuracy /= count;
    cost_usd /= count;
    const double value = accuracy - options_.search.cost_weight * cost_usd;
    notice(fmt::format("round {}: return {:.3f}, with {} right at {} per 1,000 questions", round,
                       value, percent(accuracy), per_thousand(cost_usd)));
    return {{"questions", rows.size()},
            {"return", value},
            {"accuracy", accuracy},
            {"mean_cost_usd", cost_usd}};
  }

  Training& training_;
  TrainingLog& log_;
  const Surroundings& around_;
  const QuestionSplit& questions_;
  const LoopOptions& options_;
  Money& spent_;
};

}  // namespace

JsonObject LoopOptions::settings() const {
  return {{"objective", name_of(objective)},
          {"search", search.settings()},
          {"questions", questions},
          {"warm_up", warm_up}};
}

QuestionSplit split_questions(Dataset dataset, std::optional<std::int64_t> held_out,
                              std::int64_t seed) {
  const auto all = std::ssize(dataset.items);
  const auto count = held_out.value_or(std::min(all / 5, most_held_out_by_default));
  if (count >= all) {
    throw bad_input("--validation {} leaves none of the {} questions to train on", count, all);
  }
  std::vector<std::pair<std::string, Item*>> order;
  order.reserve(all);
  for (Item& item : dataset.items) {
    order.emplace_back(sha256(fmt::format("{} {}", seed, item.question.id)), &item);
  }
  std::ranges::sort(order);
  QuestionSplit split{{.hash = dataset.hash}, {.hash = dataset.hash}};
  for (const auto& [rank, item] : order) {
    Dataset& part = std::ssize(split.validation.items) < count ? split.validation : split.training;
    part.items.push_back(std::move(*item));
  }
  return split;
}

void train_orchestrator(Training& training, const Surroundings& surroundings,
                        const QuestionSplit& questions, const LoopOptions& options, Money& spent) {
  Loop loop(training, surroundings, questions, options, spent);
  for (int round = 0; round <= options.rounds; ++round) loop.play_round(round);
  if (!training.publish()) {
    throw bad_input(
        "no round had anything to learn from: the returns of what it tried never "
        "differed. --warm-up, harder questions or --cost-weight may help");
  }
  const TrainingLog& log = training.log();
  if (number_at(log.round(log.best_round()), "/validation/return") <
      number_at(log.round(0), "/validation/return")) {
    notice("no round did as well on the validation questions as the model did before training");
  }
}

}  // namespace orrery
