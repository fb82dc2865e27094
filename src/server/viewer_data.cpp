#include "server/viewer_data.hpp"

#include <set>

#include "base/text.hpp"
#include "episode/support.hpp"
#include "evaluation/export.hpp"
#include "search/signal.hpp"
#include "training/training_log.hpp"

namespace orrery::server {
namespace {

constexpr std::size_t answer_bytes = 240;

JsonArray array_of(const auto& texts) { return JsonArray(texts.begin(), texts.end()); }

Json to_json(const Table& table) {
  JsonArray rows;
  for (const auto& cells : table.rows) rows.push_back(array_of(cells));
  return JsonObject{{"title", table.title},
                    {"header", array_of(table.header)},
                    {"rows", std::move(rows)},
                    {"text_columns", table.text_columns}};
}

std::pair<std::string_view, Report> kind_and_report(const Run& run,
                                                    const std::vector<EpisodeRow>& rows) {
  if (is_training(run)) return {"training", report_training(run, rows)};
  if (is_search(run)) return {"search", report_search(run, rows)};
  if (has_golds(run)) return {"graded", report_run(run, rows)};
  return {"ungraded", {}};
}

}  // namespace

Json describe_run(const Run& run, const std::vector<EpisodeRow>& rows) {
  auto [kind, report] = kind_and_report(run, rows);
  Money cost;
  std::int64_t open = 0;
  std::set<std::string_view> outcomes, disciplines;
  for (const auto& row : rows) {
    cost += row.cost;
    open += is_open(row.outcome) ? 1 : 0;
    outcomes.insert(name_of(row.outcome));
    if (!row.discipline.empty()) disciplines.insert(row.discipline);
  }
  JsonArray experts;
  for (const Json& expert : array_at(run.settings, "/experts"))
    experts.emplace_back(text_at(expert, "/name"));
  JsonObject summary{{"run", run.id},
                     {"kind", kind},
                     {"command", run.command},
                     {"title", run.title},
                     {"method", text_at(run.settings, "/method")},
                     {"orchestrator", text_at(run.settings, "/orchestrator/name")},
                     {"experts", std::move(experts)},
                     {"created_at", run.created_at},
                     {"version", run.version},
                     {"episodes", rows.size()},
                     {"open", open},
                     {"cost_usd", cost.usd()}};
  for (const auto* key :
       {"data_hash", "questions", "accuracy", "accuracy_interval", "cost_per_question_usd"}) {
    if (const Json* value = report.json.if_contains(key)) summary[key] = *value;
  }
  JsonArray tables;
  for (const auto& table : report.tables) tables.push_back(to_json(table));
  return JsonObject{{"summary", std::move(summary)},  {"report", std::move(report.json)},
                    {"tables", std::move(tables)},    {"settings", run.settings},
                    {"outcomes", array_of(outcomes)}, {"disciplines", array_of(disciplines)}};
}

Json episode_line(Store& store, const Run& run, const EpisodeRow& row, std::size_t question_bytes) {
  const Json episode = episode_json(store, run, row);
  const auto tree = is_search(run) ? load_tree(store, run.id, row) : std::nullopt;
  const auto question =
      tree ? std::string_view(tree->question.text) : text_at(episode, "/question/text");
  JsonObject line{{"id", row.question_id},
                  {"position", row.position},
                  {"epoch", row.epoch},
                  {"discipline", row.discipline},
                  {"outcome", name_of(row.outcome)},
                  {"cost_usd", row.cost.usd()},
                  {"question", clip(collapse_space(question), question_bytes)},
                  {"answer", clip(row.answer, answer_bytes)},
                  {"gold", clip(as_text(json_at(episode, "/gold/answer")), answer_bytes)}};
  if (is_search(run)) line["counts"] = json_at(episode, "/grading");
  return line;
}

Json describe_episode(Store& store, const Run& run, const EpisodeRow& row) {
  Json episode = episode_json(store, run, row);
  if (is_search(run)) {
    if (const auto tree = load_tree(store, run.id, row))
      episode.as_object()["tree"] = orrery::to_json(*tree);
    return episode;
  }
  const State state = state_from_json(episode);
  if (state.submission() && state.submission()->ending == Ending::Answered) {
    const CrossCheck check = cross_check(state);
    episode.as_object()["cross_checked"] =
        JsonObject{{"done", check.done}, {"summary", check.summary}};
  }
  return episode;
}

std::optional<StoredBlob> find_picture(Store& store, std::string_view hash) {
  auto blob = find_blob(store, hash);
  if (!blob) return std::nullopt;
  const bool is_png = blob->bytes.starts_with("\x89PNG\r\n\x1A\n");
  if (!is_png && !blob->bytes.starts_with("\xFF\xD8\xFF")) return std::nullopt;
  blob->media_type = is_png ? "image/png" : "image/jpeg";
  return blob;
}

}  // namespace orrery::server
