#pragma once

#include <cstdint>
#include <optional>

#include "base/money.hpp"
#include "models/message.hpp"

namespace orrery {

// US dollars per million tokens.
struct Rates {
  double input = 0;
  double output = 0;
  double cache_read = 0;
  double cache_write = 0;
};

struct Price {
  Rates rates;
  // A prompt of more tokens than this has the whole call billed at `long_rates`.
  std::optional<std::int64_t> long_prompt_tokens;
  Rates long_rates;

  Money cost(const Usage& usage) const;
  // The most that a call within these token counts can cost.
  Money ceiling(std::int64_t prompt_tokens, std::int64_t output_tokens) const;
  bool is_free() const { return rates.input == 0 && rates.output == 0; }
};

}  // namespace orrery
