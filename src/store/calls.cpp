#include "store/calls.hpp"

#include "store/requests.hpp"

namespace orrery {
namespace {

Money sum(Store& store, const char* sql, SqlValues values) {
  Money total;
  store.read([&](Database& database) { total.nanos = database.integer(sql, values); });
  return total;
}

void delete_hold(Database& database, Hold hold) {
  database.execute("DELETE FROM holds WHERE id = ?", {hold});
}

}  // namespace

std::optional<StoredCall> find_call(Store& store, std::string_view key) {
  std::optional<StoredCall> call;
  store.read([&](Database& database) {
    database.execute("SELECT run, reply, cost_nanos FROM calls WHERE key = ?", {key},
                     [&](Row row) { call = {row.text(0), row.text(1), {row.integer(2)}}; });
  });
  return call;
}

std::optional<StoredBlob> find_blob(Store& store, std::string_view hash) {
  std::optional<StoredBlob> blob;
  store.read([&](Database& database) {
    database.execute("SELECT media_type, bytes FROM blobs WHERE hash = ?", {hash},
                     [&](Row row) { blob = {row.text(0), row.text(1)}; });
  });
  return blob;
}

Hold add_hold(Store& store, std::string_view run, Money amount) {
  Hold hold = no_hold;
  store.write([&](Database& database) {
    // A random id tells it from another store's, when the two are merged.
    database.execute("INSERT INTO holds VALUES (random() | 1, ?, ?)", {run, amount.nanos});
    hold = database.integer("SELECT last_insert_rowid()");
  });
  return hold;
}

void drop_hold(Store& store, Hold hold) {
  store.write([&](Database& database) { delete_hold(database, hold); });
}

void add_call(Store& store, const EpisodeId& payer, NewCall call, const std::vector<Blob>& blobs,
              Hold hold) {
  store.write([&](Database& database) {
    for (const auto& blob : blobs) {
      if (database.integer("SELECT 1 FROM blobs WHERE hash = ?", {blob.hash})) continue;
      database.execute("INSERT INTO blobs VALUES (?, ?, ?)",
                       {blob.hash, blob.media_type, Bytes{blob.bytes}});
    }
    database.execute(
        "INSERT INTO calls (key, run, question_id, epoch, model, cost_nanos, reply, request)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        {call.key, payer.run, payer.question_id, payer.epoch, call.model, call.cost.nanos,
         call.reply, pack_request(database, std::move(call.request))});
    if (hold != no_hold) delete_hold(database, hold);
  });
}

Money paid_by_run(Store& store, std::string_view run) {
  return sum(store, "SELECT sum(cost_nanos) FROM calls WHERE run = ?", {run});
}

Money held_by_run(Store& store, std::string_view run) {
  return sum(store, "SELECT sum(nanos) FROM holds WHERE run = ?", {run});
}

Money paid_for_question(Store& store, std::string_view run, std::string_view question_id) {
  return sum(store, "SELECT sum(cost_nanos) FROM calls WHERE run = ? AND question_id = ?",
             {run, question_id});
}

Money paid_by_episode(Store& store, const EpisodeId& episode) {
  return sum(store,
             "SELECT sum(cost_nanos) FROM calls WHERE run = ? AND question_id = ? AND epoch = ?",
             {episode.run, episode.question_id, episode.epoch});
}

std::map<std::string, std::string> find_failures(Store& store, const EpisodeId& episode) {
  std::map<std::string, std::string> failures;
  store.read([&](Database& database) {
    database.execute(
        "SELECT key, failure FROM failures WHERE run = ? AND question_id = ? AND epoch = ?",
        {episode.run, episode.question_id, episode.epoch},
        [&](Row row) { failures[row.text(0)] = row.text(1); });
  });
  return failures;
}

void add_failure(Store& store, const EpisodeId& episode, std::string_view key,
                 std::string_view failure) {
  store.write([&](Database& database) {
    database.execute("INSERT OR REPLACE INTO failures VALUES (?, ?, ?, ?, ?)",
                     {episode.run, episode.question_id, episode.epoch, key, failure});
  });
}

void drop_failures(Store& store, const EpisodeId& episode) {
  store.write([&](Database& database) {
    database.execute("DELETE FROM failures WHERE run = ? AND question_id = ? AND epoch = ?",
                     {episode.run, episode.question_id, episode.epoch});
  });
}

}  // namespace orrery
