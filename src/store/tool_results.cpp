#include "store/tool_results.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"

namespace orrery {
namespace {

std::optional<std::string> find_text(Store& store, const char* sql, std::string_view key) {
  std::optional<std::string> text;
  store.read([&](Database& database) {
    database.execute(sql, {key}, [&](Row row) { text = row.text(0); });
  });
  return text;
}

}  // namespace

std::string tool_key_prefix(std::string_view question_id) {
  return sha256(question_id).substr(0, 16);
}

std::optional<std::string> find_tool_result(Store& store, std::string_view key) {
  return find_text(store, "SELECT result FROM tool_results WHERE key = ?", key);
}

void add_tool_result(Store& store, const NewToolResult& result, const std::vector<Blob>& blobs) {
  store.write([&](Database& database) {
    for (const auto& blob : blobs) {
      database.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?, ?)",
                       {blob.hash, blob.media_type, Bytes{blob.bytes}});
    }
    database.execute("INSERT OR IGNORE INTO tool_results VALUES (?, ?, ?, ?)",
                     {result.key, result.tool, result.arguments, result.result});
  });
}

std::string read_blob(Store& store, std::string_view hash) {
  auto bytes = find_text(store, "SELECT bytes FROM blobs WHERE hash = ?", hash);
  if (!bytes) throw failed("the store has lost the file {}; --fresh starts anew", hash);
  return std::move(*bytes);
}

}  // namespace orrery
