#pragma once

#include "episode/episode.hpp"
#include "grading/grade.hpp"
#include "store/episodes.hpp"

namespace orrery {

// Authors: answers in a given shape are scored as SciAgentBench's runner does
// (grading/lenient.hpp).
enum class Scoring { Strict, Authors };
constexpr auto names(Scoring) { return std::array{"strict", "authors"}; }

// Grades ended episodes: by rules, then by the judge if there is one.
struct Grader {
  GradingOptions rules;
  Scoring scoring = Scoring::Strict;
  ModelPointer judge;
  bool scores_reasoning = false;
  bool grades_each_expert = false;  // for a profile

  Json settings(const Prompts& prompts) const;

  // The row of an episode that cost `cost` to play. The judge's calls are added to that.
  EpisodeRow row(const State& state, Money cost, const Gold& gold, const Prompts& prompts,
                 Caller& caller) const;
};

// As an episode's JSON holds it, under "gold".
Gold gold_from_json(const Json& json);

// What a row's `grading` says that the judge cost.
Money judge_cost(const Json& grading);

}  // namespace orrery
