#include "evaluation/tool_metrics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"

namespace orrery {
namespace {

// What follows a failed call.
enum class Next { Repeat, Tune, Switch, Nothing };
constexpr auto names(Next) { return std::array{"repeat", "tune", "switch", "nothing"}; }

// Of the number of the call that follows a failure.
struct Band {
  std::string_view name;
  std::int64_t first;
};
constexpr std::array<Band, 6> bands{
    {{"2-3", 2}, {"4-5", 4}, {"6-7", 6}, {"8-9", 8}, {"10-12", 10}, {"13+", 13}}};

Next next_of(const CallTool& failed, const Step* next) {
  if (!next) return Next::Nothing;
  if (next->tool_call()->tool != failed.tool) return Next::Switch;
  return next->tool_call()->arguments == failed.arguments ? Next::Repeat : Next::Tune;
}

struct Share {
  std::int64_t count = 0;
  std::int64_t of = 0;

  void add(bool counts) {
    count += counts ? 1 : 0;
    ++of;
  }
  double rate() const { return static_cast<double>(count) / static_cast<double>(of); }
  Json json() const {
    return JsonObject{{"rate", of > 0 ? Json(rate()) : Json()}, {"count", count}, {"of", of}};
  }
  std::vector<std::string> row(std::string label) const {
    return {std::move(label), of > 0 ? percent(rate()) : "-", fmt::format("{} of {}", count, of)};
  }
};

struct Recovery {
  std::int64_t failures = 0;
  Share adaptation, tuning, switching, loop_escape, recovery;
  std::array<Share, bands.size()> by_band;

  void add(const Json& failure) {
    ++failures;
    const auto next = from_name<Next>(text_at(failure, "/next"));
    if (next == Next::Nothing) return;
    const bool recovered = flag_at(failure, "/recovered");
    adaptation.add(next != Next::Repeat);
    if (next == Next::Tune) tuning.add(recovered);
    if (next == Next::Switch) switching.add(recovered);
    loop_escape.add(next != Next::Repeat || recovered);
    recovery.add(recovered);
    const auto after =
        std::ranges::upper_bound(bands, integer_at(failure, "/call") + 1, {}, &Band::first);
    by_band.at(after - bands.begin() - 1).add(recovered);
  }

  void report_to(Report& report) const {
    auto& json = report.json["after_failure"].emplace_object();
    json["failures"] = failures;
    json["without_next_call"] = failures - recovery.of;
    Table table{
        .title = fmt::format("After a failed tool call: {} failed, and {} of them came last",
                             failures, failures - recovery.of),
        .header = {"the next call", "rate", "calls"}};
    const auto add = [&](std::string_view key, const Share& share, std::string label) {
      json[key] = share.json();
      table.rows.push_back(share.row(std::move(label)));
    };
    add("adaptation", adaptation, "Adaptation: differs");
    add("tuning", tuning, "Tuning: succeeds with other arguments");
    add("switching", switching, "Switching: succeeds with another tool");
    add("loop_escape", loop_escape, "Loop escape: is not the same failure");
    add("recovery", recovery, "Recovery: succeeds");
    auto& steps = json["recovery_by_step"].emplace_object();
    for (std::size_t i = 0; i < bands.size(); ++i) {
      steps[bands[i].name] = by_band[i].json();
      if (by_band[i].of == 0) continue;
      table.rows.push_back(by_band[i].row(fmt::format("Recovery at step {}", bands[i].name)));
    }
    if (failures > 0) report.tables.push_back(std::move(table));
  }
};

// Sums over questions, each of which weighs 1 over all its epochs.
struct Paths {
  double questions = 0;
  double solved = 0;
  double efficiency = 0;
  double calls = 0;

