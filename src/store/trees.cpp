#include "store/trees.hpp"

namespace orrery {

void put_packed_tree(Store& store, std::string_view run, std::int64_t position,
                     const PackedTree& tree) {
  store.write([&](Database& database) {
    database.execute("REPLACE INTO trees VALUES (?, ?, ?, ?)",
                     {run, position, tree.size, Bytes{tree.bytes}});
  });
}

std::optional<PackedTree> find_packed_tree(Store& store, std::string_view run,
                                           std::int64_t position) {
  std::optional<PackedTree> tree;
  store.read([&](Database& database) {
    database.execute("SELECT size, tree FROM trees WHERE run = ? AND position = ?", {run, position},
                     [&](Row row) { tree = {row.integer(0), row.text(1)}; });
  });
  return tree;
}

}  // namespace orrery
