#include "store/browse.hpp"

namespace orrery {
namespace {

// One pass both counts the matches and finds the page.
template <class Item>
Page<Item> page_of(Store& store, const char* sql, SqlValues values, Window window,
                   Item (*read)(Row)) {
  Page<Item> page;
  store.read([&](Database& database) {
    database.execute(sql, values, [&](Row row) {
      if (page.total++ >= window.skip && std::ssize(page.items) < window.take)
        page.items.push_back(read(row));
    });
  });
  return page;
}

}  // namespace

Page<std::string> browse_runs(Store& store, const RunFilter& filter, Window window) {
  return page_of<std::string>(
      store,
      "SELECT id FROM runs WHERE (?1 = '' OR command = ?1) AND (?2 = '' OR instr(lower("
      " concat_ws(' ', id, title, settings ->> 'method', settings ->> '$.orchestrator.name',"
      " (SELECT group_concat(value ->> 'name', ' ') FROM json_each(settings, '$.experts')))),"
      " lower(?2))) ORDER BY rank DESC",
      {filter.command, filter.text}, window, [](Row row) { return row.text(0); });
}

std::vector<std::string> commands_of_runs(Store& store) {
  std::vector<std::string> commands;
  store.read([&](Database& database) {
    database.execute("SELECT DISTINCT command FROM runs ORDER BY 1", {},
                     [&](Row row) { commands.push_back(row.text(0)); });
  });
  return commands;
}

Page<EpisodeKey> browse_episodes(Store& store, std::string_view run, const EpisodeFilter& filter,
                                 Window window) {
  return page_of<EpisodeKey>(
      store,
      "SELECT position, epoch FROM episodes WHERE run = ?1 AND (?2 = '' OR outcome = ?2)"
      " AND (?3 = '' OR discipline = ?3) AND (?4 = '' OR instr(lower("
      // Spelt as in the index episodes_in_brief, or every transcript would be parsed.
      " concat_ws(' ', question_id, answer, json_extract(episode, '$.question.text'))), lower(?4)))"
      " ORDER BY position, epoch",
      {run, filter.outcome, filter.discipline, filter.text}, window,
      [](Row row) { return EpisodeKey{row.integer(0), row.integer(1)}; });
}

// Saving replaces a row, and the new one gets a rowid above all others.
std::int64_t run_revision(Store& store, std::string_view run) {
  std::int64_t revision = 0;
  store.read([&](Database& database) {
    // The plus keeps SQLite to the index, where it would else walk the table from its end.
    revision = database.integer("SELECT max(+rowid) FROM episodes WHERE run = ?", {run});
  });
  return revision;
}

}  // namespace orrery
