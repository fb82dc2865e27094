#pragma once

#include <cstdint>
#include <random>
#include <string_view>
#include <utility>

#include "base/hash.hpp"

namespace orrery::forge {

// Draws that are the same with every standard library, as its distributions are not.
class Dice {
 public:
  explicit Dice(std::string_view seed) : bits_(digest_prefix(sha256(seed))) {}

  double unit() { return static_cast<double>(bits_() >> 11) * 0x1p-53; }
  bool chance(double probability) { return unit() < probability; }
  std::size_t below(std::size_t count) { return bits_() % count; }
  const auto& pick(const auto& items) { return items[below(items.size())]; }
  void shuffle(auto& items) {
    for (auto left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  std::mt19937_64 bits_;
};

}  // namespace orrery::forge
