#include "store/episodes.hpp"

#include "store/browse.hpp"

namespace orrery {
namespace {

void insert(Database& database, const char* sql, std::string_view run, const EpisodeRow& row) {
  database.execute(sql,
                   {run, row.question_id, row.epoch, row.position, row.source, row.discipline,
                    name_of(row.outcome), row.answer, row.cost.nanos, row.grading, row.episode});
}

EpisodeRow read_row(Row row) {
  return {row.text(0), row.integer(1),        static_cast<int>(row.integer(2)),
          row.text(3), row.text(4),           from_name<Outcome>(row.text(5)).value(),
          row.text(6), Money{row.integer(7)}, row.text(8)};
}

}  // namespace

void plan_episodes(Store& store, std::string_view run, const std::vector<EpisodeRow>& rows) {
  store.write([&](Database& database) {
    for (const auto& row : rows) {
      insert(database, "INSERT OR IGNORE INTO episodes VALUES (?,?,?,?,?,?,?,?,?,?,?)", run, row);
    }
  });
}

void save_episode(Store& store, std::string_view run, const EpisodeRow& row) {
  store.write([&](Database& database) {
    insert(database, "REPLACE INTO episodes VALUES (?,?,?,?,?,?,?,?,?,?,?)", run, row);
  });
}

std::vector<EpisodeRow> list_episodes(Store& store, std::string_view run) {
  std::vector<EpisodeRow> rows;
  store.read([&](Database& database) {
    database.execute(
        "SELECT question_id, position, epoch, source, discipline, outcome, answer, cost_nanos,"
        " grading FROM episodes WHERE run = ? ORDER BY position, epoch",
        {run}, [&](Row row) { rows.push_back(read_row(row)); });
  });
  return rows;
}

std::optional<EpisodeRow> find_episode(Store& store, std::string_view run, EpisodeKey key) {
  std::optional<EpisodeRow> found;
  store.read([&](Database& database) {
    database.execute(
        "SELECT question_id, position, epoch, source, discipline, outcome, answer, cost_nanos,"
        " grading FROM episodes WHERE run = ? AND position = ? AND epoch = ?",
        {run, key.position, key.epoch}, [&](Row row) { found = read_row(row); });
  });
  return found;
}

std::string episode_text(Store& store, std::string_view run, const EpisodeRow& row) {
  std::string text;
  store.read([&](Database& database) {
    database.execute("SELECT episode FROM episodes WHERE run = ? AND position = ? AND epoch = ?",
                     {run, row.position, row.epoch}, [&](Row found) { text = found.text(0); });
  });
  return text;
}

RunTotals run_totals(Store& store, std::string_view run) {
  RunTotals totals;
  store.read([&](Database& database) {
    database.execute(
        "SELECT count(*), sum(outcome = 'correct'), sum(outcome IN ('failed', 'unfinished')),"
        " sum(cost_nanos), max(position) + 1 FROM episodes WHERE run = ?",
        {run}, [&](Row row) {
          totals = {
              row.integer(0), row.integer(1), row.integer(2), {row.integer(3)}, row.integer(4)};
        });
  });
  return totals;
}

}  // namespace orrery
