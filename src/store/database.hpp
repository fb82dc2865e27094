#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <variant>

#include "base/files.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace orrery {

struct Bytes {
  std::string_view bytes;
};
using SqlValues = std::initializer_list<std::variant<std::int64_t, std::string_view, Bytes>>;

// One row of a result, valid during the visit.
struct Row {
  sqlite3_stmt* statement;
  std::int64_t integer(int column) const;
  std::string text(int column) const;
};

// One SQLite connection, for one thread at a time. Every fault is an Error that names the file.
class Database {
 public:
  explicit Database(Path file);

  // `sql` is one statement in a string literal; it is compiled once.
  void execute(const char* sql, SqlValues values = {},
               const std::function<void(Row)>& visit = nullptr);
  // The first column of the last row, or 0.
  std::int64_t integer(const char* sql, SqlValues values = {});
  void execute_script(const std::string& sql);
  // All of `work` is stored or none of it.
  void transact(const std::function<void()>& work);

 private:
  void check(int status) const;

  Path file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> compiled_;
};

}  // namespace orrery
