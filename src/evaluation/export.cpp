#include "evaluation/export.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "evaluation/export_recording.hpp"
#include "evaluation/report.hpp"
#include "evaluation/tool_metrics.hpp"

namespace orrery {
namespace {

void write_csv(Store& store, const Run& run, const std::vector<EpisodeRow>& rows,
               const auto& write) {
  const std::vector<std::pair<std::string, std::string_view>> columns{
      {"id", "/id"},
      {"epoch", "/epoch"},
      {"source", "/source"},
      {"discipline", "/discipline"},
      {"outcome", "/outcome"},
      {"correct", "/correct"},
      {"answer", "/answer"},
      {"gold", "/gold/answer"},
      {"cost_usd", "/cost_usd"},
      {"judged", "/grading/judged"},
      {"reason", "/grading/reason"},
      {"level", "/level"},
      {"tool_calls", "/grading/tool_use/calls"},
      {"field_score", "/grading/field_score"}};
  std::vector<std::string> cells(columns.size());
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = columns[i].first;
  write(csv_line(cells));
  for (const auto& row : rows) {
    const Json episode = episode_json(store, run, row);
    for (std::size_t i = 0; i < cells.size(); ++i)
      cells[i] = as_text(json_at(episode, columns[i].second));
    write(csv_line(cells));
  }
}

std::string markdown(const Run& run, const std::vector<EpisodeRow>& rows) {
  auto tables = report_run(run, rows).tables;
  tables.push_back({.title = "Provenance",
                    .rows = {{"Orrery", run.version},
                             {"Begun", run.created_at},
                             {"Data hash", as_text(json_at(run.settings, "/dataset/hash"))},
                             {"Seed", as_text(json_at(run.settings, "/seed"))},
                             {"Tolerance", as_text(json_at(run.settings, "/grading/tolerance"))}}});
  return to_markdown(tables);
}

}  // namespace

Json episode_json(Store& store, const Run& run, const EpisodeRow& row) {
  JsonObject json{{"format", export_version},
                  {"run", run.id},
                  {"id", row.question_id},
                  {"epoch", row.epoch},
                  {"source", row.source},
                  {"discipline", row.discipline},
                  {"outcome", name_of(row.outcome)},
                  {"correct", row.outcome == Outcome::Correct},
                  {"answer", row.answer},
                  {"cost_usd", row.cost.usd()}};
  Json grading = parse_json(row.grading).value();
  if (const auto level = level_of(grading); !level.empty()) json["level"] = level;
  json["grading"] = std::move(grading);
  Json episode = parse_json(episode_text(store, run.id, row)).value();
  for (auto& member : episode.as_object()) json[member.key()] = std::move(member.value());
  return json;
}

void export_run(Store& store, const Run& run, ExportFormat format, const Path& out) {
  if (is_for_search(format)) {
    throw bad_input("run {} is from {}; only a search is exported as {}", run.id, run.command,
                    name_of(format));
  }
  if (format != ExportFormat::JsonLines) require_golds(run);
  if (format == ExportFormat::Recorded) return export_recording(store, run, out);
  std::optional<FileWriter> file;
  if (!out.empty()) file.emplace(out);
  const auto write = [&](std::string_view text) {
    file ? file->write(text) : write_all(STDOUT_FILENO, text, "standard output");
  };
  const auto rows = list_episodes(store, run.id);
  if (format == ExportFormat::Csv) {
    write_csv(store, run, rows, write);
  } else if (format == ExportFormat::Markdown) {
    write(markdown(run, rows));
  } else {
    for (const auto& row : rows) write(dump_json(episode_json(store, run, row)) + '\n');
  }
  if (file) file->finish();
}

}  // namespace orrery
