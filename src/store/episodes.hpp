#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/money.hpp"
#include "base/names.hpp"
#include "store/store.hpp"

namespace orrery {

enum class Outcome {
  Correct,
  Wrong,
  Unjudged,  // an answer that only a judge model could grade
  NoAnswer,
  Truncated,
  Blocked,
  Failed,      // a call failed; repeating the command tries again
  Unfinished,  // not yet played to its end
  Answered,    // there is no gold answer to grade it by
};
constexpr auto names(Outcome) {
  return std::array{"correct", "wrong",  "unjudged",   "no_answer", "truncated",
                    "blocked", "failed", "unfinished", "answered"};
}

// Whether repeating the command plays it again.
constexpr bool is_open(Outcome outcome) {
  return outcome == Outcome::Failed || outcome == Outcome::Unfinished;
}

struct EpisodeRow {
  std::string question_id;
  std::int64_t position = 0;  // of the question in its dataset
  int epoch = 0;
  std::string source;
  std::string discipline;
  Outcome outcome = Outcome::Unfinished;
  std::string answer;
  Money cost;
  std::string grading = "{}";  // JSON
  std::string episode = "{}";  // JSON
};

// Adds those that the run lacks, so that every question counts from the start.
void plan_episodes(Store& store, std::string_view run, const std::vector<EpisodeRow>& rows);

void save_episode(Store& store, std::string_view run, const EpisodeRow& row);

// In order of position and epoch. They leave out `episode`, which is large: see episode_text.
std::vector<EpisodeRow> list_episodes(Store& store, std::string_view run);
std::string episode_text(Store& store, std::string_view run, const EpisodeRow& row);

struct RunTotals {
  std::int64_t episodes = 0;
  std::int64_t correct = 0;
  std::int64_t open = 0;  // failed or unfinished
  Money cost;
  std::int64_t next_position = 0;
};
RunTotals run_totals(Store& store, std::string_view run);

}  // namespace orrery
