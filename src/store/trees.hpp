#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "store/store.hpp"

namespace orrery {

// A search tree's JSON, compressed.
struct PackedTree {
  std::int64_t size = 0;  // before compression
  std::string bytes;
};

void put_packed_tree(Store& store, std::string_view run, std::int64_t position,
                     const PackedTree& tree);
std::optional<PackedTree> find_packed_tree(Store& store, std::string_view run,
                                           std::int64_t position);

}  // namespace orrery
