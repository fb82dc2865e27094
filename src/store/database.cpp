#include "store/database.hpp"

#include <sqlite3.h>

#include "base/error.hpp"

namespace orrery {

std::int64_t Row::integer(int column) const { return sqlite3_column_int64(statement, column); }

std::string Row::text(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement, column));
  return bytes ? std::string(bytes, sqlite3_column_bytes(statement, column)) : "";
}

Database::Database(Path file) : file_(std::move(file)), connection_(nullptr, sqlite3_close) {
  constexpr int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  check(sqlite3_open_v2(file_.c_str(), std::out_ptr(connection_), flags, nullptr));
  sqlite3_busy_timeout(connection_.get(), 120'000);
}

void Database::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  const bool maybe_full = status == SQLITE_FULL || status == SQLITE_IOERR;
  throw failed("cannot use the store {}: {}{}", file_.string(), sqlite3_errmsg(connection_.get()),
               maybe_full ? "; if the disk is full, free some space and repeat the command" : "");
}

void Database::execute(const char* sql, SqlValues values, const std::function<void(Row)>& visit) {
  auto& compiled = compiled_.try_emplace(sql, nullptr, sqlite3_finalize).first->second;
  if (!compiled) {
    check(sqlite3_prepare_v2(connection_.get(), sql, -1, std::out_ptr(compiled), nullptr));
  }
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> in_use(compiled.get(), sqlite3_reset);
  sqlite3_stmt* statement = in_use.get();
  int index = 0;
  for (const auto& value : values) {
    ++index;
    if (const auto* text = std::get_if<std::string_view>(&value)) {
      check(sqlite3_bind_text64(statement, index, text->empty() ? "" : text->data(), text->size(),
                                SQLITE_STATIC, SQLITE_UTF8));
    } else if (const auto* blob = std::get_if<Bytes>(&value)) {
      const auto bytes = blob->bytes;
      check(sqlite3_bind_blob64(statement, index, bytes.data(), bytes.size(), SQLITE_STATIC));
    } else {
      check(sqlite3_bind_int64(statement, index, std::get<std::int64_t>(value)));
    }
  }
  int status = SQLITE_OK;
  while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
    if (visit) visit({statement});
  }
  check(status);
}

std::int64_t Database::integer(const char* sql, SqlValues values) {
  std::int64_t result = 0;
  execute(sql, values, [&](Row row) { result = row.integer(0); });
  return result;
}

void Database::execute_script(const std::string& sql) {
  check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Database::transact(const std::function<void()>& work) {
  execute("BEGIN IMMEDIATE");
  try {
    work();
    execute("COMMIT");
  } catch (...) {
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace orrery
