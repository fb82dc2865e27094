#include "store/requests.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"

namespace orrery {
namespace {

void for_each_piece(Json& request, const auto& visit) {
  for (Json& message : request.at("messages").as_array()) {
    for (Json& part : message.at("parts").as_array()) visit(part);
  }
  for (const auto* name : {"schema", "tools"}) {
    if (Json* piece = request.as_object().if_contains(name)) visit(*piece);
  }
}

Json stored_json(Database& database, const char* sql, SqlValues values) {
  std::string text;
  database.execute(sql, values, [&](Row row) { text = row.text(0); });
  auto json = parse_json(text);
  if (!json) throw failed("the store has lost a request; --fresh starts anew");
  return std::move(*json);
}

std::int64_t add_piece(Database& database, std::string_view text) {
  const auto hash = digest_prefix(sha256(text));
  const auto id =
      database.integer("SELECT id FROM pieces WHERE hash = ? AND json = ?", {hash, text});
  if (id != 0) return id;
  database.execute("INSERT INTO pieces (hash, json) VALUES (?, ?)", {hash, text});
  return database.integer("SELECT last_insert_rowid()");
}

}  // namespace

std::string pack_request(Database& database, Json request) {
  for_each_piece(request, [&](Json& piece) { piece = add_piece(database, dump_json(piece)); });
  return dump_json(request);
}

std::string PieceMover::move(std::string_view request) {
  const auto damaged = [] { return bad_input("the store to merge has lost a request"); };
  auto json = parse_json(request);
  if (!json) throw damaged();
  for_each_piece(*json, [&](Json& piece) {
    auto& id = moved_[piece.as_int64()];
    if (id == 0) {
      database_.execute("SELECT json FROM other.pieces WHERE id = ?", {piece.as_int64()},
                        [&](Row row) { id = add_piece(database_, row.text(0)); });
    }
    if (id == 0) throw damaged();
    piece = id;
  });
  return dump_json(*json);
}

Json read_request(Store& store, std::string_view key) {
  Json request;
  store.read([&](Database& database) {
    request = stored_json(database, "SELECT request FROM calls WHERE key = ?", {key});
    for_each_piece(request, [&](Json& piece) {
      piece = stored_json(database, "SELECT json FROM pieces WHERE id = ?", {piece.as_int64()});
    });
  });
  return request;
}

}  // namespace orrery
