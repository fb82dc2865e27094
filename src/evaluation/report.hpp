#pragma once

#include <functional>
#include <string>
#include <vector>

#include "evaluation/table.hpp"
#include "store/episodes.hpp"
#include "store/runs.hpp"

namespace orrery {

// The same findings for programs and for people.
struct Report {
  JsonObject json;
  std::vector<Table> tables;
};

// Accuracy, outcomes and cost of `rows`, overall and by source and discipline; for a profile, its
// analysis too. Every row is in the denominator.
Report report_run(const Run& run, const std::vector<EpisodeRow>& rows);

// One question over its epochs.
struct QuestionScore {
  const EpisodeRow* first = nullptr;
  int episodes = 0;
  int correct = 0;
  Money cost;         // without the judge's
  std::string level;  // see level_of

  std::string source() const { return first->source; }
  std::string discipline() const { return first->discipline; }
  double accuracy() const { return static_cast<double>(correct) / episodes; }
  double mean_cost_usd() const { return cost.usd() / episodes; }
};

// A part of a report that is told each row, with its `grading` parsed.
class Analysis {
 public:
  virtual ~Analysis() = default;
  virtual void add(const EpisodeRow& row, const Json& grading) = 0;
  // The report's first table is its summary.
  virtual void report_to(Report& report) const = 0;
};

// Its one pass over the rows serves the `analyses` too.
std::vector<QuestionScore> score_questions(const std::vector<EpisodeRow>& rows,
                                           std::initializer_list<Analysis*> analyses = {});
bool has_levels(const std::vector<QuestionScore>& scores);

// Names the group that a question is in, such as its discipline.
using GroupOf = std::function<std::string(const QuestionScore&)>;

inline bool is_search(const Run& run) { return run.settings.as_object().contains("search"); }

// Whether the run answered a dataset. If not, require_golds throws bad input.
bool has_golds(const Run& run);
void require_golds(const Run& run);

// "vote with a, b, c"
std::string method_label(const Run& run);

// "$1.78", for a thousand questions at `usd` each.
std::string per_thousand(double usd);

JsonArray to_json(Interval interval);

}  // namespace orrery
