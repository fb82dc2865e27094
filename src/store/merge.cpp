#include "store/merge.hpp"

#include "base/error.hpp"
#include "store/requests.hpp"
#include "store/runs.hpp"
#include "store/tool_results.hpp"

namespace orrery {
namespace {

constexpr auto database_name = "orrery.sqlite";

// One transaction, in which the store in `folder` is the schema `other`.
void with_other(Store& store, const Path& folder, const Store::Work& work) {
  store.read([&](Database& database) {
    database.execute("ATTACH ? AS other", {absolute(folder / database_name).native()});
    try {
      database.transact([&] { work(database); });
    } catch (...) {
      database.execute("DETACH other");
      throw;
    }
    database.execute("DETACH other");
  });
}

// A call that both stores paid for keeps our reply under its key. Theirs is kept too, under KEY+1,
// so that the bill is whole.
std::int64_t merge_calls(Database& database) {
  std::int64_t added = 0;
  PieceMover pieces(database);
  database.execute(
      R"(SELECT rowid, substr(key, 1, 32), request FROM other.calls AS theirs WHERE NOT EXISTS (
           SELECT 1 FROM main.calls AS ours
           WHERE ours.key BETWEEN substr(theirs.key, 1, 32) AND substr(theirs.key, 1, 32) || '~'
             AND (+ours.run, ours.created_at, ours.reply) = (theirs.run, theirs.created_at, theirs.reply))
         ORDER BY rowid)",
      {}, [&](Row call) {
        auto key = call.text(1);
        const auto copies = database.integer(
            "SELECT count(*) FROM main.calls WHERE key BETWEEN ?1 AND ?1 || '~'", {key});
        if (copies > 0) key += fmt::format("+{}", copies);
        database.execute(
            "INSERT INTO main.calls SELECT ?, run, question_id, epoch, model, cost_nanos,"
            " created_at, reply, ? FROM other.calls WHERE rowid = ?",
            {key, pieces.move(call.text(2)), call.integer(0)});
        ++added;
      });
  return added;
}

// An episode of ours gives way only while it is open, and to one that got further. Its tree and its
// failures go with it.
std::int64_t merge_episodes(Database& database) {
  database.execute_script(R"(
    CREATE TEMP TABLE better AS
      SELECT theirs.rowid AS row, run, position, epoch, theirs.question_id,
             theirs.outcome NOT IN ('failed', 'unfinished') AS is_finished
      FROM other.episodes AS theirs LEFT JOIN main.episodes AS ours USING (run, position, epoch)
      WHERE run NOT IN (SELECT id FROM other.runs WHERE command = 'serve')
        AND (ours.outcome IS NULL OR ours.outcome IN ('failed', 'unfinished') AND (
          theirs.outcome NOT IN ('failed', 'unfinished') OR
          (theirs.cost_nanos, theirs.outcome = 'failed') > (ours.cost_nanos, ours.outcome = 'failed')));
    REPLACE INTO main.episodes SELECT * FROM other.episodes WHERE rowid IN (SELECT row FROM better);

    REPLACE INTO main.trees
      SELECT * FROM other.trees WHERE (run, position) IN (SELECT run, position FROM better);
    INSERT OR IGNORE INTO main.trees SELECT * FROM other.trees;

    DELETE FROM main.failures
      WHERE (run, question_id, epoch) IN (SELECT run, question_id, epoch FROM better);
    INSERT OR IGNORE INTO main.failures SELECT * FROM other.failures
      WHERE (run, question_id, epoch) IN (
        SELECT run, question_id, epoch FROM other.episodes
        JOIN main.episodes USING (run, position, epoch, question_id, outcome, cost_nanos));
  )");
  const auto finished = database.integer("SELECT sum(is_finished) FROM better");
  // A server numbers its episodes as they come, so two servers' numbers clash.
  database.execute_script(R"(
    DROP TABLE better;
    INSERT INTO main.episodes
      SELECT run, question_id, epoch,
             (SELECT coalesce(max(position), -1) FROM main.episodes WHERE run = theirs.run)
               + row_number() OVER (PARTITION BY run ORDER BY position),
             source, discipline, outcome, answer, cost_nanos, grading, episode
      FROM other.episodes AS theirs WHERE rowid IN (
        SELECT served.rowid FROM other.episodes AS served
        WHERE run IN (SELECT id FROM other.runs WHERE command = 'serve')
        EXCEPT SELECT served.rowid FROM other.episodes AS served
        JOIN main.episodes USING (run, question_id, episode)
        WHERE run IN (SELECT id FROM other.runs WHERE command = 'serve'));
  )");
  return finished + database.integer("SELECT changes()");
}

