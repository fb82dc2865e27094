#include "store/runs.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"

namespace orrery {
namespace {

std::vector<Run> runs_beginning(Store& store, std::string_view prefix, std::int64_t limit) {
  std::vector<Run> runs;
  store.read([&](Database& database) {
    database.execute(
        "SELECT id, command, title, settings, salt, version, created_at FROM runs"
        " WHERE id BETWEEN ?1 AND ?1 || 'g' ORDER BY rank DESC LIMIT ?2",
        {prefix, limit}, [&](Row row) {
          runs.push_back({row.text(0), row.text(1), row.text(2), parse_json(row.text(3)).value(),
                          row.text(4), row.text(5), row.text(6)});
        });
  });
  return runs;
}

std::string fingerprint(const std::string& command, const Json& settings) {
  return sha256(command + dump_json(settings));
}

}  // namespace

std::string latest_salt(Store& store, const std::string& command, const Json& settings) {
  std::string salt;
  store.read([&](Database& database) {
    database.execute("SELECT salt FROM runs WHERE fingerprint = ? ORDER BY rank",
                     {fingerprint(command, settings)}, [&](Row row) { salt = row.text(0); });
  });
  return salt;
}

std::string run_id(const std::string& command, const Json& settings, const std::string& salt) {
  return sha256(fingerprint(command, settings) + salt).substr(0, 12);
}

Run open_run(Store& store, const std::string& command, const std::string& title,
             const Json& settings, const std::string& salt) {
  const auto id = run_id(command, settings, salt);
  store.write([&](Database& database) {
    database.execute(
        "INSERT INTO runs (id, fingerprint, salt, command, title, version, settings)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)"
        " ON CONFLICT (id) DO UPDATE SET rank = (SELECT max(rank) + 1 FROM runs)",
        {id, fingerprint(command, settings), salt, command, title, ORRERY_VERSION,
         dump_json(settings)});
  });
  return find_run(store, id);
}

std::vector<Run> list_runs(Store& store, std::int64_t limit) {
  return runs_beginning(store, "", limit);
}

Run find_run(Store& store, std::string_view name) {
  auto runs = name == "last" ? runs_beginning(store, "", 1) : runs_beginning(store, name, 2);
  if (runs.size() == 1) return std::move(runs.front());
  throw bad_input("{} run in this store matches \"{}\"; `orrery runs list` shows them",
                  runs.empty() ? "no" : "more than one", name);
}

}  // namespace orrery
