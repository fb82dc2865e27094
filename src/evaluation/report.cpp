#include "evaluation/report.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "evaluation/grader.hpp"
#include "evaluation/profile.hpp"
#include "evaluation/tool_metrics.hpp"

namespace orrery {
namespace {

// Each question weighs the same, however many epochs it has had.
struct Tally {
  std::int64_t questions = 0;
  std::int64_t correct = 0;
  double accuracy_sum = 0;
  double cost_sum = 0;

  void add(const QuestionScore& score) {
    ++questions;
    correct += score.correct;
    accuracy_sum += score.accuracy();
    cost_sum += score.mean_cost_usd();
  }
  double accuracy() const { return questions ? accuracy_sum / double(questions) : 0; }
  double mean_cost() const { return questions ? cost_sum / double(questions) : 0; }
  Interval interval() const { return wilson_interval(accuracy(), questions); }
  JsonObject json() const {
    return {{"questions", questions},
            {"correct", correct},
            {"accuracy", accuracy()},
            {"accuracy_interval", to_json(interval())},
            {"cost_per_question_usd", mean_cost()}};
  }
};

void add_breakdown(Report& report, const std::vector<QuestionScore>& scores,
                   const std::string& name, const GroupOf& group_of) {
  std::map<std::string, Tally> groups;
  for (const auto& score : scores) groups[group_of(score)].add(score);
  auto& json = report.json["by_" + name].emplace_object();
  Table table{.header = {name, "questions", "accuracy", "95% interval", "per 1,000"}};
  for (const auto& [group, tally] : groups) {
    json[group] = tally.json();
    table.rows.push_back({group.empty() ? "(none)" : group, fmt::to_string(tally.questions),
                          percent(tally.accuracy()), percent(tally.interval()),
                          per_thousand(tally.mean_cost())});
  }
  if (groups.size() > 1) report.tables.push_back(std::move(table));
}

void add_outcomes(Report& report, Table& summary, const std::vector<EpisodeRow>& rows) {
  auto& counts = report.json["outcomes"].emplace_object();
  std::vector<std::string> phrases;
  for (const std::string_view name : names(Outcome{})) {
    const Outcome outcome = *from_name<Outcome>(name);
    if (outcome == Outcome::Answered) continue;
    const auto count = std::ranges::count(rows, outcome, &EpisodeRow::outcome);
    counts[name] = count;
    if (count > 0) phrases.push_back(fmt::format("{} {}", count, replace_all(name, "_", " ")));
  }
  summary.rows.push_back({"Outcomes", fmt::to_string(fmt::join(phrases, ", "))});
  const auto failure = std::ranges::find(rows, Outcome::Failed, &EpisodeRow::outcome);
  if (failure == rows.end()) return;
  summary.rows.push_back(
      {"First failure", fmt::format("{}: {}", failure->question_id,
                                    text_at(*parse_json(failure->grading), "/reason"))});
}

void add_pass_at_k(Report& report, Table& summary, const std::vector<QuestionScore>& scores) {
  const int epochs =
      scores.empty() ? 0 : std::ranges::min(scores, {}, &QuestionScore::episodes).episodes;
  if (epochs < 2) return;
  auto& json = report.json["pass_at_k"].emplace_object();
  std::vector<std::string> phrases;
  for (int k = 1; k <= epochs; ++k) {
    double sum = 0;
    for (const auto& score : scores) sum += pass_at_k(score.episodes, score.correct, k);
    const double share = sum / static_cast<double>(scores.size());
    json[fmt::to_string(k)] = share;
    if (k <= 5 || k == epochs) phrases.push_back(fmt::format("{} at k = {}", percent(share), k));
  }
  summary.rows.push_back({"pass@k", fmt::to_string(fmt::join(phrases, ", "))});
}

class GradingNotes final : public Analysis {
 public:
  void add(const EpisodeRow& row, const Json& grading) override {
    judged_ += flag_at(grading, "/judged") ? 1 : 0;
    routed_around_ += row.outcome == Outcome::Failed ? 0 : integer_at(grading, "/failed_calls");
    judging_ += judge_cost(grading);
    for (Mean& mean : means_) {
      if (const auto score = number_at(grading, mean.pointer)) {
        mean.sum += *score;
        ++mean.count;
      }
    }
  }

  void report_to(Report& report) const override {
    auto& summary = report.tables.front().rows;
    report.json["judged"] = judged_;
    report.json["judge_cost_usd"] = judging_.usd();
    report.json["failed_calls"] = routed_around_;
    if (judged_ > 0 || judging_ > Money{}) {
      summary.push_back(
          {"Judge", fmt::format("{} verdicts, for {} of the cost", judged_, judging_)});
    }
    if (routed_around_ > 0) {
      summary.push_back({"Failed calls", fmt::format("{}, routed around", routed_around_)});
    }
    for (const auto& [pointer, label, sum, count] : means_) {
      if (count == 0) continue;
      const double mean = sum / static_cast<double>(count);
      report.json[pointer.substr(1)] = mean;
      summary.push_back({label, fmt::format("{} over {} episodes", percent(mean), count)});
    }
  }

 private:
  struct Mean {
    std::string_view pointer;
    std::string label;
    double sum = 0;
    std::int64_t count = 0;
  };

