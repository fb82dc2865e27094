#include "training/cases.hpp"

#include <algorithm>
#include <cmath>

#include "base/console.hpp"
#include "base/error.hpp"
#include "evaluation/report.hpp"
#include "grading/grade.hpp"
#include "policies/router.hpp"
#include "search/search_tree.hpp"
#include "training/imputation.hpp"

namespace orrery::routing {

Casebook::Casebook(const Roster& roster, double agreement_tolerance)
    : tolerance(agreement_tolerance) {
  for (const auto& model : roster.experts) {
    experts.push_back(routed_expert(model->spec()));
    names.push_back(model->spec().name);
  }
}

void Casebook::add(const State& state, const std::function<bool(int)>& is_right) {
  Case added{state.question.id, read_evidence(state, names, tolerance)};
  added.costs_usd.resize(names.size());
  for (const auto expert : members(added.evidence.asked)) {
    const int step = added.evidence.opinions[expert].step;
    added.costs_usd[expert] = state.step(step).call->cost.usd();
    if (state.step(step).usable() && is_right(step)) added.right |= only_expert(expert);
  }
  if (added.evidence.asked != 0) cases.push_back(std::move(added));
}

Casebook Casebook::subset(const std::function<bool(std::size_t)>& keeps) const {
  Casebook kept = *this;
  kept.cases.clear();
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (keeps(i)) kept.cases.push_back(cases[i]);
  }
  return kept;
}

void add_profile_cases(Casebook& book, Store& store, const Run& run,
                       const std::vector<EpisodeRow>& rows,
                       const std::function<void(const State&)>& visit) {
  constexpr double share_of_an_outage = 0.05;
  std::size_t failed = 0;
  std::size_t worth_retrying = 0;
  std::size_t unjudged = 0;
  for (const auto& row : rows) {
    const State state = state_from_json(parse_json(episode_text(store, run.id, row)).value());
    const Json grading = parse_json(row.grading).value();
    book.add(state, [&](int step) {
      const auto outcome = text_at(grading, fmt::format("/experts/{}/outcome", step - 1));
      unjudged += outcome == name_of(Outcome::Unjudged);
      return outcome == name_of(Outcome::Correct);
    });
    if (visit) visit(state);
    if (row.outcome != Outcome::Failed) continue;
    ++failed;
    const Failure* failure = fatal_failure(state);  // none if it was the judge that failed
    worth_retrying += !failure || failure->kind != Failure::Kind::Rejected;
  }
  if (double(worth_retrying) > share_of_an_outage * double(rows.size())) {
    throw stopped("calls failed on {} of {} questions; repeat the command to retry those", failed,
                  rows.size());
  }
  if (failed > 0) notice(fmt::format("{} of {} questions lack a reply", failed, rows.size()));
  if (unjudged > 0) {
    notice(
        fmt::format("{} answers count as wrong because only a --judge could grade them", unjudged));
  }
}

void add_search_cases(Casebook& book, Store& store, const Run& run, std::span<const Item> items) {
  if (!is_search(run)) throw bad_input("run {} is not a search", run.id);
  std::map<std::string_view, const Item*> by_id;
  for (const Item& item : items) by_id[item.question.id] = &item;
  for_each_tree(store, run.id, [&](const SearchTree& tree) {
    const auto found = by_id.find(tree.question.id);
    if (found == by_id.end() || found->second->question.text != tree.question.text) return;
    const Item& item = *found->second;
    State state{.question = item.question};
    for (const NodeTurn& turn : tree.turns) {
      std::ranges::copy(turn.steps, std::back_inserter(state.steps));
    }
    book.add(state, [&](int step) {
      return grade(state.step(step).call->reply->text, item.question, item.gold,
                   {.tolerance = book.tolerance})
          .correct();
    });
  });
  if (book.cases.empty()) {
    throw bad_input(
        "search {} put none of these questions, whole, to these experts; leave out "
        "--search to profile them",
        run.id);
  }
  for (std::size_t expert = 0; expert < book.names.size(); ++expert) {
    if (std::ranges::any_of(book.cases,
                            [&](const Case& one) { return holds(one.replied(), expert); }))
      continue;
    throw bad_input("search {} has no reply of {}; choose the others with --expert", run.id,
                    book.names[expert]);
  }
  impute_replies(book);
}

Attempt attempt_at(const Case& question, ExpertSet asked, std::optional<std::size_t> speaker) {
  Attempt attempt{.right = speaker && holds(question.right, *speaker),
                  .calls = std::popcount(asked)};
  for (const auto expert : members(asked)) attempt.cost_usd += question.costs_usd[expert];
  return attempt;
}

std::vector<Attempt> replay(const Router& router, const Casebook& book) {
  std::vector<Attempt> attempts;
  for (const Case& question : book.cases) {
    const Move move = next_move(router, question.evidence);
    if (move.candidates.empty()) {
      attempts.push_back(attempt_at(question, move.asked, std::nullopt));
    } else {
      attempts.push_back(attempt_at(question, move.asked, move.candidates.front().speaker));
      attempts.back().confidence = move.candidates.front().chance;
    }
  }
  return attempts;
}

Score score(std::span<const Attempt> attempts) {
  Score sum{.questions = std::ssize(attempts)};
  std::array<double, 10> excess{};
  double squares = 0;
  double rated = 0;
  for (const Attempt& attempt : attempts) {
    sum.accuracy += attempt.right;
    sum.cost_usd += attempt.cost_usd;
    sum.calls += attempt.calls;
    if (!attempt.confidence) continue;
    const double error = *attempt.confidence - attempt.right;
    excess[std::min<std::size_t>(9, std::size_t(*attempt.confidence * 10))] += error;
    squares += error * error;
    ++rated;
  }
  for (double* total : {&sum.accuracy, &sum.cost_usd, &sum.calls}) *total /= double(sum.questions);
  if (rated == 0) return sum;
  sum.brier = squares / rated;
  sum.calibration_error = 0;
  for (const double bin : excess) *sum.calibration_error += std::abs(bin) / rated;
  return sum;
}

JsonObject to_json(const Score& score) {
  JsonObject json{{"accuracy", score.accuracy},
                  {"interval", to_json(wilson_interval(score.accuracy, score.questions))},
                  {"mean_cost_usd", score.cost_usd},
                  {"mean_calls", score.calls}};
  if (score.brier) {
    json["brier"] = *score.brier;
    json["calibration_error"] = *score.calibration_error;
  }
  return json;
}

}  // namespace orrery::routing
