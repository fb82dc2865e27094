#include "models/price.hpp"

#include <algorithm>

namespace orrery {

Money Price::cost(const Usage& usage) const {
  const Rates& rate =
      long_prompt_tokens && usage.prompt() > *long_prompt_tokens ? long_rates : rates;
  const auto at = [](std::int64_t tokens, double usd_per_million) {
    return static_cast<double>(tokens) * usd_per_million / 1e6;
  };
  return Money::from_usd(at(usage.input, rate.input) + at(usage.cache_read, rate.cache_read) +
                         at(usage.cache_write, rate.cache_write) + at(usage.output, rate.output));
}

Money Price::ceiling(std::int64_t prompt_tokens, std::int64_t output_tokens) const {
  return std::max({cost({.input = prompt_tokens, .output = output_tokens}),
                   cost({.cache_read = prompt_tokens, .output = output_tokens}),
                   cost({.cache_write = prompt_tokens, .output = output_tokens})});
}

}  // namespace orrery
