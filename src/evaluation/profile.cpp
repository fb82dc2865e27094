#include "evaluation/profile.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <map>

namespace orrery {
namespace {

using ExpertSet = std::uint32_t;  // a bit for each

struct Results {
  std::vector<ExpertSet> right;  // for each question
  std::vector<double> cost_usd;  // for each expert

  double share(const auto& holds) const {
    return static_cast<double>(std::ranges::count_if(right, holds)) / double(right.size());
  }
  double accuracy(std::size_t expert) const {
    return share([&](ExpertSet set) { return (set >> expert & 1) != 0; });
  }
  double mean_cost(std::size_t expert) const { return cost_usd[expert] / double(right.size()); }
  Interval interval(std::size_t expert) const {
    return wilson_interval(accuracy(expert), std::ssize(right));
  }
  JsonObject json(std::size_t expert) const {
    return {{"accuracy", accuracy(expert)},
            {"accuracy_interval", to_json(interval(expert))},
            {"cost_usd", cost_usd[expert]},
            {"cost_per_question_usd", mean_cost(expert)}};
  }
};

struct Profile final : Analysis {
  explicit Profile(const Run& run);
  void add(const EpisodeRow& row, const Json& grading) override;
  void report_to(Report& report) const override;

  std::string run_id;
  std::vector<std::string> experts;
  Results all;
  std::map<std::string, Results> by_discipline;
  std::vector<std::map<std::string, std::int64_t>> outcomes;  // for each expert
};

Profile::Profile(const Run& run) : run_id(run.id) {
  for (const auto& expert : array_at(run.settings, "/experts"))
    experts.emplace_back(text_at(expert, "/name"));
  outcomes.resize(experts.size());
}

void Profile::add(const EpisodeRow& row, const Json& grading) {
  const JsonArray& graded = array_at(grading, "/experts");
  for (Results* results : {&all, &by_discipline[row.discipline]}) {
    results->cost_usd.resize(experts.size());
    ExpertSet& right = results->right.emplace_back();
    for (std::size_t i = 0; i < graded.size(); ++i) {
      if (text_at(graded[i], "/outcome") == name_of(Outcome::Correct)) right |= ExpertSet{1} << i;
      results->cost_usd[i] += number_at(graded[i], "/cost_usd").value_or(0);
    }
  }
  for (std::size_t i = 0; i < experts.size(); ++i) {
    ++outcomes[i]
              [std::string(graded.empty() ? name_of(row.outcome) : text_at(graded[i], "/outcome"))];
  }
}

// Later tables name experts by these numbers.
std::vector<std::string> numbered_header(std::vector<std::string> header, std::size_t count) {
  for (std::size_t i = 1; i <= count; ++i) header.push_back(fmt::format("#{}", i));
  return header;
}

void add_experts(Report& report, const Profile& profile) {
  Table table{"Experts",
              {"#", "expert", "accuracy", "95% interval", "per 1,000", "alone right", "no verdict"},
              {},
              2};
  auto& experts = report.json["experts"].emplace_array();
  for (std::size_t i = 0; i < profile.experts.size(); ++i) {
    const double alone = profile.all.share([&](ExpertSet set) { return set == ExpertSet{1} << i; });
    JsonObject json{{"name", profile.experts[i]}, {"alone_right", alone}};
    for (const auto& [key, value] : profile.all.json(i)) json[key] = value;
    std::int64_t no_verdict = 0;
    auto& outcomes = json["outcomes"].emplace_object();
    for (const auto& [outcome, count] : profile.outcomes[i]) {
      outcomes[outcome] = count;
      if (outcome != name_of(Outcome::Correct) && outcome != name_of(Outcome::Wrong))
        no_verdict += count;
    }
    auto& disciplines = json["by_discipline"].emplace_object();
    for (const auto& [name, results] : profile.by_discipline) disciplines[name] = results.json(i);
    experts.push_back(std::move(json));
    table.rows.push_back({fmt::to_string(i + 1), profile.experts[i],
                          percent(profile.all.accuracy(i)), percent(profile.all.interval(i)),
                          per_thousand(profile.all.mean_cost(i)), percent(alone),
                          fmt::to_string(no_verdict)});
  }
  report.tables.push_back(std::move(table));
}

void add_disciplines(Report& report, const Profile& profile) {
  if (profile.by_discipline.size() < 2) return;
  const auto header = numbered_header({"discipline", "questions"}, profile.experts.size());
  Table accuracy{"Accuracy by discipline", header};
  Table cost{"Cost per 1,000 questions by discipline", header};
  for (const auto& [name, results] : profile.by_discipline) {
    accuracy.rows.push_back({name.empty() ? "(none)" : name, fmt::to_string(results.right.size())});
    cost.rows.push_back(accuracy.rows.back());
    for (std::size_t i = 0; i < profile.experts.size(); ++i) {
      accuracy.rows.back().push_back(percent(results.accuracy(i)));
      cost.rows.back().push_back(per_thousand(results.mean_cost(i)));
    }
  }
  report.tables.push_back(std::move(accuracy));
  report.tables.push_back(std::move(cost));
}

void add_overlap(Report& report, const Profile& profile) {
  const auto count = profile.experts.size();
  Table table{"Overlap: of the questions that either gets right, the share that both do",
              numbered_header({""}, count)};
  auto& pairs = report.json["overlap"].emplace_array();
  for (std::size_t a = 0; a < count; ++a) {
    auto& cells = table.rows.emplace_back(1, fmt::format("#{}", a + 1));
    for (std::size_t b = 0; b < count; ++b) {
      const ExpertSet pair = ExpertSet{1} << a | ExpertSet{1} << b;
      const double both = profile.all.share([&](ExpertSet set) { return (set & pair) == pair; });
      const double either = profile.all.share([&](ExpertSet set) { return (set & pair) != 0; });
      cells.push_back(a == b || either == 0 ? "-" : percent(both / either));
      if (a >= b) continue;
      pairs.push_back(JsonObject{{"a", profile.experts[a]},
                                 {"b", profile.experts[b]},
                                 {"both_right", both},
                                 {"either_right", either}});
    }
  }
  if (count > 1) report.tables.push_back(std::move(table));
}

// For each size, the pool that misses the fewest questions. A pool misses those whose right experts
// all lie outside it, so the counts are subset sums over its complement.
std::vector<ExpertSet> best_pools(const Results& results, std::size_t count) {
  const ExpertSet everyone = (ExpertSet{1} << count) - 1;
  std::vector<std::uint32_t> within(everyone + 1);
  for (const ExpertSet set : results.right) ++within[set];
  for (ExpertSet bit = 1; bit <= everyone; bit <<= 1) {
    for (ExpertSet set = bit; set <= everyone; set = (set + 1) | bit)
      within[set] += within[set ^ bit];
  }
  std::vector<ExpertSet> best(count + 1);
  for (ExpertSet pool = 1; pool <= everyone; ++pool) {
    ExpertSet& rival = best[std::popcount(pool)];
    if (rival == 0 || within[everyone ^ pool] < within[everyone ^ rival]) rival = pool;
  }
  return best;
}

void add_oracle(Report& report, const Profile& profile) {
  const int count = static_cast<int>(profile.experts.size());
  const auto best = best_pools(profile.all, count);
  Table table{"Oracle coverage: the share of questions that some expert of a pool gets right",
              {"size", "best pool, in hindsight", "its coverage", "a random pool's"},
              {},
              2};
  auto& oracle = report.json["oracle"].emplace_array();
  for (int size = 1; size <= count; ++size) {
    const double coverage =
        profile.all.share([&](ExpertSet set) { return (set & best[size]) != 0; });
    double mean = 0;
    for (const ExpertSet set : profile.all.right)
      mean += pass_at_k(count, std::popcount(set), size);
    mean /= static_cast<double>(profile.all.right.size());
    JsonArray members;
    std::string numbers;
    for (int i = 0; i < count; ++i) {
      if ((best[size] >> i & 1) == 0) continue;
      members.emplace_back(profile.experts[i]);
      numbers += fmt::format("#{} ", i + 1);
    }
    oracle.push_back(JsonObject{{"size", size},
                                {"best_pool", std::move(members)},
                                {"coverage", coverage},
                                {"mean_coverage", mean}});
    table.rows.push_back({fmt::to_string(size), numbers, percent(coverage), percent(mean)});
  }
  report.tables.push_back(std::move(table));
}

void Profile::report_to(Report& report) const {
  if (all.right.empty()) return;
  const auto unsolved = std::ranges::count(all.right, 0);
  const auto solved = std::ssize(all.right) - unsolved;
  report.json["gate"] = JsonObject{{"kept", solved}, {"dropped", unsolved}};
  report.tables.front().rows.push_back(
      {"Quality gate",
       fmt::format("--gate {} keeps the {} that some expert gets right", run_id, solved)});
  add_experts(report, *this);
  add_disciplines(report, *this);
  add_overlap(report, *this);
  add_oracle(report, *this);
}

}  // namespace

std::unique_ptr<Analysis> profile_analysis(const Run& run) {
  return std::make_unique<Profile>(run);
}

}  // namespace orrery
