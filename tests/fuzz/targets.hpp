#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace orrery::fuzz {

// A parser, and what it promises for any input. `check` throws where a promise is broken.
struct Target {
  std::string_view name;
  void (*check)(std::string_view input);

  // From seeds.toml, which also keeps every input that once broke a promise.
  std::vector<std::string> seeds() const;
};

std::span<const Target> targets();

}  // namespace orrery::fuzz
