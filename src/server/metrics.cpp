#include "server/metrics.hpp"

namespace orrery::server {

void Metrics::count(const std::string& model, std::string_view outcome) {
  const std::scoped_lock lock(mutex_);
  ++models_[model].outcomes[std::string(outcome)];
}

void Metrics::observe(const std::string& model, Seconds duration, Money cost) {
  const std::scoped_lock lock(mutex_);
  OfModel& own = models_[model];
  for (std::size_t bucket = 0; bucket < bounds.size(); ++bucket)
    own.within[bucket] += duration.count() <= bounds[bucket];
  ++own.episodes;
  own.duration += duration;
  own.cost += cost;
}

std::string Metrics::text(std::size_t in_flight, Money spent_today, Money daily_budget) const {
  std::string text;
  std::string_view name;
  const auto begin = [&](std::string_view metric, std::string_view type, std::string_view help) {
    text +=
        fmt::format("# HELP orrery_{0} {1}\n# TYPE orrery_{0} {2}\n", name = metric, help, type);
  };
  const auto add = [&](std::string_view suffix, auto value) {
    text += fmt::format("orrery_{}{} {}\n", name, suffix, value);
  };
  const std::scoped_lock lock(mutex_);
  begin("questions_in_flight", "gauge", "Questions being answered.");
  add("", in_flight);
  begin("spent_today_usd", "gauge", "Paid since midnight, UTC.");
  add("", spent_today.usd());
  begin("daily_budget_usd", "gauge", "The cap on that.");
  add("", daily_budget.usd());
  begin("questions_total", "counter", "Questions, by how they ended.");
  for (const auto& [model, own] : models_) {
    for (const auto& [outcome, count] : own.outcomes)
      add(fmt::format(R"({{model="{}",outcome="{}"}})", model, outcome), count);
  }
  begin("cost_usd_total", "counter", "What their calls cost.");
  for (const auto& [model, own] : models_)
    add(fmt::format(R"({{model="{}"}})", model), own.cost.usd());
  begin("question_seconds", "histogram", "Time from a question to its end.");
  for (const auto& [model, own] : models_) {
    const auto bucket = [&](auto bound, std::int64_t count) {
      add(fmt::format(R"(_bucket{{model="{}",le="{}"}})", model, bound), count);
    };
    for (std::size_t index = 0; index < bounds.size(); ++index)
      bucket(bounds[index], own.within[index]);
    bucket("+Inf", own.episodes);
    add(fmt::format(R"(_sum{{model="{}"}})", model), own.duration.count());
    add(fmt::format(R"(_count{{model="{}"}})", model), own.episodes);
  }
  return text;
}

}  // namespace orrery::server
