#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace orrery {

// US dollars in whole billionths, so that a sum is exact in any order.
struct Money {
  std::int64_t nanos = 0;

  // Saturates at a billion dollars, which leaves room to add.
  static Money from_usd(double usd);
  double usd() const { return static_cast<double>(nanos) / 1e9; }

  Money& operator+=(Money other) { return *this = *this + other; }
  Money& operator-=(Money other) { return *this = *this - other; }
  friend Money operator+(Money a, Money b) { return {a.nanos + b.nanos}; }
  friend Money operator-(Money a, Money b) { return {a.nanos - b.nanos}; }
  friend auto operator<=>(Money, Money) = default;
};

// "$12.40", "$0.00038". The name lets fmt print Money.
std::string format_as(Money money);

}  // namespace orrery