  std::int64_t judged_ = 0;
  std::int64_t routed_around_ = 0;
  Money judging_;
  std::array<Mean, 3> means_{{{"/field_score", "Fields correct"},
                              {"/fields_unjudged", "Fields unjudged"},
                              {"/reasoning_score", "Reasoning score"}}};
};

}  // namespace

std::vector<QuestionScore> score_questions(const std::vector<EpisodeRow>& rows,
                                           std::initializer_list<Analysis*> analyses) {
  std::vector<QuestionScore> scores;
  for (const auto& row : rows) {
    const Json grading = parse_json(row.grading).value();
    for (Analysis* analysis : analyses) analysis->add(row, grading);
    if (scores.empty() || scores.back().first->position != row.position)
      scores.push_back({.first = &row, .level = level_of(grading)});
    QuestionScore& score = scores.back();
    ++score.episodes;
    if (row.outcome == Outcome::Correct) ++score.correct;
    score.cost += row.cost - judge_cost(grading);
  }
  return scores;
}

bool has_levels(const std::vector<QuestionScore>& scores) {
  return !std::ranges::all_of(scores, &std::string::empty, &QuestionScore::level);
}

bool has_golds(const Run& run) {
  return run.settings.as_object().contains("dataset") && !is_search(run);
}

void require_golds(const Run& run) {
  if (is_search(run))
    throw bad_input("run {} is a search, and has trees in place of answers", run.id);
  if (!has_golds(run))
    throw bad_input("run {} is from {}, and has no gold answers", run.id, run.command);
}

std::string method_label(const Run& run) {
  std::vector<std::string_view> experts;
  for (const auto& expert : array_at(run.settings, "/experts")) {
    experts.push_back(text_at(expert, "/name"));
  }
  const auto leader = text_at(run.settings, "/orchestrator/name");
  return fmt::format("{}{}{}{}{}", text_at(run.settings, "/method"), leader.empty() ? "" : " ",
                     leader, experts.empty() ? "" : " with ", fmt::join(experts, ", "));
}

std::string per_thousand(double usd) { return fmt::format("${:.2f}", 1000 * usd); }

JsonArray to_json(Interval interval) { return {interval.low, interval.high}; }

Report report_run(const Run& run, const std::vector<EpisodeRow>& rows) {
  const bool is_profile = run.command == "profile";
  GradingNotes notes;
  const auto analysis = is_profile ? profile_analysis(run) : tool_analysis(rows);
  const auto scores = score_questions(rows, {&notes, analysis.get()});
  Tally all;
  for (const auto& score : scores) all.add(score);
  Money cost;
  for (const auto& row : rows) cost += row.cost;
  const JsonArray& left_out = array_at(run.settings, "/left_out");

  Report report{.json = {{"run", run.id},
                         {"command", run.command},
                         {"dataset", run.title},
                         {"data_hash", text_at(run.settings, "/dataset/hash")},
                         {"method", text_at(run.settings, "/method")}}};
  for (const auto& [key, value] : all.json()) report.json[key] = value;
  report.json["episodes"] = rows.size();
  report.json["cost_usd"] = cost.usd();
  report.json["left_out"] = left_out;
  Table summary{.title = fmt::format("Run {}: {} {}", run.id, run.command, run.title),
                .rows = {{"Method", method_label(run)},
                         {"Accuracy", fmt::format("{} (95% interval {}), on {} questions",
                                                  percent(all.accuracy()), percent(all.interval()),
                                                  all.questions)},
                         {"Cost", fmt::format("{}, or {} per 1,000 questions", cost,
                                              per_thousand(all.mean_cost()))}}};
  if (const auto track = text_at(run.settings, "/track"); !track.empty()) {
    report.json["track"] = track;
    summary.rows.push_back(
        {"Track", fmt::format("{} tools", track == "authors" ? "the authors'" : track)});
  }
  const bool is_strict = text_at(run.settings, "/grading/scoring").empty();
  report.json["scoring"] = name_of(is_strict ? Scoring::Strict : Scoring::Authors);
  if (!is_strict)
    summary.rows.push_back({"Scoring", "the authors' looser rules, with 80% of fields to pass"});
  add_outcomes(report, summary, rows);
  if (!left_out.empty()) {
    summary.rows.push_back(
        {"Left out", fmt::format("{} with an unreadable gold", left_out.size())});
  }
  if (const Json& gate = json_at(run.settings, "/gate"); gate.is_object()) {
    report.json["gated_by"] = gate;
    summary.rows.push_back(
        {"Gated", fmt::format("without the {} that no expert of profile {} got right",
                              integer_at(gate, "/dropped"), text_at(gate, "/profile"))});
  }
  if (flag_at(run.settings, "/no_figures")) summary.rows.push_back({"Figures", "left out"});
  add_pass_at_k(report, summary, scores);
  report.tables.push_back(std::move(summary));
  notes.report_to(report);
  if (!is_profile) {
    add_breakdown(report, scores, "source", &QuestionScore::source);
    add_breakdown(report, scores, "discipline", &QuestionScore::discipline);
    if (has_levels(scores)) add_breakdown(report, scores, "level", &QuestionScore::level);
  }
  analysis->report_to(report);
  return report;
}

}  // namespace orrery
