#include "evaluation/compare.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/console.hpp"
#include "base/error.hpp"

namespace orrery {
namespace {

std::vector<EpisodeRow> graded_episodes(Store& store, const Run& run) {
  require_golds(run);
  auto rows = list_episodes(store, run.id);
  if (const auto open = std::ranges::count_if(rows, is_open, &EpisodeRow::outcome)) {
    notice(fmt::format("run {} has {} failed or unfinished episodes, which count as not correct",
                       run.id, open));
  }
  return rows;
}

void check_same_data(const Run& base, const Run& run) {
  if (text_at(base.settings, "/dataset/hash") == text_at(run.settings, "/dataset/hash")) return;
  notice(fmt::format("runs {} and {} read different data; questions are paired by their ids alone",
                     base.id, run.id));
}

// `differences` are those of the `shared` questions.
void add_breakdown(Report& report, const std::vector<QuestionScore>& shared,
                   const std::vector<double>& differences, const std::string& name,
                   const GroupOf& group_of) {
  std::map<std::string, std::vector<double>> groups;
  for (std::size_t i = 0; i < shared.size(); ++i) {
    groups[group_of(shared[i])].push_back(differences[i]);
  }
  auto& json =
      report.json["comparisons"].as_array().back().as_object()["by_" + name].emplace_object();
  Table table{.header = {name, "questions", "points", "95% interval"}};
  for (const auto& [group, own] : groups) {
    const auto paired = paired_difference(own);
    json[group] = JsonObject{{"questions", own.size()},
                             {"difference", paired.mean},
                             {"difference_interval", to_json(paired.interval)}};
    table.rows.push_back(
        {group.empty() ? "(none)" : group, fmt::to_string(own.size()),
         fmt::format("{:+.1f}", 100 * paired.mean),
         fmt::format("{:+.1f} to {:+.1f}", 100 * paired.interval.low, 100 * paired.interval.high)});
  }
  if (groups.size() > 1) report.tables.push_back(std::move(table));
}

// Whether `run` is `base` with tools, so that their difference is what the tools are worth.
bool adds_tools(const Run& base, const Run& run) {
  return text_at(base.settings, "/tools").empty() && !text_at(run.settings, "/tools").empty() &&
         method_label(base) == method_label(run);
}

void check_same_grading(const Run& base, const Run& run) {
  if (json_at(base.settings, "/grading") == json_at(run.settings, "/grading")) return;
  notice(fmt::format("runs {} and {} were graded by different rules or judges", base.id, run.id));
}

}  // namespace

Report compare_runs(Store& store, const std::vector<Run>& runs) {
  const Run& base = runs.front();
  const auto base_rows = graded_episodes(store, base);
  std::unordered_map<std::string_view, QuestionScore> base_scores;
  for (const auto& score : score_questions(base_rows))
    base_scores[score.first->question_id] = score;

  Report report{.json = {{"base", base.id}}};
  auto& comparisons = report.json["comparisons"].emplace_array();
  for (const auto& run : std::span(runs).subspan(1)) {
    check_same_data(base, run);
    check_same_grading(base, run);
    const auto rows = graded_episodes(store, run);
    std::vector<QuestionScore> shared;
    std::vector<double> differences;
    std::array<double, 2> accuracy{};
    std::array<double, 2> cost{};
    for (const auto& score : score_questions(rows)) {
      const auto found = base_scores.find(score.first->question_id);
      if (found == base_scores.end()) continue;
      const QuestionScore& before = found->second;
      shared.push_back(score);
      differences.push_back(score.accuracy() - before.accuracy());
      accuracy = {accuracy[0] + before.accuracy(), accuracy[1] + score.accuracy()};
      cost = {cost[0] + before.mean_cost_usd(), cost[1] + score.mean_cost_usd()};
    }
    if (differences.empty()) throw bad_input("runs {} and {} share no question", base.id, run.id);
    const auto n = static_cast<double>(differences.size());
    const auto paired = paired_difference(differences);
    comparisons.push_back(JsonObject{{"run", run.id},
                                     {"questions", differences.size()},
                                     {"base_accuracy", accuracy[0] / n},
                                     {"accuracy", accuracy[1] / n},
                                     {"difference", paired.mean},
                                     {"standard_error", paired.standard_error},
                                     {"difference_interval", to_json(paired.interval)},
                                     {"gains", paired.gains},
                                     {"losses", paired.losses},
                                     {"p_value", paired.p_value},
                                     {"base_cost_per_question_usd", cost[0] / n},
                                     {"cost_per_question_usd", cost[1] / n}});
    const auto line = [&](const Run& which, std::size_t i) {
      return fmt::format("{} at {} per 1,000: {}", percent(accuracy.at(i) / n),
                         per_thousand(cost.at(i) / n), method_label(which));
    };
    report.tables.push_back(
        {.title = fmt::format("{} against {}, on {} shared questions", run.id, base.id, n),
         .rows = {
             {base.id, line(base, 0)},
             {run.id, line(run, 1)},
             {adds_tools(base, run) ? "Gain from tools" : "Difference",
              fmt::format("{:+.1f} points (95% interval {:+.1f} to {:+.1f})", 100 * paired.mean,
                          100 * paired.interval.low, 100 * paired.interval.high)},
             {"Sign test",
              fmt::format("{} better, {} worse; p = {:.2g}, {} at 5%", paired.gains, paired.losses,
                          paired.p_value,
                          paired.p_value < 0.05 ? "significant" : "not significant")}}});
    if (adds_tools(base, run)) comparisons.back().as_object()["gain_from_tools"] = paired.mean;
    add_breakdown(report, shared, differences, "discipline", &QuestionScore::discipline);
    if (has_levels(shared))
      add_breakdown(report, shared, differences, "level", &QuestionScore::level);
  }
  return report;
}

}  // namespace orrery
