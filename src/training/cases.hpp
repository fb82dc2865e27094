#pragma once

#include <functional>

#include "models/roster.hpp"
#include "policies/router_model.hpp"
#include "questions/dataset.hpp"
#include "store/episodes.hpp"
#include "store/runs.hpp"

// What a router is fitted on, and scored on.
namespace orrery::routing {

// One question, and how each expert did on it.
struct Case {
  std::string id;
  Evidence evidence;
  ExpertSet right = 0;
  std::vector<double> costs_usd;  // by expert
  ExpertSet imputed = 0;

  ExpertSet replied() const { return evidence.asked & ~evidence.failed; }
};

struct Casebook {
  std::vector<RoutedExpert> experts;
  std::vector<std::string> names;  // as steps have them
  double tolerance = 0;
  std::vector<Case> cases;

  Casebook(const Roster& roster, double agreement_tolerance);
  // `is_right` is asked about the numbers of the steps that count.
  void add(const State& state, const std::function<bool(int)>& is_right);
  // The same pool, with the cases whose places `keeps` is true of.
  Casebook subset(const std::function<bool(std::size_t)>& keeps) const;
};

// Adds the episodes of a profile, and shows each to `visit`, if given. Calls that failed for a
// passing reason stop it where they are many, since the router would learn of an outage.
void add_profile_cases(Casebook& book, Store& store, const Run& run,
                       const std::vector<EpisodeRow>& rows,
                       const std::function<void(const State&)>& visit = nullptr);

// Adds the replies to whole questions that a search bought for any of `items`, graded by the rules,
// and imputes the rest.
void add_search_cases(Casebook& book, Store& store, const Run& run, std::span<const Item> items);

// How a method did on one question.
struct Attempt {
  bool right = false;
  double cost_usd = 0;
  int calls = 0;
  std::optional<double> confidence;
};

// For a method that asked `asked`, and passed on the answer of `speaker`.
Attempt attempt_at(const Case& question, ExpertSet asked, std::optional<std::size_t> speaker);

// What `router` would do on each case.
std::vector<Attempt> replay(const Router& router, const Casebook& book);

struct Score {
  std::int64_t questions = 0;
  double accuracy = 0;
  double cost_usd = 0;  // a question
  double calls = 0;
  // Over the attempts with a confidence: its mean squared error, and its mean distance from the
  // accuracy in ten bins of equal width.
  std::optional<double> brier;
  std::optional<double> calibration_error;
};
Score score(std::span<const Attempt> attempts);
JsonObject to_json(const Score& score);

}  // namespace orrery::routing