  void add(double weight, bool correct, double made, double reference) {
    questions += weight;
    calls += weight * made;
    if (!correct) return;
    solved += weight;
    if (reference > 0) efficiency += weight * reference / std::max(made, reference);
  }
  double success() const { return solved / questions; }
  double spl() const { return efficiency / questions; }
  double mean_calls() const { return calls / questions; }
};
using Groups = std::map<std::string, Paths>;

void add_paths(Report& report, const Paths& all, const Groups& levels, const Groups& disciplines) {
  Table table{.header = {"tasks", "questions", "success", "SPL", "tool calls"}};
  const auto add = [&](JsonObject& json, const std::string& label, const Paths& paths) {
    json["spl"] = paths.spl();
    json["tool_calls_per_question"] = paths.mean_calls();
    table.rows.push_back({label, fmt::format("{:.0f}", paths.questions), percent(paths.success()),
                          fmt::format("{:.2f}", paths.spl()),
                          fmt::format("{:.1f}", paths.mean_calls())});
  };
  add(report.json, "All", all);
  for (const auto& [name, paths] : levels) {
    add(report.json.at("by_level").at(name).as_object(), name, paths);
  }
  for (const auto& [name, paths] : disciplines) {
    add(report.json.at("by_discipline").at(name).as_object(), name, paths);
  }
  report.tables.push_back(std::move(table));
  if (!levels.contains("L1") || !levels.contains("L3")) return;
  const double easiest = levels.at("L1").success();
  const double drop = easiest - levels.at("L3").success();
  report.json["l1_to_l3_drop"] =
      JsonObject{{"absolute", drop}, {"relative", easiest > 0 ? Json(drop / easiest) : Json()}};
  report.tables.front().rows.push_back({"L1 to L3", fmt::format("{:+.1f} points", 0 - 100 * drop)});
}

void add_lacking(Report& report, const JsonObject& reasons) {
  report.json["lacking_tools"] = reasons;
  if (reasons.empty()) return;
  Table table{.title = fmt::format("{} tasks ran without some of their tools", reasons.size()),
              .text_columns = 2};
  for (const auto& [id, why] : reasons) table.rows.push_back({id, clip(as_text(why), 200)});
  report.tables.push_back(std::move(table));
}

class ToolAnalysis final : public Analysis {
 public:
  explicit ToolAnalysis(const std::vector<EpisodeRow>& rows) {
    for (const auto& row : rows) ++epochs_[row.position];
  }

  void add(const EpisodeRow& row, const Json& grading) override {
    const double weight = 1.0 / epochs_[row.position];
    const double made = number_at(grading, "/tool_use/calls").value_or(0);
    const double reference = number_at(grading, "/task/reference_calls").value_or(0);
    const auto add_to = [&](Paths& paths) {
      paths.add(weight, row.outcome == Outcome::Correct, made, reference);
    };
    add_to(all_);
    add_to(disciplines_[row.discipline]);
    if (const auto level = level_of(grading); !level.empty()) add_to(levels_[level]);
    for (const auto& failure : array_at(grading, "/tool_use/failures")) recovery_.add(failure);
    if (const auto why = text_at(grading, "/task/lacking"); !why.empty())
      lacking_[row.question_id] = why;
  }

  void report_to(Report& report) const override {
    if (!levels_.empty()) add_paths(report, all_, levels_, disciplines_);
    if (all_.calls > 0) {
      report.json["tool_calls_per_question"] = all_.mean_calls();
      report.tables.front().rows.push_back(
          {"Tool calls", fmt::format("{:.1f} a question", all_.mean_calls())});
      recovery_.report_to(report);
    }
    if (!levels_.empty() || !lacking_.empty()) add_lacking(report, lacking_);
  }

 private:
  std::map<std::int64_t, int> epochs_;  // by position
  Paths all_;
  Groups levels_;
  Groups disciplines_;
  Recovery recovery_;
  JsonObject lacking_;
};

}  // namespace

Json summarize_tool_use(const State& state) {
  std::vector<const Step*> calls;
  for (const auto& step : state.steps) {
    if (step.result) calls.push_back(&step);
  }
  if (calls.empty()) return nullptr;
  JsonArray failures;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    if (!calls[i]->result->is_error) continue;
    const Step* next = i + 1 < calls.size() ? calls[i + 1] : nullptr;
    failures.push_back(JsonObject{{"call", i + 1},
                                  {"next", name_of(next_of(*calls[i]->tool_call(), next))},
                                  {"recovered", next && !next->result->is_error}});
  }
  return JsonObject{{"calls", calls.size()}, {"failures", std::move(failures)}};
}

std::string level_of(const Json& grading) {
  const auto calls = integer_at(grading, "/task/reference_calls");
  if (calls == 0) return "";
  if (calls <= 3) return "L1";
  return calls <= 7 ? "L2" : "L3";
}

std::unique_ptr<Analysis> tool_analysis(const std::vector<EpisodeRow>& rows) {
  return std::make_unique<ToolAnalysis>(rows);
}

}  // namespace orrery