Merged merge_tables(Store& store, const Path& folder) {
  Merged merged;
  with_other(store, folder, [&](Database& database) {
    database.execute_script(R"(
      INSERT OR IGNORE INTO main.runs
        SELECT NULL, id, fingerprint, salt, command, title, version, created_at, settings
        FROM other.runs ORDER BY rank;
      INSERT OR IGNORE INTO main.blobs SELECT * FROM other.blobs;
      INSERT OR IGNORE INTO main.tool_results SELECT * FROM other.tool_results;
      INSERT OR IGNORE INTO main.holds SELECT * FROM other.holds;
    )");
    merged.calls = merge_calls(database);
    merged.episodes = merge_episodes(database);
  });
  return merged;
}

}  // namespace

Merged merge_store(const Path& into, const Path& from) {
  if (!is_regular_file(from / database_name)) {
    throw bad_input("{} is not a store: it is no folder with {} in it", from.string(),
                    database_name);
  }
  Store source(from), store(into);
  if (equivalent(from, into)) {
    throw bad_input("{} is the store to merge into; --store names another", from.string());
  }
  std::vector<Claims::Claim> claims;
  std::vector<std::string> runs;
  for (const Run& run : list_runs(source, -1)) {
    runs.push_back(run.id);
    for (Store* each : {&source, &store}) {
      if (claims.emplace_back(each->claims().try_claim(run.id))) continue;
      throw bad_input("a process is working on run {} in {}; merge once it has ended", run.id,
                      (each == &source ? from : into).string());
    }
  }
  Merged merged = merge_tables(store, from);
  merged.runs = std::move(runs);
  return merged;
}

void merge_excerpt(Store& store, const Path& folder) { merge_tables(store, folder); }

void write_excerpt(Store& store, const Excerpt& excerpt, const Path& folder) {
  const Store created(folder);
  with_other(store, folder, [&](Database& database) {
    database.execute_script("CREATE TEMP TABLE wanted (id TEXT PRIMARY KEY, prefix TEXT)");
    for (const auto& id : excerpt.question_ids) {
      database.execute("INSERT INTO wanted VALUES (?, ?)", {id, tool_key_prefix(id)});
    }
    // The gate comes second, in case it was named as "last".
    for (const auto& run : {excerpt.run, excerpt.gate}) {
      database.execute(
          "INSERT INTO other.runs SELECT NULL, id, fingerprint, salt, command, title, version,"
          " created_at, settings FROM main.runs WHERE id = ?",
          {run});
    }
    database.execute("INSERT INTO other.episodes SELECT * FROM main.episodes WHERE run = ?",
                     {excerpt.gate});
    for (const char* sql : {
             R"(INSERT INTO other.episodes SELECT run, question_id, epoch, position, source,
                  discipline, outcome, answer, cost_nanos, grading, '{}'
                FROM main.episodes WHERE run = ? AND question_id IN (SELECT id FROM wanted))",
             R"(INSERT INTO other.failures SELECT * FROM main.failures
                WHERE run = ? AND question_id IN (SELECT id FROM wanted))",
             R"(INSERT INTO other.calls
                SELECT key, run, question_id, epoch, model, cost_nanos, created_at, reply, ''
                FROM main.calls WHERE question_id IN (SELECT id FROM wanted) AND run IN (
                  SELECT id FROM main.runs WHERE salt = (SELECT salt FROM main.runs WHERE id = ?)))"}) {
      database.execute(sql, {excerpt.run});
    }
    database.execute_script(R"(
      INSERT OR IGNORE INTO other.tool_results SELECT results.*
        FROM wanted CROSS JOIN main.tool_results AS results ON key BETWEEN prefix AND prefix || '~';
      INSERT INTO other.blobs SELECT * FROM main.blobs
        WHERE hash IN (SELECT atom FROM other.tool_results, json_tree(result));
      DROP TABLE wanted;
    )");
  });
}

}  // namespace orrery
