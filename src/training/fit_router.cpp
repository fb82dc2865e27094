#include "training/fit_router.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <thread>

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "evaluation/statistics.hpp"
#include "policies/router_file.hpp"

namespace orrery::routing {
namespace {

constexpr std::size_t most_questions = 20'000;
// A plan has any expert alone, or up to `deepest` of a shortlist.
constexpr int shortlisted = 7;
constexpr int deepest = 5;
constexpr std::size_t most_stages = 20;
// What a plan gains over one expert just by being chosen on the questions that it is scored on.
constexpr double lucky_answers = 5;
// In accuracy: what twice the cost must gain, or it is a near tie and goes to the cheaper.
constexpr double worth_of_doubling = 0.002;
// Costs are summed in single precision.
constexpr double rounding = 1 + 1e-6;

// From a dollar being worth so little that the dearest call need gain only a tenth of a point, to
// so much that no gain pays for the cheapest.
struct RateRange {
  double low = 1;
  double high = 1;
  double at(double share) const { return low * std::pow(high / low, share); }
};

// The least and the most that a paid expert's call costs, or any amount if all are free.
std::ranges::min_max_result<double> paid_costs(const Router& router) {
  std::vector<double> costs;
  for (const auto& expert : router.experts) {
    if (expert.cost_usd > 0) costs.push_back(expert.cost_usd);
  }
  if (costs.empty()) return {1, 1};
  return std::ranges::minmax(costs);
}

RateRange rate_range(const Router& router) {
  const auto [least, most] = paid_costs(router);
  return {0.001 / most, 10 / least};
}

// The accuracy that a cost has to make up for. The cheapest call is added, so that it is finite at
// 0.
double burden(const Router& router, double cost_usd) {
  return worth_of_doubling * std::log2(cost_usd + paid_costs(router).min);
}

// Every order of up to `depth` experts of `pool`.
Graph all_orders(ExpertSet pool, int depth) {
  Graph graph{{0, pool}};
  // It visits what it inserts, since a superset sorts later.
  for (const auto& [asked, nexts] : graph) {
    if (std::popcount(asked) + 1 >= depth) continue;
    for (const auto expert : members(nexts)) {
      graph.try_emplace(asked | only_expert(expert), nexts & ~only_expert(expert));
    }
  }
  return graph;
}

// The three most accurate, and those that do best in a plan of two: at each of several rates it
// ranks the experts by that, and takes the first of each ranking, then the second, and so on.
ExpertSet shortlist(Planner& planner, ExpertSet pool) {
  if (std::popcount(pool) <= shortlisted) return pool;
  const RateRange rates = rate_range(planner.base());
  std::vector<std::vector<std::size_t>> rankings;
  for (const double share : {0.15, 0.3, 0.45, 0.6}) {
    const double rate = rates.at(share);
    std::map<std::size_t, double> shortfall;
    for (const auto second : members(pool)) {
      for (const auto first : members(pool & (only_expert(second) - 1))) {
        const Plan plan =
            planner.solve(all_orders(only_expert(first) | only_expert(second), 2), rate);
        const double loss = rate * plan.cost_usd - plan.accuracy;
        for (const auto expert : {first, second}) {
          double& least = shortfall.try_emplace(expert, loss).first->second;
          least = std::min(least, loss);
        }
      }
    }
    std::ranges::stable_sort(rankings.emplace_back(members(pool)), {},
                             [&](std::size_t expert) { return shortfall[expert]; });
  }
  planner.forget();
  auto accurate = members(pool);
  std::ranges::stable_sort(accurate, std::greater(), [&](std::size_t expert) {
    return planner.base().experts[expert].accuracy;
  });
  ExpertSet chosen = only_expert(accurate[0]) | only_expert(accurate[1]) | only_expert(accurate[2]);
  for (std::size_t turn = 0; std::popcount(chosen) < shortlisted; ++turn) {
    chosen |= only_expert(rankings[turn % rankings.size()][turn / rankings.size()]);
  }
  return chosen;
}

// The steps that at least `least` questions took, and that can still be reached.
Graph busy_part(const Plan& plan, double least) {
  int busiest = 0;
  for (const auto& [step, count] : plan.traffic) {
    if (step.first == 0) busiest = std::max(busiest, count);
  }
  Graph graph{{0, 0}};
  for (const auto& [step, count] : plan.traffic) {
    const auto [asked, expert] = step;
    if (!graph.contains(asked) || count < std::min<double>(least, busiest)) continue;
    graph[asked] |= only_expert(expert);
    graph.try_emplace(asked | only_expert(expert), 0);
  }
  return graph;
}

// Drops rare steps a few at a time, so that their questions can gather on those that are left. They
// are mostly noise, and would fill the file.
Graph prune(Planner& planner, Graph graph, double rate, std::size_t questions) {
  const double enough = std::max(3.0, 0.01 * double(questions));
  for (int round = -2; round <= 0 || graph.size() > most_stages; ++round) {
    graph = busy_part(planner.solve(graph, rate), std::ldexp(enough, round));
  }
  return graph;
}

// Closes in on the lowest rate at which `is_affordable` holds.
void bisect(RateRange rates, int halvings, const std::function<bool(double)>& is_affordable) {
  if (is_affordable(rates.low)) return;
  for (int i = 0; i < halvings; ++i) {
    const double middle = rates.at(0.5);
    (is_affordable(middle) ? rates.high : rates.low) = middle;
  }
}

}  // namespace

void check_training_size(const Roster& roster, std::size_t questions) {
  if (roster.experts.size() < 2 || roster.experts.size() > max_routed_experts) {
    throw bad_input("a router takes from 2 to {} experts; name them with --expert or --recorded",
                    max_routed_experts);
  }
  if (questions > most_questions) {
    throw bad_input("a router takes at most {0} questions; add --limit {0}", most_questions);
  }
}

RouterFitter::RouterFitter(const Casebook& book, std::stop_token stop)
    : beliefs_(book), stop_(std::move(stop)) {}

std::vector<std::size_t> RouterFitter::ranked_experts() const {
  std::vector<double> merits;
  for (const RoutedExpert& expert : experts()) {
    const auto replies = std::ranges::count_if(beliefs_.book().cases, [&](const Case& one) {
      return holds(one.replied(), merits.size());
    });
    // By the interval's low end, so that a few lucky replies do not lead.
    merits.push_back(wilson_interval(expert.accuracy, replies).low -
                     burden(beliefs_.router(), expert.cost_usd));
  }
  auto ranked = members(only_expert(merits.size()) - 1);
  std::ranges::stable_sort(ranked, std::greater(), [&](auto expert) { return merits[expert]; });
  return ranked;
}

double RouterFitter::cap_for(std::size_t expert) {
  return space(1, false).planner.solve({{0, only_expert(expert)}}, 0).cost_bound_usd;
}

RouterFitter::Space& RouterFitter::space(int max_calls, bool only_free) {
  const std::pair key(max_calls, only_free);
  if (const auto found = spaces_.find(key); found != spaces_.end()) return found->second;
  Router base = beliefs_.router();
  base.max_calls = max_calls;
  base.max_cost_usd = only_free ? 0 : 1;
  ExpertSet pool = 0;
  for (const auto expert : reserves(base)) pool |= only_expert(expert);
  Space made{Planner(beliefs_, std::move(base))};
  if (max_calls > 1) {
    made.graph = all_orders(shortlist(made.planner, pool), std::min(max_calls, deepest));
  }
  made.graph[0] = pool;
  return spaces_.emplace(key, std::move(made)).first->second;
}

// Finds the graphs that suit rates near the cap's, and then each one's own rate.
std::optional<Plan> RouterFitter::best_plan(Space& within, double max_cost_usd) const {
  if (within.graph[0] == 0) return std::nullopt;
  const RateRange rates = rate_range(within.planner.base());
  const auto worth = [&](const Plan& plan) {
    const bool is_one_expert = plan.stages.size() == 2;
    const double optimism =
        is_one_expert ? 0 : lucky_answers / double(beliefs_.book().cases.size());
    return plan.accuracy - optimism - burden(beliefs_.router(), plan.cost_usd);
  };
  std::optional<Plan> best;
  const auto consider = [&](const Graph& graph, double rate) {
    if (stop_.stop_requested()) throw interrupted();
    Plan plan = within.planner.solve(graph, rate);
    if (plan.cost_bound_usd > max_cost_usd * rounding) return false;
    if (!best || worth(plan) > worth(*best)) best = std::move(plan);
    return true;
  };
  for (const auto expert : members(within.graph[0])) consider({{0, only_expert(expert)}}, 0);
  std::set<Graph> graphs;
  bisect(rates, 8, [&](double rate) {
    const Graph graph = prune(within.planner, within.graph, rate, beliefs_.book().cases.size());
    graphs.insert(graph);
    return consider(graph, rate);
  });
  for (const Graph& graph : graphs) {
    bisect(rates, 12, [&](double rate) { return consider(graph, rate); });
  }
  return best;
}

RouterFitter::Fit RouterFitter::fit(double max_cost_usd, int max_calls) {
  // Under the lowest caps it cannot even ask again after a reply without an answer.
  for (const int calls : {max_calls, 1}) {
    Space& within = space(calls, max_cost_usd == 0);
    auto plan = best_plan(within, max_cost_usd);
    if (!plan) continue;
    Router router = within.planner.base();
    router.max_cost_usd = max_cost_usd;
    router.stages = std::move(plan->stages);
    return {router_from_json(to_json(router)), plan->cost_usd};
  }
  const auto cheapest = std::ranges::min(members(space(1, false).graph[0]), {},
                                         [&](std::size_t expert) { return cap_for(expert); });
  const double least = cap_for(cheapest);
  const double digit = std::pow(10, std::floor(std::log10(least)) - 2);
  throw bad_input(
      "no router can keep to {} a question: the cheapest expert, {}, costs {} on average. With "
      "room "
      "for new questions to cost more, the least is --max-cost {:.3g}",
      Money::from_usd(max_cost_usd), experts()[cheapest].name,
      Money::from_usd(experts()[cheapest].cost_usd), std::ceil(least / digit) * digit);
}

std::optional<Score> cross_validate(const Casebook& book, double max_cost_usd, int max_calls,
                                    const std::stop_token& stop) {
  constexpr std::size_t folds = 4;
  // Scattered, since files often repeat a pattern of disciplines or answers.
  const auto fold_of = [](std::size_t index) { return (index * 0x9E3779B97F4A7C15) >> 62; };
  std::array<std::vector<Attempt>, folds> attempts;
  try {
    parallel_for(folds, std::max(1U, std::thread::hardware_concurrency()), [&](std::size_t fold) {
      const Casebook seen = book.subset([&](std::size_t i) { return fold_of(i) != fold; });
      const Router router = RouterFitter(seen, stop).fit(max_cost_usd, max_calls).router;
      attempts[fold] = replay(router, book.subset([&](auto i) { return fold_of(i) == fold; }));
    });
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::BadInput) throw;
    return std::nullopt;
  }
  std::vector<Attempt> all;
  for (const auto& some : attempts) all.insert(all.end(), some.begin(), some.end());
  return score(all);
}

}  // namespace orrery::routing
