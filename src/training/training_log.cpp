#include "training/training_log.hpp"

#include <algorithm>

#include "base/console.hpp"
#include "base/error.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_log_bytes = std::size_t{1} << 30;

int best_of(const JsonArray& rounds) {
  const auto score = [&](int round) { return number_at(rounds[round], "/validation/return"); };
  int best = -1;
  for (int round = 0; round < std::ssize(rounds); ++round) {
    if (!flag_at(rounds[round], "/finished") || !flag_at(rounds[round], "/has_adapter")) continue;
    if (best < 0 || score(round) >= score(best)) best = round;
  }
  return best;
}

JsonObject log_json(const Run& run, const JsonArray& rounds) {
  Money cost;
  for (const Json& round : rounds)
    cost += Money::from_usd(number_at(round, "/cost_usd").value_or(0));
  const int best = best_of(rounds);
  return {{"format", training_log_version},
          {"run", run.id},
          {"method", text_at(run.settings, "/method")},
          {"objective", text_at(run.settings, "/training/objective")},
          {"out", text_at(run.settings, "/training/out")},
          {"best_round", best < 0 ? Json() : Json(best)},
          {"cost_usd", cost.usd()},
          {"rounds", rounds}};
}

std::vector<std::string> cells_of(const Json& round, bool is_best) {
  const auto shown = [](std::optional<double> number, const auto& format) {
    return number ? format(*number) : std::string("-");
  };
  const auto decimal = [](double number) { return fmt::format("{:.3f}", number); };
  const JsonArray& steps = array_at(round, "/steps");
  return {fmt::format("{} {}{}", integer_at(round, "/round"), text_at(round, "/kind"),
                      is_best ? ", kept" : ""),
          fmt::to_string(integer_at(round, "/trained")),
          fmt::to_string(steps.size()),
          shown(steps.empty() ? std::nullopt : number_at(steps.back(), "/loss"), decimal),
          shown(number_at(round, "/validation/return"), decimal),
          shown(number_at(round, "/validation/accuracy"), [](double x) { return percent(x); }),
          shown(number_at(round, "/validation/mean_cost_usd"), per_thousand)};
}

Report report_rounds(const Run& run, const JsonArray& rounds) {
  Report report{log_json(run, rounds)};
  Table summary{
      .title = fmt::format("Run {}: train {} on {}", run.id, text_at(run.settings, "/method"),
                           run.title),
      .rows = {{"Folder", as_text(report.json["out"])},
               {"Cost", format_as(Money::from_usd(report.json["cost_usd"].as_double()))}}};
  Table table{
      .title = "Rounds, and their results on the validation questions",
      .header = {"round", "samples", "steps", "last loss", "return", "accuracy", "per 1,000"}};
  for (const Json& round : rounds) {
    table.rows.push_back(cells_of(round, json_at(round, "/round") == report.json["best_round"]));
  }
  report.tables = {std::move(summary), std::move(table)};
  return report;
}

}  // namespace

TrainingLog::TrainingLog(Store& store, Run run, const Path& folder, const std::stop_token& stop)
    : store_(store), run_(std::move(run)), file_(folder / "training.json") {
  claim_ = store.claims().try_claim(run_.id);
  if (!claim_) {
    notice(fmt::format("another process is working on run {}; waiting for it", run_.id));
    claim_ = store.claims().claim(run_.id, stop);
  }
  make_folder(folder);
  if (!exists(file_)) {
    // A kill may have left the log's first draft.
    const auto is_draft = [](const auto& entry) { return entry.path().extension() == ".part"; };
    if (!std::ranges::all_of(std::filesystem::directory_iterator(folder), is_draft))
      throw bad_input("{} is not empty; choose another --out", folder.string());
    return;
  }
  const auto log = parse_json(read_text(file_, max_log_bytes));
  if (!log) throw bad_input("{} is damaged: {}", file_.string(), log.error());
  if (integer_at(*log, "/format") > training_log_version) throw too_new(file_.string());
  if (text_at(*log, "/run") != run_.id) {
    throw bad_input(
        "{} holds run {}, whose settings were others; repeat that run's command to go "
        "on with it, or choose another --out",
        folder.string(), text_at(*log, "/run"));
  }
  rounds_ = array_at(*log, "/rounds");
  for (std::size_t number = 0; number < rounds_.size(); ++number) save_round(number);
}

Json TrainingLog::round(int number) const {
  return number < std::ssize(rounds_) ? rounds_[number] : JsonObject();
}

void TrainingLog::update(int number, const JsonObject& fields) {
  if (number == std::ssize(rounds_)) rounds_.push_back(JsonObject{{"round", number}});
  for (const auto& [key, value] : fields) rounds_.at(number).as_object()[key] = value;
  write_file(file_, dump_json(log_json(run_, rounds_)) + '\n');
  save_round(number);
}

void TrainingLog::save_round(std::size_t number) {
  const Json& round = rounds_[number];
  save_episode(store_, run_.id,
               {.question_id = fmt::format("round {}", number),
                .position = static_cast<std::int64_t>(number),
                .outcome = flag_at(round, "/finished") ? Outcome::Answered : Outcome::Unfinished,
                .cost = Money::from_usd(number_at(round, "/cost_usd").value_or(0)),
                .grading = dump_json(round)});
}

int TrainingLog::best_round() const { return best_of(rounds_); }

Report TrainingLog::report() const { return report_rounds(run_, rounds_); }

Report report_training(const Run& run, const std::vector<EpisodeRow>& rows) {
  JsonArray rounds;
  for (const EpisodeRow& row : rows) rounds.push_back(parse_json(row.grading).value());
  return report_rounds(run, rounds);
}

}  // namespace orrery
