#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "base/money.hpp"

namespace orrery::server {

// Labels are names of our own, never a client's text. Thread-safe.
class Metrics {
 public:
  void count(const std::string& model, std::string_view outcome);
  void observe(const std::string& model, Seconds duration, Money cost);

  // In Prometheus's text format.
  std::string text(std::size_t in_flight, Money spent_today, Money daily_budget) const;

 private:
  static constexpr std::array bounds{0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0};

  struct OfModel {
    std::map<std::string, std::int64_t> outcomes;
    std::array<std::int64_t, bounds.size()> within{};
    std::int64_t episodes = 0;
    Seconds duration{};
    Money cost;
  };

  mutable std::mutex mutex_;
  std::map<std::string, OfModel> models_;
};

}  // namespace orrery::server
