#include <sqlite3.h>

#include <cmath>
#include <memory>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "toolkits/declare.hpp"
#include "toolkits/workspace/files.hpp"

// The time that a query may take is the limit of any call.
namespace orrery::toolkits {
namespace {

using Connection = std::unique_ptr<sqlite3, int (*)(sqlite3*)>;
using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

constexpr std::size_t max_table_bytes = std::size_t{2} << 20;
constexpr const char* schema_query =
    "SELECT sql AS definition FROM sqlite_schema"
    " WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name";

std::string address_of(const std::string& database) {
  const Json named = parse_json(environment_variable("ORRERY_DATABASES")).value_or(Json());
  const auto* given = object_at(named, "").if_contains(database);
  const std::string path = given ? as_text(*given) : in_workspace(database).string();
  if (!std::filesystem::is_regular_file(path)) {
    std::string names;
    for (const auto& entry : object_at(named, "")) names.append(entry.key()) += " or ";
    throw bad_input("there is no database \"{}\"; give {}a SQLite file of the workspace",
                    clip(database, 200), names);
  }
  std::string address = "file:";
  for (const unsigned char byte : path) address += fmt::format("%{:02X}", byte);
  // Otherwise SQLite would want to make a log beside a database in WAL mode.
  return address + (std::filesystem::exists(path + "-wal") ? "" : "?immutable=1");
}

// Of the pragmas, those that describe tables are allowed, and one that full-text search uses.
int authorize(void*, int action, const char* subject, const char*, const char*, const char*) {
  if (action != SQLITE_PRAGMA) return action == SQLITE_ATTACH ? SQLITE_DENY : SQLITE_OK;
  const auto name = lower(subject);
  const bool reads = name.ends_with("info") || name.ends_with("_list") || name == "data_version";
  return reads ? SQLITE_OK : SQLITE_DENY;
}

Statement prepare(sqlite3* connection, const char* sql) {
  Statement statement(nullptr, sqlite3_finalize);
  const char* rest = nullptr;
  const int status = sqlite3_prepare_v2(connection, sql, -1, std::out_ptr(statement), &rest);
  if (status == SQLITE_AUTH || (statement && !sqlite3_stmt_readonly(statement.get()))) {
    throw bad_input("the database is read-only; give a SELECT");
  }
  if (status != SQLITE_OK) {
    const auto message = valid_utf8_prefix(sqlite3_errmsg(connection));
    throw bad_input("{}{}", message,
                    message.starts_with("no such") ? "; leave sql out to see the tables" : "");
  }
  Statement next(nullptr, sqlite3_finalize);
  const int next_status = sqlite3_prepare_v2(connection, rest, -1, std::out_ptr(next), nullptr);
  if (next_status != SQLITE_OK || next || !statement) {
    throw bad_input("give exactly one SQL statement");
  }
  return statement;
}

Json cell(sqlite3_stmt* row, int column) {
  const int type = sqlite3_column_type(row, column);
  if (type == SQLITE_NULL) return {};
  if (type == SQLITE_INTEGER) return std::int64_t{sqlite3_column_int64(row, column)};
  if (type == SQLITE_FLOAT && std::isfinite(sqlite3_column_double(row, column))) {
    return sqlite3_column_double(row, column);
  }
  const auto* start = reinterpret_cast<const char*>(sqlite3_column_text(row, column));
  const std::string_view text(start, sqlite3_column_bytes(row, column));
  if (type != SQLITE_BLOB && valid_utf8_prefix(text) == text) return Json(text);
  return Json(fmt::format("<{} bytes>", text.size()));
}

std::tuple<std::vector<std::string>, Json, bool> query(const std::string& database,
                                                       const std::string& sql, int max_rows) {
  Connection connection(nullptr, sqlite3_close);
  const int opened = sqlite3_open_v2(address_of(database).c_str(), std::out_ptr(connection),
                                     SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, nullptr);
  if (opened != SQLITE_OK) throw bad_input("{}", sqlite3_errstr(opened));
  sqlite3_set_authorizer(connection.get(), authorize, nullptr);
  const auto statement = prepare(connection.get(), trim(sql).empty() ? schema_query : sql.c_str());
  std::vector<std::string> columns(sqlite3_column_count(statement.get()));
  for (int column = 0; column < std::ssize(columns); ++column) {
    columns[column] = valid_utf8_prefix(sqlite3_column_name(statement.get(), column));
  }
  JsonArray rows;
  int status = SQLITE_OK;
  for (std::size_t bytes = 0; (status = sqlite3_step(statement.get())) == SQLITE_ROW;) {
    JsonArray row;
    for (int column = 0; column < std::ssize(columns); ++column) {
      const auto* text = row.emplace_back(cell(statement.get(), column)).if_string();
      bytes += text ? text->size() + 4 : 16;
    }
    if (std::ssize(rows) == max_rows || bytes > max_table_bytes) break;
    rows.push_back(std::move(row));
  }
  if (status != SQLITE_ROW && status != SQLITE_DONE) {
    throw bad_input("{}", valid_utf8_prefix(sqlite3_errmsg(connection.get())));
  }
  return {columns, std::move(rows), status == SQLITE_ROW};
}

const Declare query_tool(
    query,
    {.name = "query_database",
     .discipline = "general",
     .stage = Stage::Query,
     .description = "Looks data up in a SQLite database with one read-only SQL query. Without sql, "
                    "it gives the definitions of the tables.",
     .inputs = {{"database", "path", "", "A file of the workspace, or a database's name."},
                {"sql", "text", "", "", R"({"default": ""})"},
                {"max_rows", "count", "", "",
                 R"({"default": 100, "minimum": 1, "maximum": 10000})"}},
     .outputs = {{"columns", "text[]"}, {"rows", "table"}, {"truncated", "flag"}},
     .example = R"({"database": "lab.sqlite", "sql": "SELECT * FROM samples"})"});

}  // namespace
}  // namespace orrery::toolkits
